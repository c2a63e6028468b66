"""Reads what a text says about numbered pull requests and issues: still open, or finished."""

import re
from collections.abc import Iterator

from onrecord.language.sentences import split_sentences
from onrecord.model.journal import ASKED
from onrecord.model.value import Value
from onrecord.policy.phrases import occurs

_REFERENCE = (
    r"(?ai)(?:(?<![a-z])(?P<pull>PR|MR|(?:pull|merge) request)\W{0,4}|/(?P<link>pull)/"
    r"|(?<![a-z])(?P<issue>issue|ticket)s?\W{1,4}|(?<![\w/&])#)(?P<number>\d{1,7})(?!\w|\.\d)"
)
_CLAUSE_END = r"(?i)[;,] | (?:but|while|whereas|which|depends on) "
_HINT = r"(?i)(?:#|[pm]r|request|pull|issue|ticket)s?\W{0,4}\d"
_LONGEST_TEXT = 2_000


class TrackerItem(Value):
    """A pull request or an issue."""

    kind: str  # "PR" or "issue", or empty for a bare `#12`
    number: str

    @property
    def name(self) -> str:
        """The item as it is displayed, such as "PR 12" or "#12"."""
        return f"{self.kind} {self.number}" if self.kind else f"#{self.number}"

    def is_same(self, other: "TrackerItem") -> bool:
        """Return whether both have the same number and their kinds do not differ, where known."""
        return self.number == other.number and len({self.kind, other.kind} - {""}) < 2


def may_name_ticket(text: str) -> bool:
    """Return False if a quick check shows that the text names no ticket, or is too long."""
    return len(text) <= _LONGEST_TEXT and re.compile(_HINT).search(text) is not None


def open_tickets(text: str) -> list[TrackerItem]:
    """Return the tickets that the text says are waiting, and does not also say are finished."""
    finished = finished_tickets(text)
    return [
        ticket
        for clause, ticket in _mentions(text)
        if occurs("journal", "waiting", clause) and not any(map(ticket.is_same, finished))
    ]


def finished_tickets(text: str) -> list[TrackerItem]:
    """Return the tickets that the text says have been merged or closed."""
    return [
        ticket
        for clause, ticket in _mentions(text)
        if occurs("journal", "finished", clause) and not occurs("journal", "not_yet", clause)
    ]


def _mentions(text: str) -> Iterator[tuple[str, TrackerItem]]:
    """Yield each ticket with its clause, skipping the entry's line that quotes the prompt."""
    if not may_name_ticket(text):
        return
    for line in text.splitlines():
        sentences = [] if line.startswith(ASKED) else split_sentences(line)
        for clause in (part for each in sentences for part in re.split(_CLAUSE_END, each)):
            for found in re.compile(_REFERENCE).finditer(clause):
                kind = "PR" if found["pull"] or found["link"] else "issue" * bool(found["issue"])
                yield clause, TrackerItem(kind=kind, number=found["number"])
