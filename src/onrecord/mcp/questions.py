"""Decides whether a call leads to a question for the user, and about which note."""

import os
import threading
from collections.abc import Mapping
from typing import Any

from mcp import types
from onrecord import OnrecordError, Purpose, Record, Session
from onrecord.mcp.forms import form_for
from onrecord.mcp.tools import LOADED_AT_ONCE, TOOLS
from onrecord.model import inputs
from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value
from onrecord.vault.confirmation import ConfirmationOffer, may_offer_confirmation, may_offer_note
from onrecord.vault.handles import handle_parts
from onrecord.vault.packs import loader
from onrecord.vault.reads import recall_query

_USUAL_HITS = 10
# Of several calls that a host makes at once, only one may ask.
_ONE_AT_A_TIME = threading.Lock()


class UserQuestion(Value):
    """A form to show to the user, with the offer that a yes confirms."""

    form: types.ElicitRequestFormParams
    offer: ConfirmationOffer


def question_for(session: Session, tool: str, arguments: Mapping[str, Any]) -> UserQuestion | None:
    """Return what to ask before a call whose ticket allows a question, if anything.

    A fault means no question. The call itself then meets that fault and reports it.
    """
    if tool not in ("recall", "load") or _is_in_agents_shell():
        return None
    try:
        with _ONE_AT_A_TIME:
            note = (
                _needed_note(session, tool, arguments) if may_offer_confirmation(session) else None
            )
            form = form_for(note, session.agent) if note and may_offer_note(session, note) else None
            return (
                UserQuestion(form=form, offer=ConfirmationOffer(session, note))
                if note and form
                else None
            )
    except OnrecordError:
        return None


def _is_in_agents_shell() -> bool:
    """Return whether an agent's command started this server, and so would be the one to answer."""
    return any(os.environ.get(host.shell_variable) for host in HOSTS.values())


def _needed_note(session: Session, tool: str, arguments: Mapping[str, Any]) -> Record | None:
    """Return the unvouched note that a `recall` or `load` call needs confirmed, if any."""
    given = {"purpose": Purpose.ANSWER, "offset": 0} | TOOLS[tool].given(arguments)
    inputs.flag(given.get("show_unvouched", False), "show_unvouched")
    # Ranking needs numpy, which a server must not import before it has answered its host.
    from onrecord.vault import confirmation_candidates

    context, author = handle_parts(session)
    pack, purpose, offset = given.get("pack"), given["purpose"], given["offset"]
    if tool == "load":
        load = loader.read_request(
            author, pack, given.get("topic"), purpose, LOADED_AT_ONCE, offset
        )
        return confirmation_candidates.for_load(
            context, author, load, inputs.string(given.get("task", ""), "task")
        )
    scope, k = recall_query.read_scope(pack, author.projects), given.get("k", _USUAL_HITS)
    recall = recall_query.read_request(
        given["query"], purpose, k, scope, given.get("as_of"), offset, rerank=False
    )
    return confirmation_candidates.for_recall(context, author, recall)
