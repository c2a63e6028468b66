"""Builds tool results, each with a text half and a structured half.

Some hosts show the model only one half, so each half says everything, including the notice that
memory has no authority.
"""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from onrecord import OnrecordError, Outcome, Recall, Status
from onrecord.model.canonical import timestamp
from onrecord.model.display import printable, short
from onrecord.model.expiry import NEVER, expiry_attachment, has_expired, stated_expiry, time_labels
from onrecord.model.grounding_summary import cause
from onrecord.model.limits import REPLY_BYTES
from onrecord.model.recall import NOTICE, quote
from onrecord.model.results import to_json
from onrecord.model.value import Value
from onrecord.state.row_updates import RowChange

# The same call may succeed later, and repeating one that took effect does no harm.
RETRYABLE = ("busy", "disk_full", "io_error", "unavailable", "rate_limited")

_Found = TypeVar("_Found", bound=Recall)

_ECHO_CHARACTERS = 600
_HEADLINES = {
    Status.ACTIVE: "Stored as {id}, with trust {trust}: {basis}.",
    Status.DUPLICATE: "Already stored as {id}, with trust {trust}.",
    Status.QUARANTINED: "Held as {id}. It is not in use unless the user approves it.",
    Status.REVIEW: "Held as {id}. It is not in use unless the user approves it.",
    Status.REJECTED: "Not stored.",
}


class Reply(Value):
    """A tool's result, both as text and as structured data."""

    text: str
    data: dict[str, Any]
    failed: bool = False

    @property
    def fits(self) -> bool:
        """Whether both the text and the data are within the size limit of a reply."""
        halves = (self.text, json.dumps(self.data, ensure_ascii=False))
        return all(len(half.encode()) <= REPLY_BYTES for half in halves)


def outcome_reply(outcome: Outcome, *, strict: bool = False, expires: str | None = None) -> Reply:
    """Return the reply to a write.

    Args:
        strict: Only vouched records are shown unasked.
        expires: The expiry that the agent asked for, if any.
    """
    message = _HEADLINES[outcome.status].format(
        id=short(outcome.id or ""), trust=outcome.trust, basis=outcome.basis.explanation
    )
    if outcome.replaces:
        message += f" It replaces {', '.join(map(short, outcome.replaces))}."
    if outcome.reasons:
        message += f" Note: {'; '.join(reason.explanation for reason in outcome.reasons)}."
    if labels := time_labels(outcome):
        message += f" Time: {', '.join(labels)}."
    applied = timestamp(outcome.expires_at) if outcome.expires_at else NEVER
    if outcome.id and stated_expiry(expiry_attachment(expires)) not in (None, applied):
        message += " Your expiry was not applied: only the user can change this record's."
    if outcome.status is Status.ACTIVE and not has_expired(outcome, datetime.now(UTC)):
        message += f" {_trust_state(outcome, strict=strict)}"
    if outcome.grounding:
        outcome = outcome.replace(
            grounding=outcome.grounding.replace(cause=cause(outcome.grounding))
        )
    stored = outcome.text and printable(outcome.text)
    if stored and len(stored) > _ECHO_CHARACTERS:
        stored = f"{stored[:_ECHO_CHARACTERS]}…"
    data = to_json(outcome.replace(text=stored, secrets=tuple(dict.fromkeys(outcome.secrets))))
    return _reply(message, data, f"The text as stored:\n{quote(stored)}" if stored else "")


def recall_reply(recall: Recall, offset: int | None = None) -> Reply:
    """Return the reply with a recall's hits. With an `offset`, it says how to get more."""
    return page_reply(recall, _recall_data, "recall", offset)


def page_reply(
    found: _Found, data_of: Callable[[_Found], dict[str, Any]], tool: str, offset: int | None
) -> Reply:
    """Return a reply with as many hits as fit, and the next offset if some are left out.

    JSON is the longer half, so the budget shrinks until that fits too.

    Args:
        data_of: Builds the structured half from the hits that fit.
        tool: The tool to call again for the next page.
        offset: Where this page starts, or None if the tool has no pages.
    """
    budget = REPLY_BYTES
    while True:
        fitted = found.within(budget)
        text, data = fitted.render(), data_of(fitted)
        if fitted.omitted and offset is not None:
            data["next_offset"] = offset + len(fitted.hits)
            text += f"\nFor more, {tool} again with offset {data['next_offset']}."
        if (reply := Reply(text=text, data=data)).fits:
            return reply
        budget = budget * 9 // 10


def forget_request_reply() -> Reply:
    """Return the reply to `request_forget`."""
    message = "The user will see the request in `onrecord review`. Nothing has been erased."
    return _reply(message, {"status": "requested"})


def error_reply(error: OnrecordError) -> Reply:
    """Return a failed reply with an error's message and code, and whether to try again."""
    data = {"error": error.code, "retryable": error.code in RETRYABLE}
    return _reply(error.message, data).replace(failed=True)


def _trust_state(outcome: Outcome, *, strict: bool) -> str:
    """Return one sentence on whether later sessions are shown a new note without asking for it."""
    grounding = outcome.grounding
    if outcome.trust.vouched or (grounding and grounding.grounded and not strict):
        return "Later sessions will be shown it when it is relevant."
    if strict or grounding is None:
        return "Later sessions will see it only if they recall it, as nothing vouches for it."
    if not grounding.sentences:
        return f"Later sessions will see it only if they recall it, as {cause(grounding)}."
    judged = grounding.sentences + grounding.left_out
    shown = f"{grounding.sentences} of its {judged} sentences"
    return f"Later sessions will be shown only {shown}, as {cause(grounding)}."


def _recall_data(recall: Recall) -> dict[str, Any]:
    hits = tuple(hit.replace(text=printable(hit.text)) for hit in recall.hits)
    data = {"notice": NOTICE, **to_json(recall.replace(hits=hits))}
    for hit in data["hits"]:
        # An agent chose the pack's name, so it must not pass for a part of the user's words.
        del hit["pack"]
    return data


def _reply(message: str, data: dict[str, Any], quoted: str = "") -> Reply:
    text = "\n".join(filter(None, (NOTICE, message, quoted)))
    return Reply(text=text, data={"notice": NOTICE, "message": message, **data})


def row_reply(change: RowChange) -> Reply:
    """Return the reply to `set_state`: the write's outcome, and its effect on the table."""
    assert change.outcome is not None  # an agent always has a vault
    reply = outcome_reply(change.outcome)
    if change.row is None:
        effect = "The table is unchanged."
    elif change.outcome.trust.vouched:
        effect = "The row is set."
    else:
        effect = "The row is set, but other agents are shown it only once the user accepts it."
    data = reply.data | {"message": f"{reply.data['message']} {effect}", "set": bool(change.row)}
    return Reply(text=f"{reply.text}\n{effect}", data=data)
