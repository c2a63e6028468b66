"""Words a briefing: the context for the model, and a notice for the user."""

import shlex

from onrecord.model.display import counted, short
from onrecord.model.hooks import DEFAULT_PRINCIPAL, Briefing


def worded(briefing: Briefing, location: str | None, principal: str) -> tuple[str, str | None]:
    context, backlog = briefing.recall.render(), briefing.backlog
    command = _command(location, principal)
    notices = [f"There was no vault at {briefing.created}, so a new one was made."] * bool(
        briefing.created
    )
    if backlog and backlog.pending:
        context += f"\nAwaiting the user's review: {counted(backlog.pending, 'record')}."
        notices.append(f"{counted(backlog.pending, 'record')} to review: `{command} review`.")
    if backlog and backlog.session:
        notices.append(
            f"The last session left {counted(backlog.notes, 'unvouched note')}. To see and confirm "
            f"them: `{command} confirm --session {short(backlog.session)}`."
        )
    return context, f"onrecord: {' '.join(notices)}" if notices else None


def _command(location: str | None, principal: str) -> str:
    vault = ["--vault", location] if location else []
    person = ["--principal", principal] if principal != DEFAULT_PRINCIPAL else []
    return shlex.join(["onrecord", *vault, *person])
