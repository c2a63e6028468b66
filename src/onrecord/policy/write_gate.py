"""The second half of the write gate: judges a screened note against related stored records.

Invariants:
- Trust never rises here. It is the channel's, or the worst ancestor's if that is lower.
- A record is retired only by a revision, a shared subject, a merge, the user's own repeat, or
  a repeat of equal trust that gives it citations, an expiry or its first grounding.
- Only the owner, directly, replaces a pinned record or one of higher trust. The exception is the
  copy of an entry in a host's memory file, which follows that entry.
"""

from onrecord.model.citations import read_citations, same_sources
from onrecord.model.expiry import stated_expiry
from onrecord.model.grounding import GROUNDED, UNGROUNDED
from onrecord.model.imports import without_headings
from onrecord.model.packs import DEFAULT_PACK
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Reason, Status, Trust
from onrecord.policy.data_copies import is_copied_data
from onrecord.policy.likeness.conflicts import claims_disagree, read_claim, same_subject
from onrecord.policy.sessions.own_words import names_topic
from onrecord.policy.write_screen import ALWAYS_QUARANTINED, Screened


class RelatedRecords(Value):
    """The records that bear on one write."""

    unknown: bool = False  # the note names a record that the writer cannot see
    denied: bool = False  # it would change what the writer may only read
    proposal: bool = False  # it waits for the owner, whatever else is true of it
    parents: tuple[Record, ...] = ()
    revised: tuple[Record, ...] = ()  # the active records that the note sets out to replace
    same_subject: tuple[Record, ...] = ()  # active, in the note's pack
    same_text: tuple[Record, ...] = ()  # of any status
    pinned: tuple[Record, ...] = ()


class Verdict(Value):
    """The write gate's decision on one note: its status, trust and effect on other records."""

    status: Status
    trust: Trust
    basis: Basis
    reasons: tuple[Reason, ...]
    repeats: str | None = None  # the id of the record that this write duplicates
    derived_from: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    clashes: tuple[str, ...] = ()
    pinned: bool = False
    keeps_subject: bool = True

    def because(self, status: Status, *reasons: Reason) -> "Verdict":
        """Return a copy with this status and with these reasons added."""
        return self.replace(status=status, reasons=(*self.reasons, *reasons))


def decide(screened: Screened, around: RelatedRecords) -> Verdict:
    """Return whether a note is stored, held, rejected or a duplicate, and what it replaces."""
    parents = () if screened.users_words else around.parents
    verdict = _inherit(screened, parents)
    if around.unknown:
        return verdict.because(Status.REJECTED, Reason.UNKNOWN_RECORD)
    if around.denied:
        return verdict.because(Status.REJECTED, Reason.NO_RIGHT)
    if screened.refusal:
        return verdict.because(Status.REJECTED, screened.refusal)

    named = [] if screened.placeholder else _distinct(*around.revised, *around.same_subject)
    targets = [record for record in named if _may_target(screened, record)]
    if len(targets) < len(named):
        verdict = verdict.because(Status.ACTIVE, Reason.OTHER_TOPIC).replace(keeps_subject=False)

    copies = _active_copies(screened, verdict, around)
    if repeated := _repeated(screened, verdict, copies, targets):
        return _as_repeat(verdict, repeated)
    if verdict.trust is Trust.TOLD:
        targets = _distinct(*targets, *copies)
    elif screened.note.content.attachments:
        targets = _distinct(*targets, *(c for c in copies if _adds_to(screened, verdict, c)))

    verdict = _hold(screened, verdict, around, parents, targets)
    verdict = _retire(screened, verdict, around, targets)
    return _unless_judged_before(_advise(screened, verdict), around)


def decide_reimport(
    screened: Screened, copies: tuple[Record, ...], *, forgotten: bool
) -> Verdict | None:
    """Return the verdict on imported text that the vault has seen before, or None if new.

    An import must not bring back text that has since been replaced, rejected or forgotten.
    """
    verdict, pack = _inherit(screened, ()), screened.note.pack
    near = [copy for copy in copies if pack is None or copy.pack in (pack, DEFAULT_PACK)]
    if kept := [copy for copy in near if copy.status is not Status.REJECTED]:
        copy = min(kept, key=lambda copy: copy.status is not Status.ACTIVE)
        return _as_repeat(verdict, copy)
    if any(copy.status is Status.REJECTED for copy in copies):
        return verdict.because(Status.REJECTED, Reason.REJECTED_BEFORE)
    return verdict.because(Status.REJECTED, Reason.FORGOTTEN_BEFORE) if forgotten else None


