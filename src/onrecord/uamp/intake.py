"""Judges and stages arriving records, within one transaction."""

from functools import cached_property
from typing import NamedTuple

from onrecord.language.words import wording
from onrecord.ledger.effective_events import PendingChange
from onrecord.ledger.tombstones import Tombstones
from onrecord.ledger.transaction import Transaction, new_salt
from onrecord.ledger.verified_records import load, load_selected
from onrecord.model.errors import InputError
from onrecord.model.events import Action, Change
from onrecord.model.foreign import Alias
from onrecord.model.imports import IMPORT_AGENT
from onrecord.model.keys import Key
from onrecord.model.packs import DEFAULT_PACK, in_scope
from onrecord.model.portable import CORRECTIONS, DERIVED_FROM, SUPPORTS, Arrival, Namer, Portable
from onrecord.model.queries import Selection
from onrecord.model.records import Envelope, agent_actor
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Reason, Status
from onrecord.policy.import_gate import Sender, Signatures, author_of, judge
from onrecord.policy.write_gate import RelatedRecords, Verdict
from onrecord.policy.write_screen import Screened
from onrecord.store.interface import Reader
from onrecord.store.spool import Spool
from onrecord.uamp import portable_forms
from onrecord.uamp.aliases import links_of
from onrecord.uamp.signers import signatures_of

_WRITER = agent_actor(IMPORT_AGENT)


class StagedRecord(NamedTuple):
    """The local record, if any, that a UAMP name in the imported file resolves to."""

    id: str | None = None
    name: str | None = None  # differs from the file's if the record's bytes had to change
    forgotten: bool = False


class IntakeResult(Value):
    """What became of one arriving record."""

    id: str | None = None
    status: Status
    reasons: tuple[Reason, ...] = ()
    secrets: tuple[str, ...] = ()
    new: bool = False
    renamed: bool = False
    pack: str | None = None  # given if the record was here already


class ExistingCopy(Value):
    """A stored record that matches an arriving one, with the signatures that it has."""

    record: Record
    signatures: Signatures
    exact: bool  # a signature on one copy applies to the other only if this is true


