"""Answers a hook's cue from a local vault, opening the vault only when necessary."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from onrecord.hooks.site import HookSite
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import Briefing, Cue, Occasion
from onrecord.model.limits import SHORT_ID

if TYPE_CHECKING:
    from onrecord.model.sessions import Author
    from onrecord.vault.context import Context
    from onrecord.vault.watch.session_watch import SessionWatch

OpenVault = Callable[[], "tuple[Context, Author, SessionWatch]"]

_MOST_PEEKED = 16


def deliver_locally(site: HookSite, cue: Cue, open_vault: OpenVault) -> Briefing | None:
    """Return the briefing for a cue, if any. `open_vault` is called only if it is needed."""
    if cue.occasion in (Occasion.START, Occasion.PROMPT):
        return _deliver(site, cue, open_vault)
    # The call has been checked by now, so a failed delivery must not report it as unchecked.
    with suppress(OnrecordError):
        if cue.occasion is Occasion.FAILURE or _may_know_of(site, cue):
            return _deliver(site, cue, open_vault)
    return None


def _deliver(site: HookSite, cue: Cue, open_vault: OpenVault) -> Briefing | None:
    if not cue.text:
        from onrecord.delivery.service import deliver

        if cue.files:
            from onrecord.vault.scratch.drafts import Drafts

            cue = cue.replace(task=Drafts(site.folder, site.principal).prompt(site.session))
        return deliver(*open_vault(), cue, lambda: None)
    from onrecord.delivery.channel import SemanticQuery

    with closing(SemanticQuery(site.folder, site.principal, site.projects, cue.text)) as question:
        from onrecord.delivery.service import deliver

        return deliver(*open_vault(), cue, question.answer)


def _may_know_of(site: HookSite, cue: Cue) -> bool:
    """Return False if the index alone shows that there is nothing new about the cue's files."""
    if site.location != site.folder:
        return True  # the ledger is in PostgreSQL
    from onrecord.search.file_terms import attached_parts, lookup_terms
    from onrecord.store.sqlite.file_lookup import peek

    reader = site.principal, site.session, site.projects
    ids = peek(
        site.folder, reader, lookup_terms(cue.files), attached_parts(cue.files), _MOST_PEEKED
    )
    return (
        ids is None or len(ids) == _MOST_PEEKED or any(i[:SHORT_ID] not in cue.shown for i in ids)
    )
