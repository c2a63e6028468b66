"""Saves the rules and the journal entry of a finished turn, when capture is on."""

from datetime import datetime
from functools import partial

from onrecord.hooks.capture.entry_notes import entry_note
from onrecord.model.canonical import timestamp
from onrecord.model.journal import PendingEntry
from onrecord.model.notes import Note, read_note
from onrecord.model.sessions import Author, Prompt, SessionState
from onrecord.model.vocabulary import Kind
from onrecord.policy.default_pack import is_about_the_project
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.sessions import rule_selection
from onrecord.vault.context import Context
from onrecord.vault.origins.note_judge import judged_channel
from onrecord.vault.scratch.unsaved_turns import Turn, UnsavedTurns
from onrecord.vault.writes.pipeline import write


def stage(
    context: Context,
    author: Author,
    state: SessionState,
    pending: PendingEntry | None,
    *,
    heard: bool,
) -> None:
    """Write a turn to a staging file, so that a busy ledger or a deadline cannot lose it."""
    if turn := read_turn(context, author, state, pending, heard=heard):
        UnsavedTurns(context.folder, author.principal).add(turn)


def read_turn(
    context: Context,
    author: Author,
    state: SessionState,
    pending: PendingEntry | None,
    *,
    heard: bool,
) -> Turn | None:
    """Return what is to be saved of a turn, or None if nothing is.

    Args:
        heard: The turn began with the user's own words, which are the last prompt in `state`.
    """
    if author.session is None:
        return None
    prompt = state.prompts[-1] if heard and state.prompts else Prompt(text="", long=False)
    turn = Turn(
        actor=author.actor,
        session=author.session,
        projects=author.projects,
        watched=state.watched,
        exposed=state.exposed,
        at=timestamp(prompt.at or context.now()),
        prompt=prompt.text,
        statements=tuple(rule_selection.lasting_statements(prompt)) if prompt.text else (),
        pending=pending,
        changes=tuple(rule_selection.possible_changes(prompt)) if prompt.text else (),
    )
    return turn if turn.statements or turn.changes or turn.pending else None


def rule_notes(turn: Turn) -> list[Note]:
    """Return a note for each lasting statement of the turn's prompt."""
    notes = []
    for text in turn.statements:
        is_personal = rule_selection.applies_to_all_projects(text, turn.projects or ())
        kind = Kind.PREFERENCE if is_personal else Kind.FACT
        note = read_note({"text": text, "kind": kind, "at": turn.at, "thread": turn.session})
        notes.append(note.replace(about_project=not is_personal))
    return notes


def _changed_packs(context: Context, author: Author, turn: Turn) -> dict[str, str]:
    """Return, for each statement that changes one of the user's records, that record's pack."""
    if not turn.changes:
        return {}
    # Imported late: most turns have nothing to compare.
    from onrecord.hooks.capture.changed_records import changed_record

    with context.store.reading(author.principal) as reader:
        found = {text: changed_record(reader, author, text, turn.at) for text in turn.changes}
    return {text: record.pack for text, record in found.items() if record}


def save_staged(context: Context, principal: str) -> None:
    """Save each staged turn to the ledger, and remove its file.

    Saving a turn twice does no harm: the second time, it is a duplicate.
    """
    unsaved = UnsavedTurns(context.folder, principal)
    for name, turn in unsaved:
        save(context, principal, turn)
        unsaved.remove(name)


def save(context: Context, principal: str, turn: Turn) -> None:
    """Put a turn's rules, and then its journal entry, through the write gate."""
    author = Author(
        principal=principal, actor=turn.actor, session=turn.session, projects=turn.projects
    )
    at = datetime.fromisoformat(turn.at)
    prompts = (Prompt(text=turn.prompt, long=False, at=at),) if turn.prompt else ()
    state = SessionState(watched=turn.watched, exposed=turn.exposed, prompts=prompts)
    channel = partial(judged_channel, context, author, state)
    packs = _changed_packs(context, author, turn)
    added = (text for text in packs if not any(text in kept for kept in turn.statements))
    turn = turn.replace(statements=(*turn.statements, *added))
    # A record is only ever marked as outdated by one that is filed with it.
    filed = zip(rule_notes(turn), turn.statements, strict=True)
    notes = [n if is_about_the_project(t) else n.replace(pack=packs.get(t)) for n, t in filed]
    outcomes = write(context, author, notes, lambda: channel(lambda _: None))
    if not (pending := turn.pending):
        return
    stored = zip(outcomes, turn.statements, strict=True)
    statements = {o.id: text for o, text in stored if o.id and not o.status.held}
    evidence = Evidence.decode(pending.evidence) if pending.evidence else None
    judged = channel(lambda _: evidence)
    filing = {"thread": turn.session, "cites": pending.cites}
    if note := entry_note(pending.entry, judged, at, statements=statements, **filing):
        write(context, author, [note], lambda: judged)
