"""Renders a briefing as context for the model and a notice for the user."""

import shlex

from onrecord.hooks.site import location_for_command
from onrecord.model.display import counted
from onrecord.model.hooks import DEFAULT_PRINCIPAL, Briefing


def render_briefing(
    briefing: Briefing, location: str | None, principal: str
) -> tuple[str, str | None]:
    """Return a briefing's context for the model, and its notice for the user, if any."""
    context, backlog = briefing.memory, briefing.backlog
    notices = [for_this_vault(briefing.warning, location, principal)] if briefing.warning else []
    if backlog and backlog.pending and briefing.shown:
        context += f"\nAwaiting the user's review: {counted(backlog.pending, 'record')}."
    if backlog and backlog.announce:
        where = briefing.console or for_this_vault("`onrecord review`.", location, principal)
        notices.append(f"{counted(backlog.pending, 'record')} to review: {where}")
    if briefing.shared_state:
        context += f"\n{for_this_vault(briefing.shared_state, location, principal)}"
    if briefing.state_notice:
        notices.append(for_this_vault(briefing.state_notice, location, principal))
    return context, f"onrecord: {' '.join(notices)}" if notices else None


def for_this_vault(advice: str, location: str | None, principal: str) -> str:
    """Return the advice with this hook's `--vault` and `--principal` added to its commands."""
    return advice.replace("`onrecord ", f"`{_command(location, principal)} ")


def _command(location: str | None, principal: str) -> str:
    vault = ["--vault", typed] if (typed := location_for_command(location)) else []
    person = ["--principal", principal] if principal != DEFAULT_PRINCIPAL else []
    return shlex.join(["onrecord", *vault, *person])