def _inherit(screened: Screened, parents: tuple[Record, ...]) -> Verdict:
    """Return an initial verdict whose trust is no higher than that of any parent.

    What the owner stores is `told` whatever it cites. The link to the parents is kept, because
    `forget` follows it.
    """
    trust, basis = screened.trust, screened.basis
    for parent in parents:
        if trust.outranks(parent.trust) and screened.basis is not Basis.OWNER:
            trust, basis = parent.trust, Basis.ANCESTOR
    return Verdict(
        status=Status.ACTIVE,
        trust=trust,
        basis=basis,
        reasons=screened.reasons,
        derived_from=_ids(*parents),
    )


def _may_target(screened: Screened, record: Record) -> bool:
    """Return whether the note may replace `record`. The user's words must be on its topic.

    An agent could otherwise use any true sentence of the user's to retire any fact.
    """
    text = screened.note.content.text
    return not screened.users_words or names_topic(text, record.text, record.subject)


def _active_copies(screened: Screened, verdict: Verdict, around: RelatedRecords) -> list[Record]:
    """Return the active records with the same text, unless their subject is a different one.

    The text "8080" is one fact under "api port" and another under "proxy port".
    """
    subject = screened.note.content.subject if verdict.keeps_subject else None
    return [
        record
        for record in around.same_text
        if record.status is Status.ACTIVE
        and (not subject or not record.subject or same_subject(subject, record.subject))
    ]


def _repeated(
    screened: Screened, verdict: Verdict, copies: list[Record], targets: list[Record]
) -> Record | None:
    """Return the active record that makes this write redundant, if there is one."""
    note = screened.note
    if screened.basis is Basis.MERGED or any(target not in copies for target in targets):
        return None
    for copy in _distinct(*targets, *copies):
        respelled = note.revises and copy in targets and copy.text != note.content.text
        upgraded = verdict.trust is Trust.TOLD and (
            copy.trust is not Trust.TOLD
            or copy.basis is Basis.OWN_DEVICE  # which lasts only as long as that device's key
            or note.pinned not in (None, copy.pinned)
            or (verdict.keeps_subject and note.content.subject and not copy.subject)
        )
        if not respelled and not upgraded and not _adds_to(screened, verdict, copy):
            return copy
    return None


def _adds_to(screened: Screened, verdict: Verdict, copy: Record) -> bool:
    """Return whether a repeat replaces its copy, by adding citations, expiry or grounding."""
    grounds = GROUNDED in screened.note.content.attachments and verdict.trust is copy.trust
    never_judged = GROUNDED not in copy._attachments and UNGROUNDED not in copy._attachments
    adds = _adds_citations(screened, verdict, copy) or _changes_expiry(screened, verdict, copy)
    return (grounds and never_judged) or adds


def _changes_expiry(screened: Screened, verdict: Verdict, copy: Record) -> bool:
    """Return whether a repeat states another expiry than its copy's.

    That of a more trusted copy takes a revision, which the owner then reviews.
    """
    stated = stated_expiry(screened.note.content.attachments)
    differs = stated is not None and stated != stated_expiry(copy._attachments)
    return differs and (bool(screened.note.revises) or not copy.trust.outranks(verdict.trust))


def _adds_citations(screened: Screened, verdict: Verdict, copy: Record) -> bool:
    """Return whether a repeat brings citations that may be put on its copy's text.

    Only the owner changes existing citations, so an agent cannot clear a stale record by repeating
    it.
    """
    cites = read_citations(screened.note.content.attachments)
    if cites and screened.basis is Basis.OWNER:
        return not same_sources(cites, copy.cites)
    return bool(cites) and not copy.cites and verdict.trust is copy.trust is not Trust.TOLD


def _as_repeat(verdict: Verdict, record: Record) -> Verdict:
    """Return the verdict that the write is a duplicate of `record`.

    The write's parents become the record's too, but only at equal trust. A less trusted writer
    could otherwise get the record erased along with a parent that is forgotten.
    """
    shares_sources = record.trust is verdict.trust and record.id not in verdict.derived_from
    return verdict.because(Status.DUPLICATE, Reason.REPEAT).replace(
        repeats=record.id,
        trust=record.trust,
        basis=record.basis,
        derived_from=verdict.derived_from if shares_sources else (),
    )


