"""Builds the notice that tells the result of the previous action, and offers to undo it.

The URL has only a code, ids and a time. All else is read from the vault, so a link cannot make the
console show text of its choosing, or offer to undo something that was not done.
"""

from contextlib import suppress

from starlette.datastructures import QueryParams

from onrecord import InputError, Owner, Record
from onrecord.admin import agent_access, undo
from onrecord.admin.agent_access import RightChange
from onrecord.admin.decisions import cautions, state_digest
from onrecord.admin.record_pages import PAGE
from onrecord.admin.undo import PastDecision
from onrecord.model import inputs
from onrecord.model.canonical import timestamp
from onrecord.model.value import Value

_NAMED = 3


class Notice(Value):
    """The result of an action. `notices.html` has the words for each code."""

    code: str
    count: int
    ids: tuple[str, ...] = ()
    records: tuple[Record, ...] = ()  # the first few, as they are now
    decision: PastDecision | None = None  # the first record's, while it can be undone
    cautions: tuple[str, ...] = ()
    seen: str = ""  # the first record's digest, for taking back "not useful"
    right: RightChange | None = None


def read_notice(owner: Owner, query: QueryParams) -> Notice | None:
    """Return the notice that a page's query asks for, if any."""
    if not (code := query.get("done")):
        return None
    ids = tuple(filter(None, map(inputs.id_prefix, query.getlist("on")[:PAGE])))
    count = query.get("n", "")[:9]
    notice = Notice(code=code, count=int(count) if count.isdecimal() else len(ids), ids=ids)
    if code == "rights":
        change = agent_access.latest_change(owner)
        is_that = change and timestamp(change.at) == query.get("t")
        return notice.replace(right=change) if is_that else None
    if code == "forget" or not ids:
        return notice
    # A record may have been erased since.
    with suppress(InputError):
        records = tuple(map(owner.get, ids[:_NAMED]))
        notice = notice.replace(records=records, seen=state_digest(records[0]))
        [past] = undo.last_decisions(owner, records[:1])
        if past is None or timestamp(past.at) != query.get("t"):
            return notice
        said = (
            cautions(records[0], past.replaced, confirming=False)
            if records[0].status.admitted
            else []
        )
        return notice.replace(decision=past, cautions=tuple(said))
    return None
