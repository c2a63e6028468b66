"""The write gate for a record that arrives in a bundle or share.

It is `write_gate.decide` with three differences. Such a record keeps its identity, so it is never a
duplicate of other text and replaces only what its relations name. Without a signature it waits for
the owner's acceptance. And only its author, or one of the owner's devices, can correct a record
without review.
"""

from onrecord.model.keys import Key
from onrecord.model.portable import TrustMetadata
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Status, Trust
from onrecord.policy.write_gate import RelatedRecords, Verdict, decide
from onrecord.policy.write_screen import Screened


class Signatures(Value):
    """Who has signed, written and confirmed one record, according to finished imports."""

    imported: bool = False
    accepted: bool = False  # it came unsigned, and the owner let it in
    signers: tuple[str, ...] = ()
    author: str = ""
    confirmers: tuple[str, ...] = ()


class Sender(Value):
    """The signing key, author and trust metadata that come with one arriving record."""

    key: Key | None
    accepted: bool
    author: str
    mark: TrustMetadata | None

    @property
    def signer(self) -> str:
        """The id of the signing key, or "" if the record is unsigned."""
        return self.key.id if self.key else ""

    @property
    def own_device(self) -> bool:
        """Whether one of the owner's devices signed the record."""
        return self.key is not None and self.key.own_device

    @property
    def keeps(self) -> Trust | None:
        """The trust that the metadata claims, or None if the claim does not count.

        Anyone can write the metadata, so it counts only if the key that it names signed it.
        """
        return self.mark.trust if self.mark and self.mark.author == self.signer else None

    def adds_to(self, held: Signatures) -> bool:
        """Return whether this arrival adds a signature or acceptance to an imported record."""
        if self.key:
            return held.imported and self.key.id not in held.signers
        return held.imported and self.accepted and not (held.accepted or held.signers)

    def may_correct(self, target: Record, held: Signatures) -> bool:
        """Return whether the sender may replace `target` without review.

        The target must be an import with the same author, and unsigned or first signed by this
        sender. Only one of the owner's devices may replace a record that the owner confirmed.
        """
        return (
            held.imported
            and held.author == self.author
            and held.signers[:1] in ((), (self.signer,))
            and (self.own_device or target.basis is not Basis.CONFIRMED)
        )


def author_of(mark: TrustMetadata | None, first_signer: str, *, came_signed: bool) -> str:
    """Return the id of the key that wrote a record, or "" if its first signer did not.

    Signing a record that was here already, or whose metadata names another key, only attests it.
    """
    wrote_it = mark.author == first_signer if mark else came_signed
    return first_signer if wrote_it else ""


def judge(
    screened: Screened, around: RelatedRecords, sender: Sender, corrected: tuple[str, ...]
) -> Verdict:
    """Return the verdict on an imported record, with its trust capped at `reported`.

    Args:
        corrected: The ids of the targets that the sender may correct. The other targets are in
            `around.revised`.
    """
    verdict = decide(_as_trusted(screened, sender), around)
    if verdict.status is Status.REJECTED:
        return verdict
    if verdict.replaces and not sender.own_device:
        status = verdict.status if verdict.status.held else Status.REVIEW
        verdict = verdict.because(status, Reason.OTHER_AUTHOR)
    if not (sender.key or sender.accepted):
        # Its ancestors are held for the same reason, which need not be given twice.
        reasons = tuple(reason for reason in verdict.reasons if reason is not Reason.HELD_ANCESTOR)
        verdict = verdict.replace(status=Status.QUARANTINED, reasons=(Reason.UNSIGNED, *reasons))
    mark = sender.mark if sender.keeps else None
    return verdict.replace(
        # `policy/key_trust.py` lifts this cap while the key is one of the owner's devices.
        trust=Trust.REPORTED if verdict.trust.vouched else verdict.trust,
        basis=Basis.USERS_WORDS if mark and mark.users_words else Basis.OWN_DEVICE,
        replaces=tuple(sorted({*verdict.replaces, *corrected})),
        pinned=mark is not None and mark.pinned,
    )


def _as_trusted(screened: Screened, sender: Sender) -> Screened:
    """Return the screened note without its date, and with the trust that its sender supports."""
    # An explicit correction holds even if it is dated before its target.
    screened = screened.replace(note=screened.note.replace(at=None))
    if sender.own_device and sender.keeps:
        steering = frozenset() if sender.keeps is Trust.TOLD else screened.steering
        return screened.replace(trust=sender.keeps, steering=steering)
    if sender.mark and sender.mark.trust is Trust.RESEARCHED:
        return screened.replace(trust=Trust.RESEARCHED)
    return screened
