"""Decides what a recall may show, and in which order records that disagree appear."""

from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import combinations

from onrecord.language.words import content_words, wording
from onrecord.model.queries import Candidate, Selection
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Purpose, Reason, Status, Trust
from onrecord.policy.likeness.conflicts import (
    LONGEST_CLAIM,
    conflict_keys,
    read_claim,
    same_subject,
    texts_conflict,
)

_HELD = (Status.QUARANTINED, Status.REVIEW)


class RecallGate(Value):
    """The rules on which records one recall may show, given its purpose and its reader."""

    purpose: Purpose
    as_of: datetime | None = None
    vouched_only: bool = False  # the reader wants to stay unexposed, whatever the purpose
    grounded_only: bool = False  # it is exposed, but wants to meet no outside content

    def reason_to_withhold(
        self, status: Status, trust: Trust, *, stale: bool = False
    ) -> Reason | None:
        """Return why a record with this status and trust is withheld, or None to show it.

        Each record is judged alone: agreement among low-trust records corroborates nothing.
        """
        if not status.admitted:
            return Reason.HELD
        if not trust.vouched and (self.purpose is Purpose.ACT or self.vouched_only):
            return Reason.LOW_TRUST
        if status is Status.SUPERSEDED and (self.purpose is Purpose.ACT or not self.as_of):
            return Reason.SUPERSEDED
        return Reason.STALE if stale and self.purpose is Purpose.ACT else None

    def considered(self, scope: Selection) -> Selection:
        """Return `scope` set to the records that are either shown or listed as withheld."""
        past = (Status.SUPERSEDED,) if self.as_of else ()
        return scope.replace(statuses=(Status.ACTIVE, *_HELD, *past), as_of=self.as_of)

    def showable(self, scope: Selection) -> Selection:
        """Return `scope` set to the statuses and trust levels that may be shown."""
        barred = self.reason_to_withhold
        trusts = tuple(trust for trust in Trust if not barred(Status.ACTIVE, trust))
        return self.considered(scope).replace(
            statuses=tuple(status for status in Status if not barred(status, Trust.TOLD)),
            trusts=trusts if len(trusts) < len(Trust) else None,
        )


def freshness(status: Status, *, conflicting: bool, stale: bool) -> Freshness:
    """Return a record's freshness label. Superseded outranks stale, and stale conflicting."""
    if status is Status.SUPERSEDED:
        return Freshness.SUPERSEDED
    if stale:
        return Freshness.STALE
    return Freshness.CONFLICTING if conflicting else Freshness.CURRENT


def with_room_for_vouched(
    ranked: Sequence[Candidate], vouched: Sequence[Candidate], k: int
) -> list[Candidate]:
    """Return `ranked` reordered so that the best of `vouched` are among the first `k`.

    However many unvouched records match, places are reserved for the best vouched ones, up to a
    third of `k`, and for all that match closely. If `k` is above 1, one place stays open to any
    record.
    """
    owed = [c for place, c in enumerate(vouched) if c.close or place < (k + 1) // 3][
        : max(k - 1, 1)
    ]
    merged = {candidate.id: candidate for candidate in ranked}
    for candidate in owed:
        known = merged.setdefault(candidate.id, candidate)
        merged[candidate.id] = known.replace(conflicting=known.conflicting or candidate.conflicting)
    first = {candidate.id for candidate in owed}
    first.update([record_id for record_id in merged if record_id not in first][: k - len(owed)])
    return sorted(merged.values(), key=lambda candidate: candidate.id not in first)


def mark_conflicts(ranked: Sequence[Candidate], query: str) -> list[Candidate]:
    """Mark the candidates that seem to disagree, and put each such group in order.

    The most trusted come first, and of those the newest. No record is marked or moved down for a
    less trusted one, which may have been planted to do just that.
    """
    result, pairs = list(ranked), _conflicting_pairs(ranked)
    doubted = {
        ranked[one].id
        for pair in pairs
        for one, other in (pair, pair[::-1])
        if not ranked[one].trust.outranks(ranked[other].trust)
    }
    for places in _groups(pairs):
        group: list[Candidate] = []
        for trust in Trust:
            peers = [ranked[place] for place in places if ranked[place].trust is trust]
            if len(peers) > 1 and not _asks_for_first(query, peers):
                peers.sort(key=lambda candidate: candidate.at, reverse=True)
            group += peers
        for place, candidate in zip(places, group, strict=True):
            result[place] = candidate.replace(conflicting=candidate.id in doubted)
    return result


def _conflicting_pairs(ranked: Sequence[Candidate]) -> list[tuple[int, int]]:
    """Return the indexes of each two candidates that disagree or share a subject."""
    texts = [c.text if len(c.text) <= LONGEST_CLAIM else "" for c in ranked]
    some_plain = any(text and not read_claim(text).body for text in texts)
    by_key: dict[Hashable, list[int]] = {}
    for place, (candidate, text) in enumerate(zip(ranked, texts, strict=True)):
        subject = (wording(candidate.subject),) if candidate.subject is not None else ()
        for key in (*conflict_keys(text, some_plain), *subject):
            by_key.setdefault(key, []).append(place)
    alike = {
        pair for places in by_key.values() if len(places) > 1 for pair in combinations(places, 2)
    }
    return [
        (one, other)
        for one, other in alike
        if texts_conflict(texts[one], texts[other]) or _share_subject(ranked[one], ranked[other])
    ]


def _groups(pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Return the sorted indexes of each group that these pairs connect."""
    groups: dict[int, frozenset[int]] = {}
    for pair in pairs:
        joined = frozenset(pair).union(*(groups.get(place, ()) for place in pair))
        groups |= dict.fromkeys(joined, joined)
    return [sorted(group) for group in set(groups.values())]


def _share_subject(one: Candidate, other: Candidate) -> bool:
    """Return whether two candidates have the same subject and pack.

    Both can be active after concurrent revisions, or when a past fact is recorded late.
    """
    return same_subject(one.subject, other.subject) and one.pack == other.pack


def _asks_for_first(query: str, group: list[Candidate]) -> bool:
    """Return whether the query singles out the group's best match, which then stays first.

    A query for "invoice 17" wants that one, however many later invoices read alike.
    """
    first, *others = group
    if any(other.at > first.at and read_claim(other.text).announces_change for other in others):
        return False
    asked = content_words(query) & content_words(first.text)
    return any(asked - content_words(other.text) for other in others)
