"""Computes the UAMP ids ("names") of stored records.

A name is a hash that covers the names of the record's relation targets, so those are named first.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from onrecord.ledger.verified_records import load
from onrecord.model.foreign import Alias, Link
from onrecord.model.portable import Namer, Portable
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.store.interface import Reader, Writer
from onrecord.uamp.dependency_order import targets_first
from onrecord.uamp.portable_forms import portable_of, stored_form, with_spaced_markers
from onrecord.vault.context import Context

# Aliases that are still to be stored, by record, each with what it was computed from.
Unsaved = dict[str, tuple[Alias, tuple[Link, ...]]]


class Known(NamedTuple):
    """The UAMP name that was found for a record, and whether it is stable enough to store."""

    name: str | None  # None if the record is left out
    lasting: bool  # False if the name depends on omitting a record that still exists


class Names(Protocol):
    """A cache of `Known` names by record id, such as a dict or a `Spool`."""

    def get(self, record_id: str, /) -> Known | None: ...

    def __setitem__(self, record_id: str, known: Known, /) -> None: ...


class Named(Value):
    """A stored record with its portable form and its UAMP name."""

    record: Record
    portable: Portable  # with relation targets given by UAMP name
    alias: Alias
    links: tuple[Link, ...]
    whole: bool  # whether no relation was dropped, from it or from its targets
    unsaved: bool  # whether the alias is worth storing, and is not stored


class Naming:
    """Assigns UAMP names to the records of one snapshot, caching them in `names`."""

    def __init__(self, context: Context, reader: Reader, name_of: Namer, names: Names) -> None:
        self._context, self._reader, self._name_of, self._names = context, reader, name_of, names

    def of(self, record: Record) -> list[Named]:
        """Name the record and any of its targets that have no name yet. The record is last."""
        portable = self._portable(record)
        walks = (self._walk(t, {}, lambda _: True, self._has_name) for t in portable.targets())
        return [*(named for walk in walks for named in walk), self._name(record, portable)]

    def afresh(
        self, records: Mapping[str, Record], wanted: Callable[[Record], bool]
    ) -> Iterator[Named]:
        """Yield each wanted record once, after its targets, recomputing stored names.

        Relations to unwanted records are dropped.
        """
        for record_id in records:
            yield from self._walk(record_id, records, wanted, self._is_known)

    def _walk(
        self,
        start: str,
        loaded: Mapping[str, Record],
        wanted: Callable[[Record], bool],
        is_done: Callable[[str], bool],
    ) -> Iterator[Named]:
        """Name `start` and every wanted record that it leads to, targets first."""
        waiting: dict[str, tuple[Record, Portable]] = {}

        def targets_of(record_id: str) -> Iterable[str]:
            record = loaded.get(record_id) or load(self._reader, [record_id]).get(record_id)
            if record is None or not wanted(record):
                self._names[record_id] = Known(None, lasting=record is None)
                return ()
            waiting[record_id] = record, (portable := self._portable(record))
            return portable.targets()

        for record_id in targets_first(start, targets_of, is_done):
            if record_id in waiting:
                yield self._name(*waiting.pop(record_id))

    def _name(self, record: Record, portable: Portable) -> Named:
        """Name a record whose targets are already named, dropping relations to the rest."""
        targets = {t: self._names.get(t) or Known(None, True) for t in portable.targets()}
        outside = portable.retargeted(lambda target: targets[target].name)
        alias = self._name_of(outside)
        stored = self._reader.foreign.aliases([record.id]).get(record.id)
        # A record that arrived, or that has gone out under this name, keeps its bytes.
        is_fixed = (stored and stored.hash == alias.hash) or stored_form(record)
        if not is_fixed and (spaced := with_spaced_markers(outside)) != outside:
            outside, alias = spaced, self._name_of(spaced)
        unchanged = stored is not None and stored.hash == alias.hash
        lasting = all(known.lasting for known in targets.values())
        self._names[record.id] = Known(alias.name, lasting)
        return Named(
            record=record,
            portable=outside,
            alias=stored if stored and unchanged else alias,
            links=links_of(record.id, portable.retargeted(lambda t: targets[t].name and t)),
            whole=lasting and len(outside.relations) == len(portable.relations),
            unsaved=lasting and not unchanged,
        )

    def _portable(self, record: Record) -> Portable:
        return portable_of(self._reader, record, lambda: self._context.key.id)

    def _is_known(self, record_id: str) -> bool:
        return self._names.get(record_id) is not None

    def _has_name(self, record_id: str) -> bool:
        """Return whether the record's name is known, caching its stored alias if it has one."""
        if stored := self._reader.foreign.aliases([record_id]).get(record_id):
            self._names[record_id] = Known(stored.name, lasting=True)
        return self._is_known(record_id)


def links_of(record_id: str, portable: Portable) -> tuple[Link, ...]:
    """Return a record's relations as links. `portable` must have its targets by local id."""
    return tuple(Link(source=record_id, type=r.type, target=r.target) for r in portable.relations)


def save(writer: Writer, aliases: Unsaved) -> None:
    """Store the aliases with their links."""
    for record_id, (alias, links) in aliases.items():
        writer.foreign.set_alias(record_id, alias, links)
