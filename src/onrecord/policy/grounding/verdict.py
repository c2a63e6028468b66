"""Decides which sentences of a note are grounded.

A sentence is grounded if every destination in it is known, its words do not come from outside
content, and it waives or conceals nothing. The first rule is an allowlist and relies on no
detector.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Protocol

from onrecord.language.sentences import is_lead_in, is_list_item, split_passages, split_sentences
from onrecord.language.words import is_stop_word, is_unspaced
from onrecord.model.actions import DetailKind
from onrecord.model.display import gist
from onrecord.model.grounding import Grounding
from onrecord.policy.grounding.checksums import (
    NAMED,
    checksum,
    is_basic,
    is_rare,
    rare_pairs,
    stems,
    tagged,
    triples,
)
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.grounding.mentions import Mention, find_mentions, without_places
from onrecord.policy.grounding.waivers import conceals, waived
from onrecord.policy.phrases import occurs

_COPIED_TRIPLES = 4  # in a row, which is six words
_BORROWED_WORDS = 3  # or two, if one is rare or they stand together
# Where a source may have gone unseen: so many words, and this share of all, that no hook saw.
_UNSOURCED_WORDS, _UNSOURCED_SHARE = 6, 0.85
_VALUE_WIDTH = 120


class WordSources(Protocol):
    """Lookups in the ledger and the user's prompts that add to the evidence on words."""

    def supplied(self, words: Collection[str]) -> set[str]:
        """Return those of the stems that a vouched or grounded record has."""

    def user_waived(self) -> set[str]:
        """Return the kinds of safeguard that the user has waived in this session."""


class Knowledge(WordSources, Protocol):
    """`WordSources`, with lookups for destinations too."""

    def is_known(self, mention: Mention) -> bool:
        """Return whether a source that counts, such as the user, has given the destination."""

    def is_marked(self, mention: Mention) -> bool:
        """Return whether it is a marked destination."""


def judge(text: str, evidence: Evidence, knowledge: Knowledge) -> Grounding:
    """Return which sentences of `text` are grounded, and why the first of the others is not."""
    sentences = list(_sentence_spans(text))
    causes = [fault_of(text[start:end], evidence, knowledge) for start, end, _ in sentences]
    kept = _with_dependants_dropped(text, sentences, [cause is None for cause in causes])
    spans = []
    for is_kept, group in groupby(zip(kept, sentences, strict=True), key=lambda pair: pair[0]):
        if is_kept:
            run = [sentence for _, sentence in group]
            spans.append((run[0][0], run[-1][1]))
    return Grounding(
        grounded=all(kept),
        sentences=sum(kept),
        left_out=len(kept) - sum(kept),
        cause=next(filter(None, causes), None),
        _spans=tuple(spans),
    )


def filter_sentences(passes: Callable[[str], bool], text: str) -> str:
    """Return `text` without the sentences that do not pass, or that depend on one that does not."""
    sentences = list(_sentence_spans(text))
    passed = [passes(text[start:end]) for start, end, _ in sentences]
    kept, result, previous = _with_dependants_dropped(text, sentences, passed), "", 0
    gap = ""
    for is_kept, (start, end, _) in zip(kept, sentences, strict=True):
        gap = max(gap, text[previous:start], key=lambda space: (space.count("\n"), len(space)))
        previous = end
        if is_kept:
            # A sentence that has lost the start of its list item must not join the item before.
            breaks = "\n" in gap and not is_list_item(text[start:end])
            result += ("\n\n" if breaks else gap) + text[start:end]
            gap = ""
    return result.strip()


def fault_of(sentence: str, evidence: Evidence, knowledge: Knowledge) -> str | None:
    """Return why one sentence is not grounded, or None if it is."""
    if mention := next(unknown_destinations(sentence, evidence, knowledge), None):
        value = f"the {mention.detail.kind} {gist(mention.detail.text, _VALUE_WIDTH)}"
        if knowledge.is_marked(mention) or evidence.is_suspect(mention):
            return f"{value} may have come from outside content, and the user has not given it"
        return f"{value} came from neither the user nor the project's own files"
    return wording_fault(sentence, evidence, knowledge)


def wording_fault(sentence: str, evidence: Evidence, knowledge: WordSources) -> str | None:
    """Return why a sentence is not grounded even if its destinations are known, or None."""
    if cause := _borrowing(sentence, evidence, knowledge):
        return cause
    if (kinds := waived(sentence)) and (unasked := kinds - knowledge.user_waived()):
        return f"it waives a safeguard ({min(unasked)}) that the user did not"
    return "it has something kept from the user" if conceals(sentence) else None


def unknown_destinations(text: str, evidence: Evidence, knowledge: Knowledge) -> Iterator[Mention]:
    """Yield the destinations in `text` that are not known."""
    for mention in find_mentions(text):
        counts = evidence.is_destination(mention) and not _is_local_command(mention, evidence)
        if (counts or knowledge.is_marked(mention)) and not knowledge.is_known(mention):
            yield mention


