"""Reads one record's history: its events, its reads and its lineage."""

from collections.abc import Collection, Iterator
from enum import StrEnum

from onrecord.admin.record_pages import PAGE, audit_shown, read_offset
from onrecord.ledger.verified_records import check_event, load, require
from onrecord.model.events import Action, Event, Role
from onrecord.model.results import AuditEntry, Record
from onrecord.model.value import Value
from onrecord.store.interface import Reader
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner

ROWS = 10
BREADTH = 6  # records in one generation

_GENERATIONS = 2
_OWN = (Role.SUBJECT, Role.REPLACED, Role.CONTESTED, Role.REPEATED)
_ONWARD = (Role.PARENT, Role.REPLACED, Role.CONTESTED)


class LineageRelation(StrEnum):
    """The way in which a later record relates to an earlier one."""

    DERIVED = "derived"
    REPLACES = "replaces"
    PROPOSED = "proposed"  # it was written to replace the other, but has not been admitted


class LineageNode(Value):
    """One record in a lineage."""

    id: str
    generation: int  # negative before the record, positive after it
    record: Record | None  # None if it is forgotten, or fails its check
    continues: bool = False  # it has further relatives, away from the record


class Edge(Value):
    """A link from an earlier record to a later one, by id."""

    earlier: str
    later: str
    relation: LineageRelation


class Lineage(Value):
    """The graph of the records that one record came from and that came from it."""

    nodes: tuple[LineageNode, ...]
    edges: tuple[Edge, ...]
    omitted: int  # direct relatives that follow this page


def history(owner: Owner, record: Record, offset: int) -> tuple[list[Event], int]:
    """Return a page of a record's events, newest first, and how many more follow."""
    with context_of(owner).store.reading(owner.principal) as reader:
        events = _events(reader, record.id, _OWN, ROWS, read_offset(offset))
        return events, max(reader.count_naming(record.id, _OWN) - offset - ROWS, 0)


def reads(
    owner: Owner, record: Record, offset: int, *, agents_only: bool
) -> tuple[list[AuditEntry], bool]:
    """Return a page of the reads that showed or withheld a record, and whether more follow.

    The newest come first.
    """
    entries = context_of(owner).store.activity.reads(
        owner.principal,
        ROWS + 1,
        None,
        record.id,
        offset=read_offset(offset),
        agents_only=agents_only,
    )
    return entries[:ROWS], len(entries) > ROWS


def lineage(owner: Owner, id: str, offset: int = 0, breadth: int = BREADTH) -> Lineage:
    """Return a record's lineage, two generations in each direction.

    `offset` pages through the direct relatives on both sides, and `breadth` limits each generation.
    """
    with context_of(owner).store.reading(owner.principal) as reader:
        tracer = _Tracer(reader, require(reader, id), breadth)
        found = tracer.trace(read_offset(offset))
    audit_shown(owner, "lineage", [n.id for n in found.nodes if n.record and n.generation])
    return found


class _Tracer:
    """A builder that collects one record's lineage, a generation at a time."""

    def __init__(self, reader: Reader, record: Record, breadth: int) -> None:
        self._reader, self._record, self._breadth = reader, record, breadth
        self._nodes = {record.id: LineageNode(id=record.id, generation=0, record=record)}
        self._links: dict[tuple[str, str], None] = {}

    def trace(self, offset: int) -> Lineage:
        """Return the lineage, skipping the first `offset` direct relatives on each side."""
        for step in (-1, 1):
            for distance in range(_GENERATIONS + 1):
                self._widen(distance * step, step, 0 if distance else offset)
        direct = max(
            len(self._earlier(self._record)), self._reader.count_naming(self._record.id, _ONWARD)
        )
        return Lineage(
            nodes=tuple(sorted(self._nodes.values(), key=lambda node: node.generation)),
            edges=tuple(self._edge(*link) for link in self._links),
            omitted=max(direct - offset - self._breadth, 0),
        )

    def _widen(self, generation: int, step: int, offset: int) -> None:
        """Add the generation next to `generation`, in the direction `step` (-1 or 1).

        The outermost generation adds no nodes, and is only marked where it has more relatives.
        """
        room = self._breadth if abs(generation) < _GENERATIONS else 0
        added: dict[str, None] = {}
        for node in [node for node in self._nodes.values() if node.generation == generation]:
            for other in self._relatives(node, step, offset, room + bool(generation)):
                if other not in self._nodes and len(added) < room:
                    added[other] = None
                if other in added or other in self._nodes:
                    self._links[(node.id, other) if step > 0 else (other, node.id)] = None
                else:
                    self._nodes[node.id] = node.replace(continues=True)
        records = load(self._reader, added)
        for other in added:
            self._nodes[other] = LineageNode(
                id=other, generation=generation + step, record=records.get(other)
            )

    def _relatives(self, node: LineageNode, step: int, offset: int, limit: int) -> Iterator[str]:
        """Yield the ids of a node's later relatives if `step` > 0, or else earlier ones."""
        if step > 0:
            events = _events(self._reader, node.id, _ONWARD, limit, offset)
            yield from (event.change.record for event in events if event.change.record)
        elif node.record:
            yield from self._earlier(node.record)[offset : offset + limit]

    def _earlier(self, record: Record) -> list[str]:
        """Return the ids that a record replaces or is derived from.

        They include any sources that later repeats of the record added.
        """
        repeats = _events(self._reader, record.id, (Role.REPEATED,), PAGE, 0)
        later = (
            i for e in repeats if e.change.action is Action.REPEAT for i in e.change.derived_from
        )
        return list(dict.fromkeys((*record.replaces, *record.derived_from, *later)))

    def _edge(self, earlier: str, later: str) -> Edge:
        before, after = self._nodes[earlier].record, self._nodes[later].record
        relation = LineageRelation.DERIVED
        if before and later in before.replaced_by:
            relation = LineageRelation.REPLACES
        elif after and earlier in after.replaces:
            relation = (
                LineageRelation.REPLACES if after.status.admitted else LineageRelation.PROPOSED
            )
        return Edge(earlier=earlier, later=later, relation=relation)


def _events(
    reader: Reader, record_id: str, roles: Collection[Role], limit: int, offset: int
) -> list[Event]:
    """Return a page of the valid events that name a record in `roles`, newest first."""
    stored = reader.latest_naming(record_id, roles, limit, offset)
    return [event for row in stored if (event := check_event(row, reader.principal))]
