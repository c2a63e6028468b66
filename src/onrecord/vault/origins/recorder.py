"""Records the origins that a hook has seen: what the user stated or allowed, and what is marked."""

from collections.abc import Collection, Sequence

from onrecord.ledger.transaction import Transaction
from onrecord.model.actions import Detail
from onrecord.model.records import Content
from onrecord.model.sessions import Author, Prompt
from onrecord.policy.grounding.checksums import MARKED, checksums_of, rare_pairs, stems
from onrecord.policy.grounding.evidence import Evidence, tags_of
from onrecord.policy.grounding.mentions import Mention, find_mentions, key_of
from onrecord.store.written_codes import WrittenCodes
from onrecord.vault.context import Context
from onrecord.vault.origins import origin_records
from onrecord.vault.origins.origin_records import Origin


def record_prompts(context: Context, author: Author, prompts: Sequence[Prompt]) -> None:
    """Make the destinations that the user gave known, and take back any that they ruled out."""
    from onrecord.policy.actions import action_gate
    from onrecord.policy.grounding.prompt_parts import statements

    latest: dict[str, tuple[Mention, Origin]] = {}
    for sentence in statements(prompts, author.principal):
        for mention in find_mentions(sentence):
            if action_gate.endorses([sentence], mention.detail):
                latest[mention.key] = mention, Origin.STATED
            elif not action_gate.backs([sentence], mention.detail):
                latest[mention.key] = mention, Origin.WITHDRAWN
    with context.store.reading(author.principal) as reader:
        held = origin_records.look_up(reader, latest, author.projects)
    # A mention that may not be a destination needs an origin only to lift a mark.
    needed = {
        key: origin for key, (m, origin) in latest.items() if m.is_certain or held[key].marked_in
    }
    for origin, known in ((Origin.STATED, False), (Origin.WITHDRAWN, True)):
        keys = [key for key in needed if needed[key] is origin and held[key].known is known]
        _record(context, author, origin, keys)


def record_allowed(context: Context, author: Author, details: Sequence[Detail]) -> None:
    """Allow these destinations in the author's project."""
    _record(context, author, Origin.ALLOWED, list(map(key_of, details)))


def record_marks(
    context: Context, author: Author, prompts: Sequence[Prompt], details: Sequence[Detail]
) -> None:
    """Mark those of the destinations that are neither known nor marked already."""
    from onrecord.vault.origins.knowledge import LedgerKnowledge

    mentions = [Mention(detail=detail) for detail in details]
    with context.store.reading(author.principal) as reader:
        knowledge = LedgerKnowledge(reader, author, prompts, Evidence())
        knowledge.load_origins(mentions)
        unmarked = [mention for mention in mentions if not knowledge.is_marked(mention)]
        # Past those that get a mark of their own, being known makes no difference.
        first, rest = (
            unmarked[: origin_records.MOST_AT_ONCE],
            unmarked[origin_records.MOST_AT_ONCE :],
        )
        keys = [m.key for m in first if not knowledge.is_known(m)] + [m.key for m in rest]
    _record(context, author, Origin.MARKED, keys)


def _record(context: Context, author: Author, origin: Origin, keys: Collection[str]) -> None:
    if keys:
        with context.transaction(author.principal) as transaction:
            origin_records.record(transaction, author, origin, keys)


def forget_origins(
    context: Context, transaction: Transaction, contents: Collection[Content]
) -> None:
    """Erase the origins of the destinations in these texts, and the codes of their sentences.

    The code that says that an agent wrote a destination to a file stays: without it, the file
    would make the destination known.
    """
    written = WrittenCodes(context.folder, transaction.store.principal)
    kept_any = origin_records.has_any(transaction.store)
    for text in (content.text for content in contents) if kept_any or not written.is_empty else ():
        mentions = find_mentions(text)
        origin_records.erase(transaction, {mention.key for mention in mentions})
        written.remove({*checksums_of(text), *rare_pairs(stems(text)), *tags_of(mentions, MARKED)})
