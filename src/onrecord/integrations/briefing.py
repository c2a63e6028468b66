"""Chooses the memory that an application's model is given unasked, by the hooks' own rules."""

from onrecord.delivery.service import deliver
from onrecord.model.hooks import Cue, Occasion
from onrecord.vault.handles import handle_parts, watch_of
from onrecord.vault.session import Session


def briefing_for(session: Session, prompt: str) -> str:
    """Return the standing records and those that bear on a prompt, fenced and labelled, or ""."""
    # Imported late: it loads numpy and the embedding runtime.
    from onrecord.delivery.semantic_search import nearest

    context, author = handle_parts(session)
    blocks: list[str] = []
    shown: frozenset[str] = frozenset()
    for cue in (Cue(occasion=Occasion.START), Cue(occasion=Occasion.PROMPT, text=prompt)):
        briefing = deliver(
            context,
            author,
            watch_of(session),
            cue.replace(shown=shown),
            lambda: nearest(context, author.principal, author.projects, prompt),
        )
        if briefing and briefing.shown:
            blocks.append(briefing.memory)
            shown = shown.union(briefing.shown)
    return "\n".join(blocks)
