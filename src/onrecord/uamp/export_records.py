"""Selects and names the records of an export, from one snapshot of the vault."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from onrecord.ledger.verified_records import load
from onrecord.model.errors import InputError, StoreError
from onrecord.model.events import Action
from onrecord.model.foreign import Alias, Link
from onrecord.model.portable import SUPPORTS, Namer, Portable, Relation, TrustMetadata
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER, Content
from onrecord.model.results import Record
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.store.interface import BATCH_GAP_SECONDS, Reader
from onrecord.store.spool import Spool
from onrecord.uamp import aliases
from onrecord.uamp.portable_forms import stored_form
from onrecord.uamp.succession import Succession
from onrecord.vault import file_register
from onrecord.vault.context import Context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.integrity import trusted_keys
from onrecord.vault.integrity.bulk_update import arrivals, in_batches

_Unsaved = Spool[tuple[Alias, tuple[Link, ...]]]

_LOADED_AT_ONCE = 50  # each may have a megabyte of text
_FILE_KIND = "bundle"
_IN_USE = (Status.ACTIVE, Status.SUPERSEDED)
_HELD = (Status.QUARANTINED, Status.REVIEW, Status.REJECTED)
_CONFIRMATION = Content(
    text="The owner has confirmed the record that this one supports.",
    subject=None,
    origin=None,
    thread=None,
    provenance={},
)


class Outgoing:
    """The records to export from one snapshot, with counts of those that are left out."""

    def __init__(
        self, context: Context, reader: Reader, pack: str | None, name_of: Namer, unsaved: _Unsaved
    ) -> None:
        self._unsaved = unsaved
        self._context, self._reader, self._name_of = context, reader, name_of
        self._selection = Selection(statuses=_IN_USE, pack=pack)
        self._succession = Succession(reader, self._selection)
        self.keys = trusted_keys.verification_keys(context, reader.principal)
        self.retired = 0
        self.count = reader.count(self._selection)
        self.held = reader.count(self._selection.replace(statuses=_HELD))

    @contextmanager
    def into(self, path: str) -> Iterator[Iterator[aliases.Named]]:
        """Provide the records in arrival order, and register `path` as a file that holds them.

        Write them to `path` inside the block. The export is audited when the block ends.
        """
        context, principal = self._context, self._reader.principal
        ids = self._reader.find(self._selection)
        try:
            with (
                Spool[aliases.Known]() as names,
                file_cleanup.writing(context, principal, _FILE_KIND, path, ids),
            ):
                yield self._named(names)
        except InputError:
            file_register.unregister(context, principal, path)
            raise
        context.audit_read(principal, OWNER, "export", ids)

    def may_attest(self, named: aliases.Named) -> bool:
        """Return whether this vault may sign the record.

        It may not sign a foreign record that names this vault's key as its author, since the
        signature would make that record's claims ours.
        """
        mark = named.portable.mark
        return not mark or mark.author != self._context.key.id or not stored_form(named.record)

    def confirmation(self, named: aliases.Named) -> Portable | None:
        """Return a record that carries the owner's confirmation, or None if there is none.

        A record's bytes never change, so a later confirmation travels as a separate record.
        """
        record = named.record
        if record.basis is not Basis.CONFIRMED:
            return None
        mark = TrustMetadata(
            id=record.id,
            author=self._context.key.id,
            kind=Kind.FACT,
            pack=record.pack,
            source=Source.USER,
            trust=Trust.TOLD,
            confirms=True,
        )
        return Portable(
            content=_CONFIRMATION,
            kind="provenance",
            created_at=named.portable.created_at,
            relations=(Relation(SUPPORTS, named.alias.name),),
            stamps={},
            mark=mark,
        )

    def _named(self, names: Spool[aliases.Known]) -> Iterator[aliases.Named]:
        """Yield the wanted records with their names, collecting the aliases to be stored."""
        namer = aliases.Naming(self._context, self._reader, self._name_of, names)
        changes = (event.change for _, event in arrivals(self._reader, 0))
        written = (c.record for c in changes if c.action is Action.WRITE and c.record)
        for ids in in_batches(written, _LOADED_AT_ONCE):
            for named in namer.afresh(load(self._reader, ids), self._is_wanted):
                if named.unsaved:
                    self._unsaved[named.record.id] = named.alias, named.links
                yield named

    def _is_wanted(self, record: Record) -> bool:
        """Return whether to export the record, counting it if it is left out as retired."""
        selected = record.status.admitted and self._selection.covers(record.pack)
        wanted = selected and self._succession.travels(record)
        self.retired += selected and not wanted
        return wanted


@contextmanager
def outgoing(
    context: Context, principal: str, pack: str | None, name_of: Namer
) -> Iterator[Outgoing]:
    """Open a snapshot for export, and afterwards store the names that were computed."""
    with _Unsaved() as unsaved:
        with context.store.reading(principal) as reader:
            yield Outgoing(context, reader, pack, name_of, unsaved)
        # So that a later bundle can point at these records without repeating them. The export is
        # complete by now, and must not be reported as failed.
        with suppress(StoreError):
            for page in unsaved.pages():
                with context.store.writing(principal) as writer:
                    aliases.save(writer, page)
                time.sleep(BATCH_GAP_SECONDS)
