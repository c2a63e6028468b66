"""Saves visible turns, where the owner has asked for that."""

from datetime import datetime

from onrecord.model import inputs
from onrecord.model.canonical import timestamp
from onrecord.model.limits import TEXT_BYTES
from onrecord.model.notes import Note, read_note
from onrecord.model.sessions import Author, Prompt, SessionState
from onrecord.model.vocabulary import Kind
from onrecord.policy.credentials.masking import redact
from onrecord.policy.grounding.evidence import Evidence
from onrecord.policy.sessions import capture
from onrecord.vault.context import Context
from onrecord.vault.origins.judging import judged_channel
from onrecord.vault.origins.witness import Witness
from onrecord.vault.sessions.unsaved import Turn, UnsavedTurns
from onrecord.vault.writes.writing import write


def stage(
    context: Context, author: Author, state: SessionState, reply: str, witness: Witness
) -> None:
    """Puts the turn in a file first, so that a busy ledger or a deadline cannot lose it."""
    if turn := read_turn(context, author, state, reply):
        if turn.episode and witness.log.exists and not state.clean:
            turn = turn.replace(evidence=witness.on_note(turn.episode, of_turn=True).encode())
        UnsavedTurns(context.folder, author.principal).add(turn)


def read_turn(context: Context, author: Author, state: SessionState, reply: str) -> Turn | None:
    """None if nothing in it is worth saving."""
    if not state.prompts or author.session is None:
        return None
    prompt = state.prompts[-1]
    episode = capture.episode(prompt, redact(inputs.storable(reply[:TEXT_BYTES])).text)
    turn = Turn(
        actor=author.actor,
        session=author.session,
        projects=author.projects,
        watched=state.watched,
        exposed=state.exposed,
        at=timestamp(prompt.at or context.now()),
        prompt=prompt.text,
        statements=tuple(capture.lasting_statements(prompt)),
        episode=None if not episode or context.settings().excludes(episode) else episode,
    )
    return turn if turn.statements or turn.episode else None


def save_staged(context: Context, principal: str) -> None:
    """Saving a turn twice does no harm: the second time, it is a duplicate."""
    unsaved = UnsavedTurns(context.folder, principal)
    for name, turn in unsaved:
        save(context, principal, turn)
        unsaved.remove(name)


def save(context: Context, principal: str, turn: Turn) -> None:
    author = Author(
        principal=principal, actor=turn.actor, session=turn.session, projects=turn.projects
    )
    prompts = (Prompt(text=turn.prompt, long=False, at=datetime.fromisoformat(turn.at)),)
    state = SessionState(watched=turn.watched, exposed=turn.exposed, prompts=prompts)
    kinds = [(text, Kind.FACT) for text in turn.statements]
    kinds += [(turn.episode, Kind.EPISODE)] if turn.episode else []
    shared = {"at": turn.at, "thread": turn.session}
    notes = [read_note({"text": text, "kind": kind} | shared) for text, kind in kinds]

    def testify(note: Note) -> Evidence | None:
        return (
            Evidence.decode(turn.evidence) if turn.evidence and note.kind is Kind.EPISODE else None
        )

    write(context, author, notes, lambda: judged_channel(context, author, state, testify))
