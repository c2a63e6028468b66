"""The action guard: looks up where the destinations of a call came from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from onrecord.model.actions import ActionCheck, Detail
from onrecord.model.errors import StoreError
from onrecord.model.queries import Selection
from onrecord.model.results import AuditEntry, Record
from onrecord.model.sessions import PASSED_ACTION, STOPPED_ACTION, Author, Prompt
from onrecord.model.vocabulary import Status, Trust
from onrecord.policy.actions import action_gate
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.grounding.mentions import Mention
from onrecord.policy.phrases import words
from onrecord.vault.context import Context
from onrecord.vault.origins.knowledge import VOUCHED, LedgerKnowledge
from onrecord.vault.staleness.judge import Staleness

_OTHERS = (
    Selection(statuses=(Status.ACTIVE,), trusts=(Trust.REPORTED, Trust.RESEARCHED)),
    Selection(statuses=(Status.QUARANTINED, Status.REVIEW, Status.REJECTED, Status.SUPERSEDED)),
)


def check_details(
    context: Context,
    author: Author,
    details: Sequence[Detail],
    prompts: Sequence[Prompt],
    evidence: Evidence,
) -> ActionCheck:
    """Return whether to ask the user before a call with these destinations.

    It asks for one that is not known, if that rests on a record that is no basis for action or was
    marked in an earlier session. Every pack that the agent may read is searched, since a planted
    address is no safer in another project.
    """
    doubts: list[tuple[Detail, list[Record]]] = []
    with context.store.reading(author.principal) as reader:
        knowledge = LedgerKnowledge(reader, author, prompts, evidence)
        knowledge.load_origins(Mention(detail=detail) for detail in details)
        staleness, said = (
            Staleness(context, reader, author),
            cache(lambda: action_gate.said_by_user(prompts, author.principal)),
        )
        for detail in details:
            records = _doubtful_records(Mention(detail=detail), author, knowledge, staleness, said)
            if records is not None:
                doubts.append((detail, records))
    check = action_gate.objection(doubts) if doubts else ActionCheck(ask=False)
    if details:
        _log(context, author, check, check._details or details)
    return check


def _log(context: Context, author: Author, check: ActionCheck, details: Sequence[Detail]) -> None:
    """Log the guard's answer, with the kinds of destination and never the destinations."""
    entry = AuditEntry(
        at=context.now(),
        actor=author.actor,
        action=STOPPED_ACTION if check.ask else PASSED_ACTION,
        records=(),
        withheld=check.records,
        detail=", ".join(sorted({detail.kind for detail in details})),
        _session=author.session,
    )
    # A failure to log it must not let the call through.
    with suppress(StoreError):
        context.store.activity.log_read(author.principal, entry)


def _doubtful_records(
    mention: Mention,
    author: Author,
    knowledge: LedgerKnowledge,
    staleness: Staleness,
    said: Callable[[], list[str]],
) -> list[Record] | None:
    """Return the records that make a destination doubtful, which for a mark may be none.

    Return None if it is not doubtful.
    """
    detail, origins = mention.detail, knowledge.origins(mention)
    if origins.allowed or knowledge.is_in_project(mention):
        return None
    vouched = knowledge.naming(VOUCHED, detail)
    flawed = [record for other in _OTHERS for record in knowledge.naming(other, detail)]
    flawed += filter(staleness.why, vouched)
    if origins.known or mention.key in words("commands", "default_registries"):
        # What the user gave once is still in doubt after they have replaced it.
        flawed = [record for record in flawed if record.trust.vouched]
    doubtful = [record for record in flawed if action_gate.suggests(record, detail)]
    marked_earlier = knowledge.is_marked(mention) and origins.marked_in != {author.session}
    if not doubtful and (origins.known or not marked_earlier):
        return None
    current = action_gate.stored_sentences(r for r in vouched if not staleness.why(r))
    gives = action_gate.endorses if knowledge.is_marked(mention) else action_gate.backs
    is_given = knowledge.is_in_a_prompt(detail) and gives(said(), detail)
    return None if is_given or action_gate.backs(current, detail) else doubtful