def _hold(
    screened: Screened,
    verdict: Verdict,
    around: RelatedRecords,
    parents: tuple[Record, ...],
    targets: list[Record],
) -> Verdict:
    """Return the verdict with any reasons for review or quarantine applied.

    A proposal, or a note that contradicts a pin or would replace a more trusted record, goes to
    review. A note that steers the assistant or has a parent that is not admitted is quarantined.
    Reasons accumulate, and quarantine outranks review. The owner's writes are never held.
    """
    if screened.basis is Basis.OWNER:
        return verdict
    pins = _contradicted_pins(screened, verdict, around, targets)
    betters = [target for target in targets if target.trust.outranks(verdict.trust)]
    if screened.barely_told:
        betters = [t for t in targets if t.trust is Trust.TOLD and t not in around.same_text]
    if screened.note.follows:
        betters = [t for t in betters if t not in around.revised or t.basis is Basis.CONFIRMED]
    if around.proposal:
        verdict = verdict.because(Status.REVIEW, Reason.PROPOSED)
    if pins:
        verdict = verdict.because(Status.REVIEW, Reason.CONTRADICTS_PINNED)
    if betters:
        verdict = verdict.because(Status.REVIEW, Reason.REPLACES_MORE_TRUSTED)
    steering = (
        screened.steering & ALWAYS_QUARANTINED if verdict.trust.vouched else screened.steering
    )
    if steering:
        verdict = verdict.because(Status.QUARANTINED, *sorted(steering))
    if any(not parent.status.admitted for parent in parents):
        verdict = verdict.because(Status.QUARANTINED, Reason.HELD_ANCESTOR)
    return verdict.replace(clashes=_ids(*pins, *betters))


def _contradicted_pins(
    screened: Screened, verdict: Verdict, around: RelatedRecords, targets: list[Record]
) -> list[Record]:
    """Return the pinned records that the note targets, shares a subject with or contradicts."""
    if not around.pinned:
        return []
    content = screened.note.content
    claims = [read_claim(text) for text in {content.text, without_headings(content)}]
    return [
        pin
        for pin in around.pinned
        if pin in targets
        or (verdict.keeps_subject and same_subject(pin.subject, content.subject))
        or any(claims_disagree(claim, read_claim(pin.text)) for claim in claims)
    ]


def _retire(
    screened: Screened, verdict: Verdict, around: RelatedRecords, targets: list[Record]
) -> Verdict:
    """Return the verdict with the records that it replaces, and whether it is pinned.

    A note dated before a target does not replace it unless it is more trusted, so that a past fact
    recorded late cannot push out the current one.
    """
    note = screened.note
    later = [
        target
        for target in targets
        if note.at
        and note.at < min(target.at, target.recorded_at)
        and not verdict.trust.outranks(target.trust)
        and target not in around.same_text
    ]
    if later:
        verdict = verdict.because(verdict.status, Reason.EARLIER)
    replaced = [target for target in targets if target not in later]
    inherits_pin = verdict.status is Status.ACTIVE and any(target.pinned for target in replaced)
    pinned = inherits_pin if note.pinned is None else note.pinned
    return verdict.replace(replaces=_ids(*replaced), pinned=pinned)


def _advise(screened: Screened, verdict: Verdict) -> Verdict:
    """Add an advisory reason if the note is a copy of data. The status does not change."""
    note = screened.note
    if note.kind is not Kind.EPISODE and is_copied_data(note.content.text):
        return verdict.because(verdict.status, Reason.COPIED_DATA)
    return verdict


def _unless_judged_before(verdict: Verdict, around: RelatedRecords) -> Verdict:
    """Return the verdict, unless the same text was rejected before or is already held.

    An agent that keeps retrying must neither fill the review queue nor get round the owner.
    """
    for copy in around.same_text:
        if copy.status is Status.REJECTED and verdict.trust is not Trust.TOLD:
            return verdict.because(Status.REJECTED, Reason.REJECTED_BEFORE)
        if verdict.status.held and copy.status.held and copy.replaces == verdict.replaces:
            return verdict.because(copy.status, Reason.REPEAT).replace(repeats=copy.id)
    return verdict


def _distinct(*records: Record) -> list[Record]:
    return list({record.id: record for record in records}.values())


def _ids(*records: Record) -> tuple[str, ...]:
    return tuple(sorted({record.id for record in records}))
