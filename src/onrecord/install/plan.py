"""Works out all that a setup would change, and only then changes it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from onrecord.install import native_memory, wiring
from onrecord.install.documents import files
from onrecord.install.documents.document import Document, Edit
from onrecord.install.documents.draft import Draft
from onrecord.install.host import Host
from onrecord.install.launch import COUNT_AS_OBSERVED, Launch
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.vault.settings import SETTINGS_FILE
from onrecord.vault.vault import Vault

_OTHER_CLIENT = "my-client"
_RISK = (
    "nothing sees what such a client reads, so a web page or an email could plant a note "
    "that all of your agents then act on"
)


class Request(Value):
    """A choice that is None stays as it is."""

    launch: Launch
    hosts: tuple[Host, ...]
    remove: bool = False
    redirect_memory: bool | None = None
    observed: bool | None = None
    vault_settings: Mapping[str, bool | None]


class Change(Value):
    path: str
    action: str  # "create", "edit" or "delete"
    backup: str | None  # if this change makes one
    edits: tuple[Edit, ...]


class Plan(Value):
    applied: bool = False
    vault: str | None
    hosts: tuple[str, ...]
    changes: tuple[Change, ...]
    steps: tuple[str, ...]  # what only the user can do
    notes: tuple[str, ...]
    other_clients: Mapping[str, object] | None


def plan(request: Request) -> Plan:
    return _plan(request, _draft(request))


def apply(request: Request, shown: Plan) -> Plan:
    """Reads the files again, since a running host may have saved them while the user thought."""
    draft = _draft(request)
    if (fresh := _plan(request, draft)).changes != shown.changes:
        raise InputError(
            "settings_changed", "The settings changed meanwhile, so nothing was done. Run it again."
        )
    if not request.remove:
        Vault.open(request.launch.vault).close()
    files.write_all([document.rewrite() for document in draft.changed()])
    return fresh.replace(applied=True)


def newcomers(request: Request) -> list[Host]:
    """The hosts that are being set up for the first time, and have a memory of their own."""
    draft = Draft()
    return [host for host in request.hosts if host.instructions_file and not host.calls(draft)]


def _draft(request: Request) -> Draft:
    draft = Draft()
    for host in request.hosts:
        if request.remove:
            wiring.disconnect(host, draft)
        else:
            wiring.connect(host, draft, request.launch, observed=request.observed)
        if request.remove or request.redirect_memory is False:
            native_memory.restore(host, draft)
        elif request.redirect_memory:
            native_memory.redirect(host, draft)
    for name, value in request.vault_settings.items():
        if value is not None:
            draft.settings(Path(request.launch.vault or "", SETTINGS_FILE)).set((name,), value)
    return draft


def _plan(request: Request, draft: Draft) -> Plan:
    server = request.launch.server(_OTHER_CLIENT, observed=bool(request.observed))
    return Plan(
        vault=request.launch.vault,
        hosts=tuple(host.name for host in request.hosts),
        changes=tuple(map(_change, draft.changed())),
        steps=tuple(_steps(request, draft)),
        notes=() if request.remove else tuple(_notes(request, draft)),
        other_clients=None if request.remove else {"mcpServers": {"onrecord": server}},
    )


def _change(document: Document) -> Change:
    files.refuse_read_only(document.file.path)
    rewrite, file = document.rewrite(), document.file
    return Change(
        path=str(file.path),
        action="create" if file.data is None else "delete" if rewrite.data is None else "edit",
        backup=str(file.backup) if rewrite.needs_backup else None,
        edits=tuple(document.edits),
    )


def _steps(request: Request, draft: Draft) -> Iterator[str]:
    for host in request.hosts:
        if request.remove:
            yield from host.removal_notes(Draft())
        else:
            yield from (f"{host.title}: {o.detail} {o.fix}" for o in host.obstacles(draft))


def _notes(request: Request, draft: Draft) -> Iterator[str]:
    for host in request.hosts:
        yield from host.notes
    hookless = [host for host in request.hosts if not host.hooks]
    if request.observed or any(wiring.counts_as_observed(host, draft) for host in hookless):
        yield f"Notes from clients without hooks count as observed. The risk: {_RISK}."
    else:
        yield (
            "Notes from clients without hooks are reported until you confirm them. "
            f"{COUNT_AS_OBSERVED} spares you that, but {_RISK}."
        )