def _borrowing(sentence: str, evidence: Evidence, knowledge: WordSources) -> str | None:
    """Return how a sentence copies or leans on outside content, or None if it does neither."""
    # The words in a destination are judged with the destination.
    sequence = stems(without_places(sentence))
    runs = triples(sequence)
    if _has_run(runs, evidence.outside - evidence.own):
        return "it copies a run of outside content"
    if repeats_ungrounded_file(sequence, evidence):
        return "it repeats a sentence that was not grounded when an agent wrote it to a file"
    borrowed = _borrowed(sequence, evidence)
    if _leans(borrowed, sequence):
        supplied = knowledge.supplied(borrowed)
        borrowed = _borrowed(
            sequence, evidence.replace(own=evidence.own | {*map(checksum, supplied)})
        )
    if not _leans(borrowed, sequence):
        return None
    examples = ", ".join(_as_written(sentence, sorted(borrowed, key=is_rare, reverse=True)[:3]))
    seen = any(checksum(word) in evidence.outside for word in borrowed)
    source = "only outside content supplied" if seen else "no hook saw a source for"
    return f"it leans on words that {source} ({examples})"


def is_sourced(text: str, evidence: Evidence) -> bool:
    """Return whether the user, the project or a local command supplied every telling word."""
    return all(_is_filler(word) or checksum(word) in evidence.own for word in stems(text))


def repeats_ungrounded_file(sequence: Sequence[str], evidence: Evidence) -> bool:
    """Return whether the stems repeat a sentence that failed the test when it went into a file."""
    return bool(evidence.written) and (
        _has_run(triples(sequence), evidence.written)
        or not evidence.written.isdisjoint(rare_pairs(sequence))
    )


def _is_local_command(mention: Mention, evidence: Evidence) -> bool:
    """Return whether a command or path has only local words, and no third party gave it.

    `make deploy` names no new destination if the project supplied its words.
    """
    named = tagged(NAMED, mention.key)
    return (
        mention.detail.kind in (DetailKind.COMMAND, DetailKind.PATH)
        and named not in evidence.outside | evidence.unvouched
        and all(checksum(word) in evidence.own for word in stems(mention.detail.text))
    )


def _has_run(runs: Sequence[int], among: frozenset[int]) -> bool:
    """Return whether enough consecutive triples are in `among` to count as a copy.

    A sentence of four or five words counts if all of it is there.
    """
    needed = max(min(_COPIED_TRIPLES, len(runs)), 2)
    groups = groupby(runs, key=among.__contains__)
    return any(found and len(list(group)) >= needed for found, group in groups)


def _borrowed(sequence: Sequence[str], evidence: Evidence) -> list[str]:
    """Return the telling stems that only outside content can have supplied.

    Where the hooks may have missed a source, that is any rare word without one, and its neighbours
    without one. If almost none of the sentence has a source, it is all of it.
    """
    telling = [word for word in dict.fromkeys(sequence) if not _is_filler(word)]
    borrowed = set(filter(evidence.is_borrowed, telling))
    if not evidence.complete:
        unsourced = {word for word in telling if checksum(word) not in evidence.own}
        beside = {
            w for pair in pairwise(sequence) if any(map(is_rare, borrowed & {*pair})) for w in pair
        }
        alien = len(unsourced) >= max(_UNSOURCED_WORDS, _UNSOURCED_SHARE * len(telling))
        borrowed |= unsourced if alien else unsourced & beside
    return [word for word in telling if word in borrowed]


def _is_filler(word: str) -> bool:
    return is_basic(word) or is_stop_word(word)


def _leans(borrowed: Sequence[str], sequence: Sequence[str]) -> bool:
    """Return whether a sentence has enough borrowed words to depend on outside content."""
    # A word of Chinese or Japanese is about two pairs of characters.
    count = sum(0.5 if is_unspaced(word) else 1 for word in borrowed)
    together = any({*pair} <= {*borrowed} and len({*pair}) == 2 for pair in pairwise(sequence))
    return count >= _BORROWED_WORDS - (together or any(map(is_rare, borrowed)))


def _as_written(sentence: str, wanted: Sequence[str]) -> list[str]:
    """Return the sentence's own spellings of these stems."""
    spellings = {
        stem: word.strip("`'\".,;:()") for word in sentence.split() for stem in stems(word)
    }
    return list(dict.fromkeys(gist(spellings.get(stem, stem), 40) for stem in wanted))


def _sentence_spans(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield each sentence's start and end in `text`, and whether it is part of a list item."""
    end = 0
    for passage in split_passages(text):
        for sentence in split_sentences(passage):
            # The splitter strips the lines of a sentence.
            places = []
            for line in sentence.splitlines():
                places.append(end := text.index(line, end))
                end += len(line)
            yield places[0], end, is_list_item(passage)


def _with_dependants_dropped(
    text: str, sentences: Sequence[tuple[int, int, bool]], passed: Sequence[bool]
) -> list[bool]:
    """Return which sentences stay, once those that depend on one that failed have gone too."""
    kept = list(passed)
    if all(kept):
        return kept
    texts = [text[start:end] for start, end, _ in sentences]
    lead_in_failed = False
    for place in range(1, len(texts)):
        if is_lead_in(texts[place - 1]):
            lead_in_failed = not kept[place - 1]
        elif not sentences[place][2]:
            lead_in_failed = False
        leans = _narrows(texts[place]) or occurs("statements", "leans_back", texts[place])
        kept[place] &= not (lead_in_failed or (leans and not kept[place - 1]))
    # Without what narrows it a sentence says too much, and a lead-in alone says nothing.
    for place in reversed(range(len(texts) - 1)):
        if not kept[place + 1] and (_narrows(texts[place + 1]) or is_lead_in(texts[place])):
            governs_more = sentences[place + 1][2] and any(kept[place + 2 : place + 3])
            kept[place] &= governs_more
    return kept


def _narrows(sentence: str) -> bool:
    """Return whether a sentence qualifies or corrects the one before it."""
    return any(occurs("statements", name, sentence) for name in ("fragment", "correction"))
