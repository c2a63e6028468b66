"""Chooses the packs that a task needs, and the topics of its pack that a record belongs to."""

from collections import Counter
from collections.abc import Iterable, Mapping

from onrecord.language.lexicon import word_list
from onrecord.language.words import content_words, stem
from onrecord.model.manifests import Manifest

_PRECEDENCE, _KEYWORD, _DESCRIPTION = 6, 3, 1


def route(task: str, index: Mapping[str, Manifest]) -> list[str]:
    """Return the names of the packs that match a task, best first.

    Descriptions count only if no pack's keywords or precedence phrases match.
    """
    asked = content_words(task)
    cues = {name: _cues(name, manifest, asked) for name, manifest in index.items()}
    claimed = {cue for found in cues.values() for cue in found if found[cue] == _PRECEDENCE}
    shared = Counter(cue for found in cues.values() for cue in found)
    keyed = any(weight > _DESCRIPTION for found in cues.values() for weight in found.values())
    scores = {
        name: sum(
            weight / shared[cue]
            for cue, weight in found.items()
            # A phrase that one pack claims precedence for counts for no other pack.
            if (weight == _PRECEDENCE or cue not in claimed)
            and (weight > _DESCRIPTION or not keyed)
        )
        for name, found in cues.items()
    }
    return sorted((name for name in scores if scores[name]), key=lambda n: (-scores[n], n))


def topics_for(text: str, manifest: Manifest) -> list[str]:
    """Return the topics whose words are in the text, best first."""
    if not manifest.topics:
        return []
    words = content_words(text)
    found = {name: len(_within([name, *cues], words)) for name, cues in manifest.topics.items()}
    return sorted((name for name in found if found[name]), key=lambda name: -found[name])


def _cues(name: str, manifest: Manifest, asked: frozenset[str]) -> dict[frozenset[str], int]:
    """Return the pack's words and phrases that are in the task, each with its weight."""
    everyday = set(map(stem, word_list("language/data/everyday_words.txt")))
    described = (content_words(manifest.description) & asked) - everyday
    topical = (word for topic, words in manifest.topics.items() for word in (topic, *words))
    keywords = (name.replace("-", " ").replace("_", " "), *manifest.keywords, *topical)
    return (
        {frozenset({word}): _DESCRIPTION for word in described}
        | dict.fromkeys(_within(keywords, asked), _KEYWORD)
        | dict.fromkeys(_within(manifest.precedence, asked), _PRECEDENCE)
    )


def _within(phrases: Iterable[str], words: frozenset[str]) -> set[frozenset[str]]:
    """Return the content words of each phrase that has all of them in `words`."""
    return {cue for cue in map(content_words, phrases) if cue and cue <= words}
