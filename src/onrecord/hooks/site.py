"""Describes where one hook runs: its vault's folder, its workspace and its session."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.hooks.call_tickets import Ticket
from onrecord.hooks.turn_state import TurnState
from onrecord.model.digests import digest_of, session_name
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.hooks import LINK_FILE, HookEvent, Moment
from onrecord.model.hosts import HOSTS
from onrecord.store import folder
from onrecord.store.flags import Exposure
from onrecord.store.source_log import SourceLog
from onrecord.store.written_codes import WrittenCodes
from onrecord.vault.settings import read_settings
from onrecord.vault.workspace.off_switch import OffSwitch, is_session_off
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.roots import Workspace

if TYPE_CHECKING:
    from onrecord.store.urls import DatabaseUrl
    from onrecord.vault.context import Context
    from onrecord.vault.origins.evidence_collector import EvidenceCollector

_LOCK_TIMEOUT_SECONDS = 1.0


class HookSite:
    """The state that a hook can read from this machine's files, without opening a database."""

    def __init__(self, location: str | None, principal: str, host: str, event: HookEvent) -> None:
        url = folder.database_url(location)
        self.folder = _host_folder(url, event) if url else folder.resolve(location)
        self.location = url or self.folder
        self.principal = principal
        self.host = HOSTS[host]
        self.event = event
        self.workspace = Workspace(self.folder, event.roots, event.folder)
        # The host's own id is never stored.
        roots = tuple(self.workspace.roots)
        self.ticket = Ticket(agent=host, session_id=digest_of(event.session_id), roots=roots)
        self.session = session_name(principal, host, self.ticket.session_id)
        self.switch = OffSwitch(self.folder)
        self.exposure = Exposure(self.folder)
        self.log = SourceLog(self.folder, principal, self.session)
        self.written = WrittenCodes(self.folder, principal)

    @cached_property
    def projects(self) -> tuple[str, ...]:
        """The packs of the workspace's project, the one for new notes first."""
        return ProjectRegister(self.folder).packs(next(iter(self.workspace.roots), None))

    @property
    def has_vault(self) -> bool:
        """Whether the vault's folder exists."""
        return os.path.isdir(self.folder)

    @property
    def is_linked(self) -> bool:
        """Whether the folder holds no memory, but a link to a team server."""
        return os.path.exists(os.path.join(self.folder, LINK_FILE))

    @property
    def is_off(self) -> bool:
        """Whether the user has switched onrecord off for this session or its project."""
        # Use the roots, since an agent could change the current folder to get past the guard.
        return is_session_off() or self.switch.off_at(self.workspace.roots) is not None

    @property
    def is_exposed(self) -> bool:
        """Whether this machine has flagged the session as exposed."""
        return self.exposure.is_exposed(self.principal, self.session)

    @property
    def is_strict(self) -> bool:
        """Whether strict mode is on. Invalid settings count as strict."""
        try:
            return read_settings(self.folder).strict
        except InputError:
            # The owner may have chosen strict mode, and a typo must not switch off the guard.
            return True

    @property
    def can_ask_user(self) -> bool:
        """Whether an MCP server's question goes to a person, not to an agent or to a setting."""
        scripted = self.event.by_agent or TurnState(self.folder, self.session).was_started_by_agent
        return self.host.elicits and not (scripted or self.event.skips_prompts)

    def excludes(self, text: str) -> bool:
        """Return whether the owner keeps this text out of memory."""
        return read_settings(self.folder).excludes(text)

    def collector(self) -> "EvidenceCollector":
        """Return a collector of evidence on where this session's text came from."""
        from onrecord.vault.origins.evidence_collector import EvidenceCollector

        return EvidenceCollector(self.folder, self.principal, self.session, self.workspace)

    def expose(self) -> None:
        """Record that the session can write no `observed` note from now on."""
        self.exposure.expose(self.principal, self.session)


def open_for_hook(location: "str | DatabaseUrl") -> "Context":
    """Open a vault with a short timeout for locks, and without starting a sync."""
    from onrecord.vault.context_factory import open_context

    return open_context(location, _LOCK_TIMEOUT_SECONDS, hooked=True)


def location_for_command(location: str | None) -> str | None:
    """Return the vault's location as it should appear in a command suggested to the user.

    It has no password, and is None for the default vault.
    """
    if not location or folder.is_default(location):
        return None
    return str(folder.database_url(location) or location)


def _host_folder(url: "DatabaseUrl", event: HookEvent) -> str:
    """Return this machine's folder for a PostgreSQL vault.

    At a session's start the database is always queried, in case it now holds another vault.
    """
    from onrecord.vault.workspace import host_folder

    if (known := host_folder.last_used(url)) and event.moment is not Moment.START:
        return known
    try:
        context = open_for_hook(url)
    except OnrecordError:
        if known:
            return known
        raise
    context.store.close()
    return context.folder
