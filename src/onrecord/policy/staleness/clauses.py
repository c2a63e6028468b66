"""Cuts a passage into clauses, and marks those that assert nothing."""

import re
from collections.abc import Iterator
from functools import cache

from onrecord.language.sentences import without_inner_stops
from onrecord.policy.staleness.status_words import StatusVocabulary, grammar

_TOKEN = re.compile(
    r"""[A-Za-z]++(?![\w.:/'-])"""  # the common case first
    r"""|`[^`\n]+`|"[^"\n]{1,200}"|\[[ xX]\]|\w+n't|'(?:s|re|m|ve|ll)\b|\d{4}-\d\d-\d\d"""
    r"""|[a-z]{2}-[a-z]+-?\d\b|100 ?%"""
    r"""|\d+(?:,\d{3})+\b|[^\W_]+(?:(?:[./_]|://|:(?=\d))[^\W_]+)*"""
    r"""|[-=]>|(?<= )-+(?= )|[^\w\s*#>'"`~+-]|\n"""
)
_PLAIN = str.maketrans("’“”：，、；（）。？！–", '\'"":,,;()!?!—')
_SENTENCE_ENDS = frozenset(".!?\n")
ARROWS = frozenset(("->", "=>", "→"))
LABEL_ENDS = frozenset((":", "(", "—", "-", "--", "|", "=", "]")) | ARROWS
_ARTICLES = frozenset(("the", "a", "an", "our", "my"))
_RELATIVE_SUBJECTS = frozenset(("that", "i", "we", "you", "they"))
_CHECKBOXES = ("[ ]", "[x]")
_LONGEST_CLAUSE = 60  # in words, which keeps the time linear on text without punctuation


class Clause:
    """The words of one clause, with its delimiters and its position in the passage."""

    __slots__ = ("asserted", "closer", "first", "opener", "sentence", "starts", "words")

    def __init__(self, opener: str, sentence: int, *, first: bool) -> None:
        self.opener = opener  # the word or mark that stands before it
        self.closer = "."
        self.sentence = sentence
        self.first = first  # in its sentence
        self.words: list[str] = []
        self.starts: list[int] = []  # where each word is in the passage
        self.asserted = True  # not asked, supposed, quoted from the past or part of a rule


def read_clauses(passage: str, vocabulary: StatusVocabulary) -> list[Clause]:
    """Split a passage into clauses, clearing `asserted` on those that assert nothing."""
    clauses: list[Clause] = []
    for sentence in _sentences(passage, vocabulary):
        _mark_moods(sentence)
        if vocabulary.excuses:
            _mark_excused(sentence, vocabulary.excuses)
        clauses += sentence
    return clauses


@cache
def separators() -> frozenset[str]:
    """Return the words and punctuation marks that end a clause."""
    words = grammar()
    cutting = words.joining | words.relative | words.conditional | words.reporting | words.reported
    return frozenset((*cutting, *LABEL_ENDS, *_SENTENCE_ENDS, *",;)["))


def _sentences(passage: str, vocabulary: StatusVocabulary) -> Iterator[list[Clause]]:
    cuts, capitals = separators(), vocabulary.capitals
    sentence: list[Clause] = []
    clause = Clause(".", 0, first=True)
    plain = without_inner_stops(passage if passage.isascii() else passage.translate(_PLAIN))
    plain = plain.replace(".,", " ,").replace(".)", " )")  # as in "e.g.," and "etc.)"
    for token in _TOKEN.finditer(f"{plain}\n"):
        word = token[0] if token[0] in capitals else token[0].lower()
        if word not in cuts or (word.isalpha() and _is_in_noun_phrase(word, clause.words)):
            quoted_status = word[0] in '`"' and word[1:-1] in vocabulary.openers
            clause.words.append(word[1:-1] if quoted_status else word)
            clause.starts.append(token.start())
            if word not in _CHECKBOXES and len(clause.words) < _LONGEST_CLAUSE:
                continue
            word = ":" if word in _CHECKBOXES else ";"
        if clause.words:
            clause.closer = word
            sentence.append(clause)
        elif word == "?" and sentence:
            sentence[-1].closer = word
        if word in _SENTENCE_ENDS and sentence:
            yield sentence
            sentence, clause = [], Clause(".", clause.sentence + 1, first=True)
        elif clause.words or word.isalpha():
            clause = Clause(word, clause.sentence, first=not sentence)


def _is_in_noun_phrase(word: str, before: list[str]) -> bool:
    """Return whether a word that usually ends a clause is part of a noun phrase here.

    Examples are "the till" and "the book that we wrote".
    """
    words = grammar()
    if before and before[-1] in _ARTICLES:
        return True
    if word not in words.reported and word not in words.reporting:
        return False
    has_head = len(before) > 2 and before[0] in _ARTICLES
    return has_head and (before[-1] in _RELATIVE_SUBJECTS or before[-2] == "that")


def _mark_moods(sentence: list[Clause]) -> None:
    """Clear `asserted` on questions, conditions, reported speech, rules and retracted clauses."""
    words, head = grammar(), sentence[0]
    governed = head.opener in words.governing or head.words[0] in words.governing
    unasserted = governed or head.words[:2] == ["in", "case"] or sentence[-1].closer == "?"
    previous = head
    for clause in sentence:
        retracts = len(clause.words) <= 2 and not words.retracting.isdisjoint(clause.words)
        unasserted = unasserted or clause.opener in words.reported
        if retracts and clause.opener in ("(", "[", "—"):
            previous.asserted = False
        unasserted = unasserted or (retracts and clause.closer in LABEL_ENDS)
        if clause.opener in words.qualifying:
            previous.asserted = False
        continues_rule = clause.opener in ("while", "and") and not previous.asserted
        rule = not words.rules.isdisjoint(clause.words[:2]) and _is_rule(clause)
        if unasserted or rule or continues_rule or clause.opener in words.conditional:
            clause.asserted = False
        previous = clause


def _is_rule(clause: Clause) -> bool:
    """Return whether a clause states a rule or a preference.

    "Never merge" and "Ana prefers" open one; "Backups don't work" and "Mark is" do not.
    """
    words, (first, second, *_) = grammar(), (*clause.words, "")
    if first in words.rules:
        return second not in words.present
    return second in words.rules and second.endswith("s")


def _mark_excused(sentence: list[Clause], excuses: list[str]) -> None:
    """Clear `asserted` on the whole sentence if it contains one of the user's `excuses`."""
    text = " ".join(f"{clause.opener} {' '.join(clause.words)}" for clause in sentence)
    for excuse in excuses:
        whole_word = rf"(?<!not )(?<!yet )(?<!been )\b{re.escape(excuse)}\b"
        if re.search(whole_word, text) if excuse.isascii() else excuse in text:
            for clause in sentence:
                clause.asserted = False
