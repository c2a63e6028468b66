"""Finds out how an installation stands, and the one thing to do next, without creating a vault."""

from contextlib import suppress

from onrecord.admin.settings_file import chosen_settings
from onrecord.admin.weekly_activity import WeeklyActivity, weekly_activity
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.hosts import HOSTS, choose
from onrecord.install.launch import Launch
from onrecord.install.plugins import installed_plugin
from onrecord.model.display import counted
from onrecord.model.errors import InputError, OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.model.results import Summary
from onrecord.model.value import Value
from onrecord.store import folder as folders
from onrecord.sync.overview import SyncOverview, overview
from onrecord.team.server_link import linked_folder, read_link
from onrecord.vault.context_factory import open_context
from onrecord.vault.vault import Vault
from onrecord.vault.workspace.off_switch import OffSwitch


class Installation(Value):
    """The state of one vault and of the agents that use it."""

    launch: Launch
    agents: tuple[str, ...] = ()  # the titles of those that are set up for this vault
    has_host: bool = False  # whether any host that `setup` knows is installed
    obstacles: tuple[str, ...] = ()  # what keeps those from using it, each with its fix
    other_vault: Launch | None = None  # one that agents are set up for instead
    server: str | None = None
    summary: Summary | None = None  # None without a vault of its own, or if it cannot be read
    week: WeeklyActivity | None = None
    sync: SyncOverview | None = None
    fault: str | None = None
    off_at: str | None = None  # the place that is switched off, if the working folder is in one
    is_capture_chosen: bool = False


class NextStep(Value):
    """A command to run, and what it is for."""

    command: str
    purpose: str


def inspect(location: str | None, principal: str, folder: str | None) -> Installation:
    """Return how the vault at `location` stands, as seen from the working folder.

    Raises:
        InputError: The location is not a usable path or URL.
    """
    vault = str(folders.database_url(location) or folders.resolve(location))
    whose = None if principal == DEFAULT_PRINCIPAL else principal
    found = _with_agents(Launch(program=(), vault=vault, principal=whose))
    try:
        if linked := linked_folder(location):
            off_at = OffSwitch(linked).off_at([folder])
            return found.replace(server=read_link(linked).url, off_at=off_at)
        context = open_context(location, create=False, may_sync=False)
        with Vault(context) as opened:
            owner = opened.owner(principal)
            found = found.replace(
                summary=owner.summary(),
                week=weekly_activity(owner),
                sync=overview(owner),
                off_at=OffSwitch(context.folder).off_at([folder]),
            )
            return found.replace(is_capture_chosen="capture" in chosen_settings(opened))
    except OnrecordError as error:
        return found if error.code == "no_vault" else found.replace(fault=error.message)


def next_step(found: Installation) -> NextStep | None:
    """Return the most pressing thing to do, or None if all is well.

    Faults come first, then what waits for the owner, then what was never set up.
    """

    def step(purpose: str, *verb: str) -> NextStep:
        return NextStep(command=found.launch.typed(*verb), purpose=purpose)

    summary = found.summary
    if found.fault:
        return step("checks everything, and says how to mend it", "doctor")
    if found.sync and found.sync.faults:
        return step("says why your devices do not sync", "sync", "status")
    if summary and summary.pending:
        return step(f"lets you decide on {counted(summary.pending, 'record')}", "review")
    if not found.agents and found.other_vault:
        return NextStep(
            command=found.other_vault.typed(), purpose="shows the memory that your agents use"
        )
    # Once there is a vault, `setup` has nothing left to do on a machine without a host.
    if not (summary or found.server) or (found.has_host and not found.agents):
        return step("connects your agents to this memory, and asks before any change", "setup")
    if found.obstacles:
        return step("checks that your agents reach this memory, once that is mended", "doctor")
    if summary and not summary.model:
        return step("downloads a model, so that search also goes by meaning", "model", "fetch")
    if summary and not found.is_capture_chosen:
        purpose = "lets memory learn from your sessions by itself"
        return step(purpose, "settings", "capture", "on")
    return None


def _with_agents(launch: Launch) -> Installation:
    """Return an `Installation` with only what the hosts' settings say."""
    agents: list[str] = []
    obstacles: list[str] = []
    others: list[Launch] = []
    wanted, files = (launch.vault, launch.principal), PendingFiles()
    for host in HOSTS.values():
        # `doctor` reports settings that cannot be read.
        with suppress(InputError, OSError):
            calls = host.calls(files)
            launches = [call.launch for call in calls]
            if not launches and installed_plugin(host):
                launches = [Launch(program=(), vault=None)]
            used = [each.replace(vault=each.vault or folders.resolve(None)) for each in launches]
            if any((each.vault, each.principal) == wanted for each in used):
                agents.append(host.title)
                failed = (c for c in host.obstacles(files) if calls and c.status == "failed")
                obstacles += [f"{host.title}: {check.detail} {check.fix}" for check in failed]
            else:
                others += used
    return Installation(
        launch=launch,
        agents=tuple(agents),
        has_host=bool(choose(())),
        obstacles=tuple(obstacles),
        other_vault=next(iter(others), None),
    )