class Intake:
    """Stages arriving records under an import batch, within one transaction.

    Args:
        landed: What each name in the file has resolved to. It is shared by the whole import.
        touched: Collects the ids of the records whose standing the commit must recompute.
    """

    def __init__(
        self,
        transaction: Transaction,
        batch: str,
        name_of: Namer,
        tombstones: Tombstones,
        landed: Spool[StagedRecord],
        touched: Spool[None],
    ) -> None:
        self._transaction, self._store = transaction, transaction.store
        self._batch, self._name_of, self._tombstones = batch, name_of, tombstones
        self._landed, self._touched = landed, touched
        self._pending_change = PendingChange(batch=batch)

    def take(
        self, arrival: Arrival, screened: Screened, key: Key | None, accepted: bool
    ) -> IntakeResult | None:
        """Stage, deduplicate or reject one arriving record, and return the outcome.

        Return None for a confirmation, which is applied to its target and not stored as a record.

        Args:
            key: The key that signed the record, or None if it is unsigned.
            accepted: Whether the owner has chosen to accept unsigned records.
        """
        self._refuse_other_bytes(arrival.alias)
        given = portable_forms.as_screened(arrival.portable, screened.note.content)
        targets = {name: self._look_up(name) for name in given.targets()}
        portable = given.retargeted(lambda name: targets[name].id)
        author = author_of(given.mark, arrival.signer, came_signed=True)
        sender = Sender(key=key, accepted=accepted, author=author, mark=given.mark)
        alias = arrival.alias
        if screened.secrets or any(name != landed.name for name, landed in targets.items()):
            alias = self._name_of(given.retargeted(lambda name: targets[name].name))
        if given.mark and given.mark.confirms:
            self._landed[arrival.alias.name] = StagedRecord()
            self._confirm(portable, sender)
            return None
        if twin := find_existing_copy(self._store, portable, sender, self._pending_change):
            intake_result = self._merge_duplicate(twin, screened, portable, sender, alias)
            intake_result = intake_result.replace(pack=twin.record.pack)
            alias = self._store.foreign.aliases([twin.record.id]).get(twin.record.id, alias)
        elif self._tombstones.bar(self._store, portable.content) or any(
            targets[name].forgotten for name in given.targets(DERIVED_FROM)
        ):
            intake_result = IntakeResult(status=Status.REJECTED, reasons=(Reason.FORGOTTEN_BEFORE,))
        else:
            intake_result = self._add(screened, portable, sender, alias)
        forgotten = Reason.FORGOTTEN_BEFORE in intake_result.reasons
        self._landed[arrival.alias.name] = StagedRecord(
            intake_result.id, intake_result.id and alias.name, forgotten
        )
        return intake_result.replace(
            secrets=screened.secrets, renamed=intake_result.new and alias != arrival.alias
        )

    def _refuse_other_bytes(self, alias: Alias) -> None:
        """Refuse a name that the vault already holds with a different full hash."""
        held = self._store.foreign.named(alias.name)
        if held and self._store.foreign.aliases([held])[held].hash != alias.hash:
            raise InputError(
                "memory_identity_conflict",
                f"The vault holds {alias.name} with other bytes. Ask the sender about it.",
            )

    def _look_up(self, name: str) -> StagedRecord:
        """Resolve a target's name, first among this import's records and then in the vault."""
        if landed := self._landed.get(name):
            return landed
        held = self._store.foreign.named(name)
        # A missing target existed when the file was checked, so it has been forgotten since.
        return StagedRecord(held, name) if held else StagedRecord(forgotten=True)

    def _add(
        self, screened: Screened, portable: Portable, sender: Sender, alias: Alias
    ) -> IntakeResult:
        """Judge a new record, and stage it unless it is rejected."""
        verdict = self._judge(screened, portable, sender)
        if verdict.status is Status.REJECTED:
            return IntakeResult(status=verdict.status, reasons=verdict.reasons)
        note, now = screened.note, self._transaction.now
        content, salt = portable_forms.as_content(portable), new_salt()
        envelope = Envelope(
            principal=self._store.principal,
            writer=_WRITER,
            session=None,
            source=note.source,
            trust=verdict.trust,
            kind=note.kind,
            pack=note.pack or DEFAULT_PACK,
            at=note.at or now,
            recorded_at=now,
            derived_from=verdict.derived_from,
            replaces=verdict.replaces,
            digest=content.digest(salt),
        )
        change = self._admission_change(verdict, sender, screened).replace(
            action=Action.WRITE, status=Status.STAGED, derived_from=verdict.derived_from
        )
        record_id = self._transaction.add_record(envelope, content, salt, change)
        self._store.foreign.set_likeness(record_id, portable_forms.likeness(portable))
        self._store.foreign.set_alias(record_id, alias, links_of(record_id, portable))
        self._touch(record_id, *verdict.replaces)
        return IntakeResult(id=record_id, status=verdict.status, reasons=verdict.reasons, new=True)

    def _merge_duplicate(
        self,
        twin: ExistingCopy,
        screened: Screened,
        portable: Portable,
        sender: Sender,
        alias: Alias,
    ) -> IntakeResult:
        """Handle a record that is already stored, readmitting it if the sender adds trust.

        A copy that adds nothing writes no event, so repeated imports do not grow the ledger.
        """
        record, held = twin.record, twin.signatures
        known = IntakeResult(id=record.id, status=Status.DUPLICATE)
        if record.status.held:
            known = known.replace(status=record.status, reasons=record.reasons)
        if not (twin.exact and sender.adds_to(held)) or record.status is Status.REJECTED:
            return known
        attester = author_of(sender.mark, sender.signer, came_signed=False)
        sender = sender.replace(author=held.author if held.signers else attester)
        verdict = self._judge(screened, portable, sender)
        if verdict.status is Status.REJECTED or (verdict.status.held and record.status.admitted):
            return known
        claim = self._admission_change(verdict, sender, screened)
        self._transaction.append(claim.replace(record=record.id))
        if alias.proof and not self._has_good_proof(held):
            self._store.foreign.set_alias(record.id, alias, links_of(record.id, portable))
        self._touch(record.id, *record.replaces, *verdict.replaces)
        return IntakeResult(id=record.id, status=verdict.status, reasons=verdict.reasons)

    def _confirm(self, portable: Portable, sender: Sender) -> None:
        """Confirm each supported record, if the confirmation is signed by the key it names."""
        for record in self._load(portable.targets(SUPPORTS)) if sender.keeps else ():
            held = self._signatures(record)
            if held.imported and sender.signer not in held.confirmers:
                change = Change(action=Action.CONFIRM, actor=_WRITER, record=record.id)
                self._transaction.append(change.replace(batch=self._batch, signer=sender.signer))
                self._touch(record.id)

    def _judge(self, screened: Screened, portable: Portable, sender: Sender) -> Verdict:
        """Load the related records, and return the import gate's verdict."""
        targets = self._load(portable.targets(*CORRECTIONS))
        own = tuple(t.id for t in targets if sender.may_correct(t, self._signatures(t)))
        rejected = Selection(statuses=(Status.REJECTED,), wording=wording(portable.content.text))
        around = RelatedRecords(
            parents=self._load(portable.targets(DERIVED_FROM)),
            revised=tuple(t for t in targets if t.id not in own and t.status is Status.ACTIVE),
            same_text=load_selected(self._store, rejected, 1),
            pinned=tuple(
                pin
                for pin, author in self._pins
                if in_scope(pin.pack, (screened.note.pack or DEFAULT_PACK,))
                and not (sender.own_device and author == sender.signer)
            ),
        )
        return judge(screened, around, sender, own)

    def _admission_change(self, verdict: Verdict, sender: Sender, screened: Screened) -> Change:
        """Return the ADMIT change that records the verdict under this batch."""
        now = self._transaction.now
        return Change(
            action=Action.ADMIT,
            actor=_WRITER,
            batch=self._batch,
            signer=sender.signer,
            admits=verdict.status,
            keeps=sender.keeps,
            trust=verdict.trust,
            basis=verdict.basis,
            reasons=verdict.reasons,
            pinned=verdict.pinned,
            since=min(screened.note.at or now, now),
            replaces=verdict.replaces,
            clashes=verdict.clashes,
        )

    @cached_property
    def _pins(self) -> list[tuple[Record, str]]:
        """The active pinned records, each with its author's key id."""
        pins = load_selected(self._store, Selection(statuses=(Status.ACTIVE,), pinned=True))
        return [(pin, self._signatures(pin).author) for pin in pins]

    def _has_good_proof(self, held: Signatures) -> bool:
        keys = self._store.foreign.keys()
        return any(signer in keys and not keys[signer].revoked for signer in held.signers)

    def _signatures(self, record: Record) -> Signatures:
        return signatures_of(self._store, record, self._batch)

    def _load(self, ids: tuple[str, ...]) -> tuple[Record, ...]:
        return tuple(load(self._store, ids, self._pending_change).values())

    def _touch(self, *ids: str) -> None:
        for record_id in ids:
            self._touched[record_id] = None


