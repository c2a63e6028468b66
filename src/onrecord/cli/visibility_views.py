"""Says whether agents are shown a record, why not, and what to do about it."""

from onrecord import Record, Status
from onrecord.admin import wording
from onrecord.admin.visibility import Obstacle, Visibility
from onrecord.cli import views
from onrecord.model import grounding_summary
from onrecord.model.display import minute, short
from onrecord.model.records import agent_actor
from onrecord.model.rights import EVERY

_CONFIRM = "If it is true, run `onrecord confirm {id}`. If not, `onrecord forget {id}`."
# For each obstacle: why, and what to do.
_WORDS = {
    Obstacle.HELD: (
        "It waits for your review{reasons}.",
        "If it is wrong or strange to you, run `onrecord review reject {id}`. "
        "If you are sure of it, `onrecord confirm {id}`.",
    ),
    Obstacle.REJECTED: (
        "You rejected it.",
        "To put it into use after all, run `onrecord review approve {id}`.",
    ),
    Obstacle.REPLACED: (
        "It has been replaced{successors}, and is kept only as history.",
        "To put it back into use, run `onrecord review approve {id}`.",
    ),
    Obstacle.MANIFEST: ("It describes its pack, and comes only with that pack.", ""),
    Obstacle.EXPIRED: (
        "Its time has run out.",
        'If it still holds, run `onrecord revise {id} "TEXT" --expires never`.',
    ),
    Obstacle.MUTED: (
        "You marked it as not useful.",
        'To take that back, open it in `onrecord console` and choose "Useful again".',
    ),
    Obstacle.UNGROUNDED: ("You have not confirmed it, and {cause}.", _CONFIRM),
    Obstacle.STRICT: (
        "You have not confirmed it, and the `strict` setting is on.",
        "If it is true, run `onrecord confirm {id}`. For all such notes, "
        "`onrecord settings strict off`.",
    ),
    Obstacle.INVALID_SETTINGS: (
        "The settings have a mistake, and until it is mended no unconfirmed note is shown.",
        "`onrecord settings` names the mistake.",
    ),
    Obstacle.SETTLED: (
        "The pull request or issue that it waits for is finished.",
        'To bring it up to date, run `onrecord revise {id} "TEXT"`.',
    ),
    Obstacle.PARTLY_GROUNDED: ("The rest is left out: {cause}.", _CONFIRM),
    Obstacle.OLD_ENTRY: (
        "It is an old note on one turn's work, so a prompt no longer brings it up.",
        'To keep what still matters, run `onrecord tell "TEXT"`.',
    ),
    Obstacle.OTHER_PROJECT: (
        "It belongs to {pack}, and this folder is not in that project.",
        'To have it in every project, store it with `onrecord tell "TEXT"`.',
    ),
    Obstacle.SWITCHED_OFF: (
        "Memory is switched off in this folder.",
        "To switch it on here, run `onrecord on`.",
    ),
    Obstacle.NO_RIGHT: (
        "You keep {agents} out of its pack, {pack}.",
        "To let an agent in, run `onrecord pack grant AGENT {pack}`.",
    ),
}
_NEVER = "no agent, as far as this device's log goes back"
_USUAL = (
    "An agent gets it at the start of a session if there is room, or when a prompt, a file or an "
    "error bears on it. It is shown once in a session, and never to the session that wrote it."
)


def describe(record: Record, found: Visibility) -> list[tuple[str, str | None]]:
    """Return the (label, value) pairs that say how a record reaches agents."""
    values = _values(record, found)
    why = [_WORDS[obstacle][0].format_map(values) for obstacle in found.obstacles]
    advice = [_WORDS[obstacle][1].format_map(values) for obstacle in found.obstacles]
    if found.is_shown and not why:
        why.append(_USUAL)
        if not found.last_given:
            advice.append(
                f"To put it first when a session starts, run `onrecord pin {values['id']}`. "
                "If agents are shown nothing at all, `onrecord doctor`."
            )
    if found.is_shown and found.is_host_memory:
        why.append(f"{_agent(record.writer)} is not shown it here, as its own memory has it.")
    is_partial = found.is_shown and Obstacle.PARTLY_GROUNDED in found.obstacles
    grounding, given = record.grounding, found.last_given
    return [
        ("Shown to agents", " ".join([_verdict(record, found), *why])),
        ("Part shown", grounding.shown_text(record.text) if grounding and is_partial else None),
        ("What to do", "\n".join(filter(None, advice))),
        ("Last given to", f"{_agent(given.actor)}, {minute(given.at)}" if given else _NEVER),
        ("May be acted on", _action(record)),
    ]


def _verdict(record: Record, found: Visibility) -> str:
    if record.status is not Status.ACTIVE:
        return "No."
    if not found.is_shown:
        return "No, only if they search for it."
    if {Obstacle.OTHER_PROJECT, Obstacle.SWITCHED_OFF}.intersection(found.obstacles):
        return "Not here."
    if Obstacle.NO_RIGHT in found.obstacles:
        return "Not to all."
    return "In part." if Obstacle.PARTLY_GROUNDED in found.obstacles else "Yes."


def _action(record: Record) -> str | None:
    """Return whether an agent gets a record in use before it sends or changes something."""
    if record.status is not Status.ACTIVE:
        return None
    if record.stale_because:
        revise = f'`onrecord revise {short(record.id)} "TEXT"`'
        return f"No, as it may no longer be true. {revise} corrects it."
    return "Yes." if record.trust.vouched else "No, not until you confirm it."


def _values(record: Record, found: Visibility) -> dict[str, str]:
    """Return what the sentences in `_WORDS` may name."""
    reasons = "; ".join(dict.fromkeys(map(wording.reason, record.reasons)))
    cause = record.grounding and grounding_summary.cause(record.grounding)
    denied = found.denied_agents
    return {
        "id": short(record.id),
        "pack": record.pack,
        "reasons": reasons and f", because {reasons}",
        "successors": f" by {views.id_list(record.replaced_by)}" if record.replaced_by else "",
        "cause": wording.cause(cause) if cause else wording.basis(record.basis),
        "agents": "all agents but those you let in" if EVERY in denied else ", ".join(denied),
    }


def _agent(actor: str) -> str:
    return actor.removeprefix(agent_actor(""))
