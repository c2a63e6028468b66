"""Finds the records in use whose place a record takes if the owner decides for it.

What a write was held against may since have been revised, replaced, or forgotten and told again.
So rivals are found when a decision is shown and again when it is made, always by this module.
"""

from collections.abc import Sequence

from onrecord.language.words import wording
from onrecord.ledger.verified_records import load, load_selected
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Kind, Reason, Status, Trust
from onrecord.store.interface import Reader
from onrecord.vault.staleness.rivals import latest_versions

_IN_USE = Selection(statuses=(Status.ACTIVE,))


class RivalFinder:
    """Finds rivals in one state of the ledger. It reads the pinned records once."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._pins: dict[tuple[str, ...], tuple[Record, ...]] = {}

    def rivals(self, record: Record) -> tuple[Record, ...]:
        """Return the records that putting this one into use would replace.

        For one that is in use, they are the pinned records that confirming it would replace.
        """
        if record.status is Status.ACTIVE:
            return () if record.trust is Trust.TOLD else self.contradicted_pins(record)
        found = [*self._named(record), *self._same_subject(record), *self.contradicted_pins(record)]
        return tuple({rival.id: rival for rival in found if not _merges(rival, record)}.values())

    def updated(self, record: Record) -> Record:
        """Return a held or rejected record with `replaces` and `clashes` as they are now."""
        if record.status.admitted:
            return record
        rivals = self.rivals(record)
        clashes = (r.id for r in rivals if r.pinned or r.trust.outranks(record.trust))
        return record.replace(replaces=tuple(r.id for r in rivals), clashes=tuple(clashes))

    def contradicted_pins(self, record: Record) -> tuple[Record, ...]:
        """Return the pinned records, personal or of its project, that a record contradicts."""
        from onrecord.policy.likeness.conflicts import disagree, same_subject

        if record.kind in (Kind.MANIFEST, Kind.STATE):
            return ()
        projects = (record.pack,) if record.pack.startswith(PROJECT_PREFIX) else ()
        if projects not in self._pins:
            in_scope = _IN_USE.replace(pinned=True, projects=projects)
            self._pins[projects] = load_selected(self._reader, in_scope)
        return tuple(
            pin
            for pin in self._pins[projects]
            if pin.id != record.id
            and (same_subject(pin.subject, record.subject) or disagree(record.text, pin.text))
        )

    def _named(self, record: Record) -> list[Record]:
        """Return the present versions of what a record was held against, or was replaced by."""
        ids: Sequence[str] = (*record.clashes, *record.replaces)
        if record.status.admitted:
            ids = sorted(latest_versions(self._reader, record.replaced_by))
        elif Reason.PROPOSED not in record.reasons:
            # A proposed rule sums up its inputs as they were, and not a later correction of one.
            ids = sorted(latest_versions(self._reader, ids))
        return [r for r in load(self._reader, ids).values() if r.status is Status.ACTIVE]

    def _same_subject(self, record: Record) -> tuple[Record, ...]:
        """Return the records with its subject in its pack, unless it was stored as a past fact."""
        if not record.subject or Reason.EARLIER in record.reasons:
            return ()
        same = _IN_USE.replace(pack=record.pack, subject=wording(record.subject))
        return load_selected(self._reader, same)


def takes_pin(record: Record, rivals: Sequence[Record], *, confirming: bool) -> bool:
    """Return whether a rival's pin passes to the record. Outside content needs confirming first."""
    may_be_pinned = confirming or record.trust is not Trust.RESEARCHED
    return may_be_pinned and any(rival.pinned for rival in rivals)


def _merges(rival: Record, record: Record) -> bool:
    """Return whether `rival` merges `record` with others, which would go out of use with it."""
    return record.id in rival.derived_from and len(rival.replaces) > 1