def find_existing_copy(
    reader: Reader, portable: Portable, sender: Sender, pending_change: PendingChange
) -> ExistingCopy | None:
    """Return the stored copy of an arriving record, or None. An exact copy is preferred.

    `portable` must have its relation targets by local id.
    """
    if portable.mark:
        ours = load(reader, [portable.mark.id]).get(portable.mark.id)
        texts = (
            portable.content.text,
            portable_forms.without_spaced_markers(portable.content.text),
        )
        if ours and ours.text in texts:
            return ExistingCopy(record=ours, signatures=Signatures(), exact=False)
    near = None
    for record in load(
        reader, reader.foreign.alike(portable_forms.likeness(portable)), pending_change
    ).values():
        held = _without_erased_targets(reader, record)
        signatures = signatures_of(reader, record, pending_change.batch)
        twin = ExistingCopy(record=record, signatures=signatures, exact=held == portable)
        if twin.exact:
            return twin
        cut = held is not None and set(portable.relations) <= set(held.relations)
        # A near-copy that arrived first must not keep a better attested copy out.
        if (portable.mark or cut) and not _outranks(sender, signatures):
            near = near or twin
    return near


def _without_erased_targets(reader: Reader, record: Record) -> Portable | None:
    """Return a record's stored portable form, without relations to erased records."""
    held = portable_forms.stored_form(record)
    if held is None or not held.relations:
        return held
    rows = reader.records(held.targets())
    return held.retargeted(lambda i: i if i in rows and rows[i].content else None)


def _outranks(sender: Sender, held: Signatures) -> bool:
    """Return whether the sender's copy is better attested than the stored near-copy."""
    return sender.adds_to(held) and (sender.own_device or not held.signers)
