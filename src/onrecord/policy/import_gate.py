"""The write gate for a record that comes in a bundle or share.

It is `write_gate.decide` with three differences. Such a record keeps its identity, so it is never
a duplicate of other text and replaces only what its relations name. Without a signature it waits
for the owner's acceptance. And only its author, or an own device, corrects a record unasked.
"""

from onrecord.model.keys import Key
from onrecord.model.portable import TrustMetadata
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Reason, Status, Trust
from onrecord.policy.write_gate import RelatedRecords, Verdict, decide
from onrecord.policy.write_screen import Screened


class Signatures(Value):
    """What finished imports have said about one record."""

    imported: bool = False
    accepted: bool = False  # it came unsigned, and the owner let it in
    signers: tuple[str, ...] = ()
    author: str = ""
    confirmers: tuple[str, ...] = ()


class Sender(Value):
    """What stands behind one arriving record."""

    key: Key | None
    accepted: bool
    author: str
    mark: TrustMetadata | None

    @property
    def signer(self) -> str:
        return self.key.id if self.key else ""

    @property
    def own_device(self) -> bool:
        return self.key is not None and self.key.own_device

    @property
    def keeps(self) -> Trust | None:
        """Anyone can write a mark, so it counts only under the signature of the key it names."""
        return self.mark.trust if self.mark and self.mark.author == self.signer else None

    def adds_to(self, held: Signatures) -> bool:
        """Whether the record would stand better for having come this way too."""
        if self.key:
            return held.imported and self.key.id not in held.signers
        return held.imported and self.accepted and not (held.accepted or held.signers)

    def may_correct(self, target: Record, held: Signatures) -> bool:
        return (
            held.imported
            and held.author == self.author
            and held.signers[:1] in ((), (self.signer,))
            and (self.own_device or target.basis is not Basis.CONFIRMED)
        )


def author_of(mark: TrustMetadata | None, first_signer: str, *, came_signed: bool) -> str:
    """Whoever signs a record that was here already, or that names another key, only attests it."""
    wrote_it = mark.author == first_signer if mark else came_signed
    return first_signer if wrote_it else ""


def judge(
    screened: Screened, around: RelatedRecords, sender: Sender, corrected: tuple[str, ...]
) -> Verdict:
    """`corrected` are the targets that the sender may correct; `around.revised` has the rest."""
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
        # The ceiling. `policy/key_trust.py` lifts it for as long as the key is an own device's.
        trust=Trust.REPORTED if verdict.trust.vouched else verdict.trust,
        basis=Basis.USERS_WORDS if mark and mark.users_words else Basis.OWN_DEVICE,
        replaces=tuple(sorted({*verdict.replaces, *corrected})),
        pinned=mark is not None and mark.pinned,
    )


def _as_trusted(screened: Screened, sender: Sender) -> Screened:
    # An explicit correction holds even if it is dated before its target.
    screened = screened.replace(note=screened.note.replace(at=None))
    if sender.own_device and sender.keeps:
        steering = frozenset() if sender.keeps is Trust.TOLD else screened.steering
        return screened.replace(trust=sender.keeps, steering=steering)
    if sender.mark and sender.mark.trust is Trust.RESEARCHED:
        return screened.replace(trust=Trust.RESEARCHED)
    return screened
