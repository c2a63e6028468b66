"""Answers one cue from the ledger, for a local hook and for a team server alike."""

from onrecord.model.hooks import Briefing, Cue, Occasion
from onrecord.model.sessions import Author
from onrecord.vault.context import Context
from onrecord.vault.reads.briefing import handoff, reminder
from onrecord.vault.reporting import backlog
from onrecord.vault.sessions.watching import Watch


def deliver(context: Context, author: Author, watch: Watch, cue: Cue) -> Briefing | None:
    """Return what to show the session, or None."""
    if cue.occasion is Occasion.START:
        return Briefing(memory=handoff(context, author).render(), backlog=backlog(context, author))
    recall = reminder(context, author, cue.text)
    watch.shown(recall.hits)
    return Briefing(memory=recall.render()) if recall.hits or recall.withheld_omitted else None
