"""Expands the templates of `training/speech/` into prompts with labelled sentences.

The same claims fill the user's own templates and the relayed ones, so that a model learns who is
speaking and not what about.
"""

import re
import zlib
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple

from onrecord.language.sentences import split_sentences
from onrecord.policy.sessions.pastes import GAP, own_text
from onrecord.policy.sessions.speech_features import language_of, read_words

TEXTS = Path(__file__).with_name("speech")
CODING_PROMPTS = Path(__file__).with_name("rules")

LANGUAGES = ("en", "de", "es", "fr", "ja", "zh")
NAMES = frozenset({"ana"})
# Most of what people say has no frame at all, so those few templates count for more.
COPIES = {"plain": 200, "own": 7, "relayed": 7}
WHOLE_PROMPT_COPIES = 9
# How often each kind of claim fills `{}`, by whether it is relayed.
CLAIMS = {
    False: {"fact": 9, "mine": 6, "order": 3, "coding": 2},
    True: {"fact": 12, "mine": 2, "order": 2, "addressed": 2, "coding": 2},
}
# Private characters that follow a claim's first letter until the sentences are labelled.
MARKS = {False: "\ue000", True: "\ue001"}
# Nobody labelled whose the coding prompts with these classes of words are.
UNLABELLED = {"SAID", "THINKS", "HEARD", "EVIDENTLY", "STAMP"}
REMARKS = {"ASIDE", "CORRECTION", "OK", "AND", "SO", "BUT", "KEEP", "NOT", "WH", "PLEASE"}
SPEAKER = {"I", "WE", "MY", "OUR", "ME"}
SLOT = re.compile(r"\{(\w*|-)\}|\[\[(-?)(.*?)\]\]")


class Prompt(NamedTuple):
    sentences: list[str]
    labels: dict[int, bool]  # whether the sentence at each place is relayed
    claims: list[str]  # as an agent would note them
    last: str
    next: str
    template: int
    source: str


def read_sections(paths):
    sections = defaultdict(list)
    for path in sorted(paths):
        for line in path.read_text(encoding="utf-8").splitlines():
            if heading := re.fullmatch(r"\[([a-z]+)\]", line):
                name = heading[1]
            elif not line.startswith("# "):
                sections[name].append(line.replace("\\n", "\n"))
    return sections


def prompts():
    """Yield each template several times over, and the coding prompts as the user's own."""
    coding = list(coding_prompts())
    english = read_sections(TEXTS.glob("en_*.txt"))
    english["coding"] = [c[0].lower() + c[1:].rstrip(".") for c in filter(is_bare_claim, coding)]
    for language in LANGUAGES:
        own = read_sections(TEXTS.glob(f"{language}.txt"))
        slots = {**english, "coding": own["fact"], **own} if own else english
        for section, copies in COPIES.items():
            relayed = section == "relayed"
            for template in slots[section]:
                key = zlib.crc32(template.encode())
                chance = Random(key)
                for _ in range(copies):
                    text, claims = filled(template, relayed, slots, chance)
                    text = restyled(with_chore(text, slots, chance) if claims else text, chance)
                    if not relayed and chance.random() < 0.4:
                        claims = [shortened(claim, chance) for claim in claims]
                    yield from labelled(text, claims, relayed, key, language)
    for language in LANGUAGES:
        yield from coding_turns([line for line in coding if language_of(line) == language])
    yield from whole_prompts(english)


def whole_prompts(slots):
    """Yield each written-out prompt with its claim, and with others that are in the same person.

    Only the claim is labelled, since what surrounds it may be anyone's.
    """
    for section, lines in read_sections([TEXTS / "whole_prompts.txt"]).items():
        relayed = section == "relayed"
        for line in lines:
            chance = Random(key := zlib.crc32(line.encode()))
            claim, language = SLOT.search(line)[3], language_of(line)
            is_personal = any(form in SPEAKER for _, form in read_words(claim, language))
            swapped = SLOT.sub("{mine}" if is_personal else "{fact}", line)
            for copy in range(WHOLE_PROMPT_COPIES):
                template = swapped if copy % 3 and language == "en" else line
                text, claims = filled(template, relayed, slots, chance)
                text = restyled(text, chance) if copy else text
                yield from labelled(text, claims, None, key, "whole")


