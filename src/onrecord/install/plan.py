"""Works out every change that a setup would make, and then applies them."""

from collections.abc import Mapping
from pathlib import Path

from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import make_private
from onrecord.install import advice, enrolment, host_entries, native_memory
from onrecord.install.documents import encoded_file
from onrecord.install.documents.document import EditedDocument, SettingEdit
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.launch import NAME, Launch
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.store.folder import database_url
from onrecord.team.server_link import is_linked, read_link
from onrecord.vault.settings import SETTINGS_FILE
from onrecord.vault.vault import Vault

_OTHER_CLIENT = "my-client"


class SetupRequest(Value):
    """The user's choices for one `setup` run, where None leaves a choice as it is."""

    launch: Launch
    hosts: tuple[HostInstaller, ...]
    remove: bool = False
    redirect_memory: bool | None = None
    observed: bool | None = None
    vault_settings: Mapping[str, bool | None]
    server: str | None = None  # a team server to get new tokens from
    _owner_token: str = ""

    @property
    def team_server(self) -> str | None:
        """The URL of the team server that the hosts will use, named now or earlier."""
        folder = self.launch.location
        if self.server or self.remove or not is_linked(folder):
            return self.server
        return read_link(folder).url


class FileChange(Value):
    """The planned change to one file."""

    path: str
    action: str  # "create", "edit" or "delete"
    backup: str | None  # if this change makes one
    edits: tuple[SettingEdit, ...]


class Plan(Value):
    """What a setup would change or has changed, with advice for the user."""

    applied: bool = False
    vault: str | None
    server: str | None = None
    hosts: tuple[str, ...]
    changes: tuple[FileChange, ...]
    warnings: tuple[str, ...] = ()  # to be read before agreeing
    steps: tuple[str, ...] = ()  # what only the user can do
    notes: tuple[str, ...] = ()
    other_clients: Mapping[str, object] | None = None


def plan(request: SetupRequest) -> Plan:
    """Return what `request` would change, without writing anything."""
    return _plan(request, _draft(request))


def apply(request: SetupRequest, shown: Plan) -> Plan:
    """Make the changes that were shown to the user, and return the plan as applied.

    The files are read again, since a running host may have saved them while the user decided.

    Raises:
        InputError: If the changes needed now differ from those in `shown`.
    """
    draft = _draft(request)
    if (fresh := _plan(request, draft)).changes != shown.changes:
        raise InputError(
            "changed", "The settings changed meanwhile, so nothing was done. Run it again."
        )
    if not request.remove:
        _prepare_vault(request)
    encoded_file.write_all([document.rewrite() for document in draft.changed()])
    if request.remove:
        enrolment.drop_tokens(request.launch.location, fresh.hosts)
    return fresh.replace(applied=True)


def has_new_host(request: SetupRequest) -> bool:
    """Return whether a host with a built-in memory is being set up for the first time."""
    return any(host.instructions_file and not host.calls(PendingFiles()) for host in request.hosts)


def is_capture_undecided(request: SetupRequest) -> bool:
    """Return whether this setup could set `capture`, and the user has never chosen it."""
    chosen = request.vault_settings.get("capture") is not None
    if chosen or request.remove or database_url(request.launch.vault):
        return False
    return PendingFiles().settings(_vault_settings(request)).get(("capture",)) is None


def _prepare_vault(request: SetupRequest) -> None:
    """Create the vault or get or check the server's tokens, and make the settings private."""
    folder, agents = request.launch.location, [host.name for host in request.hosts]
    if request.server:
        enrolment.enrol(folder, request.server, request._owner_token, agents)
    elif request.team_server:
        enrolment.require_tokens(folder, agents)
    else:
        Vault.open(folder).close()
    if (settings := _vault_settings(request)).exists():
        with file_errors(str(settings)):
            make_private(str(settings), settings.stat().st_mode)


def _vault_settings(request: SetupRequest) -> Path:
    return Path(request.launch.location, SETTINGS_FILE)


def _draft(request: SetupRequest) -> PendingFiles:
    """Make all of the request's edits in memory, and return the edited files."""
    if request.team_server and request.observed:
        raise InputError("usage", "A team server does not allow --unsafe-count-as-observed.")
    draft, observed = PendingFiles(), False if request.team_server else request.observed
    for host in request.hosts:
        if request.remove:
            host_entries.disconnect(host, draft)
        else:
            host_entries.connect(host, draft, request.launch, observed=observed)
        if request.remove or request.redirect_memory is False:
            native_memory.restore(host, draft)
        elif request.redirect_memory:
            native_memory.redirect(host, draft)
    for name, value in request.vault_settings.items():
        if value is not None and database_url(request.launch.vault):
            raise InputError(
                "needs_folder",
                f"In PostgreSQL, {name} holds for everyone. Set it with `onrecord settings`.",
            )
        if value is not None:
            draft.settings(_vault_settings(request)).set((name,), value)
    return draft


def _plan(request: SetupRequest, draft: PendingFiles) -> Plan:
    hosts = request.hosts
    bare = Plan(
        vault=request.launch.vault,
        server=request.team_server,
        hosts=tuple(host.name for host in hosts),
        changes=tuple(map(_change, draft.changed())),
    )
    if request.remove:
        return bare.replace(steps=tuple(advice.removal_steps(hosts)))
    warnings = tuple(advice.warnings(hosts, draft, request.observed))
    server = request.launch.server(_OTHER_CLIENT, observed=bool(request.observed))
    notes = tuple(advice.notes(hosts, draft, warned=bool(warnings or bare.server)))
    return bare.replace(
        warnings=warnings,
        steps=tuple(advice.steps(hosts, draft)),
        notes=(enrolment.console_note(bare.server), *notes) if bare.server else notes,
        other_clients={
            "mcpServers": {NAME: enrolment.http_entry(bare.server) if bare.server else server}
        },
    )


def _change(document: EditedDocument) -> FileChange:
    """Describe an edited document as a `FileChange`, refusing a read-only file."""
    encoded_file.refuse_read_only(document.file.path)
    rewrite, file = document.rewrite(), document.file
    return FileChange(
        path=str(file.path),
        action="create" if file.data is None else "delete" if rewrite.data is None else "edit",
        backup=str(file.backup) if rewrite.needs_backup else None,
        edits=tuple(document.edits),
    )
