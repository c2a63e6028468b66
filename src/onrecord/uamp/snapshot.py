"""Describes records in the protocol's terms, for one agent and from one snapshot."""

from collections.abc import Collection, Iterable

from onrecord.ledger.verified_records import load
from onrecord.model.foreign import Link
from onrecord.model.portable import CONFLICTS_WITH, RESOLVES
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Status
from onrecord.store.interface import Reader
from onrecord.uamp.aliases import Named, Naming, Unsaved
from onrecord.uamp.signers import signatures_of


class View(Value):
    """A named record with its protocol status, admission and signer."""

    named: Named
    status: str
    admission: str
    signer: str | None
    targets_in_use: frozenset[str]  # by UAMP id


class ProtocolSnapshot:
    """One read snapshot, limited to the packs that the agent may read."""

    def __init__(self, reader: Reader, naming: Naming, scope: Selection, unsaved: Unsaved) -> None:
        self.reader, self.scope = reader, scope
        self._naming, self._unsaved = naming, unsaved
        self.keys = reader.foreign.keys()

    def records(self, ids: Collection[str]) -> dict[str, Record]:
        """Return, by id, those of the records that the agent may read, including held ones."""
        return {i: r for i, r in load(self.reader, ids).items() if self.scope.covers(r.pack)}

    def view(self, record: Record) -> View:
        """Return a record's view, queueing any newly computed aliases to be stored."""
        *_, named = everything = self._naming.of(record)
        for other in everything:
            if other.unsaved:
                self._unsaved[other.record.id] = other.alias, other.links
        targets = self.records([link.target for link in named.links])
        in_use = {i for i, target in targets.items() if target.status.admitted}
        pairs = zip(named.portable.relations, named.links, strict=False)
        admission, signer = self.admission(record)
        return View(
            named=named,
            status=self._status(record, named.links),
            admission=admission,
            signer=signer,
            targets_in_use=frozenset(r.target for r, link in pairs if link.target in in_use),
        )

    def admission(self, record: Record) -> tuple[str, str | None]:
        """Return the record's admission state and its signer.

        The signer is the first one that is not revoked, or else the first one, or else None.
        """
        held = signatures_of(self.reader, record)
        good = [s for s in held.signers if s not in self.keys or not self.keys[s].revoked]
        signer = next(iter(good or held.signers), None)
        if not record.status.admitted:
            return "quarantined", signer
        if good:
            return "verified", signer
        return "accepted_unsigned" if held.imported else "local_unsigned", signer

    def _status(self, record: Record, own_links: Iterable[Link]) -> str:
        """Return quarantined, resolved, superseded, conflicted or current."""
        if not record.status.admitted:
            return "quarantined"
        links = self.reader.foreign.links_to([record.id], (RESOLVES, CONFLICTS_WITH))
        if record.status is Status.SUPERSEDED:
            resolvers = {link.source for link in links if link.type == RESOLVES}
            return "resolved" if resolvers.intersection(record.replaced_by) else "superseded"
        disputed = self.records([link.target for link in own_links if link.type == CONFLICTS_WITH])
        disputing = self.records([link.source for link in links if link.type == CONFLICTS_WITH])
        others = [
            *disputed.values(),
            *(r for r in disputing.values() if self._can_dispute(r, record)),
        ]
        return "conflicted" if any(r.status is Status.ACTIVE for r in others) else "current"

    def _can_dispute(self, source: Record, target: Record) -> bool:
        """Return whether `source` is trusted enough to mark `target` as conflicted."""
        if source.trust is not target.trust:
            return source.trust.outranks(target.trust)
        return self.admission(source)[0] == "verified" or self.admission(target)[0] != "verified"