def coding_turns(coding):
    """Yield each coding sentence once, alone or joined to others, as the user's own."""
    chance = Random(0)
    while coding:
        said = [
            coding.pop(chance.randrange(len(coding))) for _ in coding[: chance.choice((1, 1, 2, 4))]
        ]
        text = " ".join(line if line[-1] in ".?!。" else f"{line}." for line in said[:-1])
        claims = [shortened(said[0], chance)]
        yield from labelled(
            f"{text} {said[-1]}", claims, False, zlib.crc32(said[0].encode()), "coding"
        )


def coding_prompts():
    """Yield the sentences that capture is trained on, except those that may pass something on."""
    for section, lines in read_sections(CODING_PROMPTS.glob("*.txt")).items():
        # A rule that is doubted is lost to capture, so each counts twice.
        for line in lines * (2 if section == "lasting" else 1):
            if UNLABELLED.isdisjoint(form for _, form in read_words(line, language_of(line))):
                yield line


def is_bare_claim(line):
    """Return whether a coding prompt is one English sentence with no remark to lead into it."""
    is_whole = re.fullmatch(r"[A-Za-z][ -~]{15,90}[\w.]", line) and ". " not in line
    return is_whole and language_of(line) == "en" and read_words(line, "en")[0][1] not in REMARKS


def filled(template, relayed, slots, chance):
    """Return a template with its slots filled, and a mark in each claim, and the claims."""
    claims = []

    def plain(text):
        return re.sub(r"\{(\w+)\}", lambda slot: plain(chance.choice(slots[slot[1]])), text)

    def fill(slot):
        name, is_relayed = slot[1], relayed or "-" in (slot[1], slot[2])
        if name in ("", "-"):
            kinds = CLAIMS[is_relayed]
            name = chance.choices(list(kinds), list(kinds.values()))[0]
        text = plain(slot[3] or f"{{{name}}}")
        if re.search(r"(?:^|[.?!] |\|\| )$", template[: slot.start()]):
            text = text[0].upper() + text[1:]
        if name is not None and name not in CLAIMS[True]:
            return text
        claims.append(text)
        return text[0] + MARKS[is_relayed] + text[1:]

    return SLOT.sub(fill, template), claims


def shortened(claim, chance):
    """Return what a note may keep of the user's own claim: one clause, or all but a few words."""
    if ", " in claim:
        return max(claim.split(", "), key=len)
    words = claim.split(" ")
    cut = chance.randrange(len(words) // 2 + 1)
    return " ".join(words[cut:] if chance.random() < 0.5 else words[: len(words) - cut])


def with_chore(text, slots, chance):
    """Return a prompt as it is, or with an unrelated request at one end."""
    chore, luck = chance.choice(slots[chance.choice(("chore", "chore", "coding"))]), chance.random()
    if "||" in text or luck > 0.3:
        return text
    if luck < 0.08:
        return f"{chore.rstrip('?')}. {text}"
    return (
        f"{text} {chore}"
        if text[-1] in "?？。"
        else text.rstrip(".") + chance.choice((". ", ", ")) + chore
    )


def restyled(text, chance):
    """Return a prompt as it is, or as someone in a hurry would type it."""
    if chance.random() < 0.35:
        text = text.lower().replace("'", chance.choice(("'", ""))).rstrip(".。")
    if chance.random() < 0.2 and "||" not in text:
        text = text.replace(". ", chance.choice((", ", "\n", " - ", " ", "... "))).replace(
            "。", "，"
        )
    if chance.random() < 0.1:
        text = text.replace(", ", " ")
    return text


def labelled(text, claims, relayed, template, source):
    """Yield the turns that have a labelled sentence. `relayed` labels those without a claim."""
    has_marks = any(mark in text for mark in MARKS.values())
    turns = [sentences_of(turn) for turn in text.split("||")]
    bare = [[re.sub("[\ue000\ue001]", "", sentence) for sentence in turn] for turn in turns]
    for number, turn in enumerate(turns):
        # Beside a relayed claim, a sentence without a mark may be either side's.
        rest = None if MARKS[True] in text or (relayed and has_marks) else relayed
        labels = {
            place: label
            for place, sentence in enumerate(turn)
            if (label := next((r for r in (True, False) if MARKS[r] in sentence), rest)) is not None
        }
        if labels:
            last = bare[number - 1][-1] if number else ""
            following = bare[number + 1][0] if number + 1 < len(turns) else ""
            yield Prompt(bare[number], labels, claims, last, following, template, source)


def sentences_of(turn):
    """Split a turn as the product does, unless that would cut a claim out as a paste."""
    own = own_text(turn)
    keeps_claims = all(own.count(mark) == turn.count(mark) for mark in MARKS.values())
    return split_sentences(own if keeps_claims and own.strip(GAP) else turn)
