"""The reply to `set_state`. It does not repeat the row, which may have cells that others wrote."""

from onrecord.mcp.replies import Reply, outcome_reply
from onrecord.state.row_updates import RowChange


def row_reply(change: RowChange) -> Reply:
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
