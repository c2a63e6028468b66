"""`doctor`'s checks of one host: its settings, their permissions, its hook and its server."""

import os
import shlex
import shutil
import stat
from collections.abc import Iterator

from onrecord.files.permissions import ON_WINDOWS
from onrecord.install import host_entries, round_trip, vault_checks
from onrecord.install.checks import DoctorCheck
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.launch import ConfiguredCommand, Launch, server_call
from onrecord.model.errors import InputError
from onrecord.team.server_link import is_linked


def check_host(host: HostInstaller, launch: Launch, *, expected: bool) -> Iterator[DoctorCheck]:
    """Yield the checks of one host.

    A host that was never set up fails if it is `expected` to be, and otherwise gets a note.
    """
    draft = PendingFiles()
    try:
        if not host.calls(draft) and host.server_entry(draft) is None:
            report = DoctorCheck.failed if expected else DoctorCheck.noted
            yield report("settings", "It is not set up.", _setup_advice(host, launch))
            return
        yield _entries(host, draft, launch)
        yield from host.obstacles(draft)
        yield from _permissions(host)
        yield from _round_trips(host, draft, launch)
    except InputError as error:
        yield DoctorCheck.of_error("settings", error)


def _entries(host: HostInstaller, draft: PendingFiles, launch: Launch) -> DoctorCheck:
    """Check that the host's entries are the ones that `setup` would write for `launch`."""
    fix = _setup_advice(host, launch)
    for other in (call.launch for call in host.calls(draft)):
        if other.vault and (other.vault, other.principal) != (launch.vault, launch.principal):
            whose = f" as {other.principal}" if other.principal else ""
            fix = f"{fix} Or check that memory instead, with `{other.typed('doctor')}`."
            return DoctorCheck.failed("settings", f"It uses {other.vault}{whose}.", fix)
        if other.program[0] != launch.program[0]:
            detail = f"It starts {other.program[0]}, and this is {launch.program[0]}."
            return DoctorCheck.failed("settings", detail, fix)
    if differences := _differences(host, launch):
        return DoctorCheck.failed("settings", f"Missing or changed: {differences}.", fix)
    what = "The server and the hooks are" if host.hooks else "The server is"
    return DoctorCheck.passed("settings", f"{what} in place.")


def _differences(host: HostInstaller, launch: Launch) -> str:
    """Return the settings that `setup` would change, as text, or "" if there are none."""
    wanted = PendingFiles()
    host_entries.connect(host, wanted, launch)
    return "; ".join(
        f"{', '.join(dict.fromkeys(edit.setting for edit in file.edits))} in {file.file.path}"
        for file in wanted.changed()
    )


def _permissions(host: HostInstaller) -> Iterator[DoctorCheck]:
    """Yield a failed check for each settings file that any user can write to."""
    for path in dict.fromkeys((host.server_file, host.hooks_file)):
        if not ON_WINDOWS and path.exists() and path.stat().st_mode & stat.S_IWOTH:
            detail = f"Any user can change the commands in {path}."
            yield DoctorCheck.failed(
                "permissions", detail, f"Run `chmod o-w {shlex.quote(str(path))}`."
            )


def _round_trips(host: HostInstaller, draft: PendingFiles, launch: Launch) -> Iterator[DoctorCheck]:
    """Run the host's configured start hook and MCP server, and yield a check for each."""
    if host.hooks and (call := host.start_hook(draft)) and _may_run(call, launch):
        fault = _program_fault(call) or round_trip.hook_fault(call, host.hooks)
        yield _outcome("hook", "The start hook gave memory.", fault, host, launch)
    if (call := server_call(host.server_entry(draft))) and _may_run(call, launch):
        fault = _program_fault(call) or round_trip.server_fault(call)
        yield _outcome("server", "The server answered a recall.", fault, host, launch)


def _may_run(call: ConfiguredCommand, launch: Launch) -> bool:
    """Return whether a command uses the vault being checked, and that vault or link exists.

    Any other command could create a vault, or open one that the user did not name.
    """
    folder = launch.location
    return call.launch.vault == launch.vault and (is_linked(folder) or vault_checks.exists(folder))


def _program_fault(call: ConfiguredCommand) -> str | None:
    """Return why a command's program cannot be run, or None if it can."""
    program = call.words[0]
    if not os.path.isabs(program):
        return f"{program} is not an absolute path, so it was not run."
    return None if shutil.which(program) else f"{program} is missing, or cannot be run."


def _outcome(
    link: str, success: str, fault: str | None, host: HostInstaller, launch: Launch
) -> DoctorCheck:
    """Return a passed check if `fault` is None, or else a failed one with its fix."""
    if fault is None:
        return DoctorCheck.passed(link, success)
    if is_linked(launch.location):
        renew = launch.typed("setup", "--server", "URL")
        return DoctorCheck.failed(
            link, fault, f"Check that the server is up. For new tokens: `{renew}`."
        )
    advice = _setup_advice(host, launch)
    fix = f"Mend any fault in the vault. {advice} Failing that, reinstall onrecord."
    return DoctorCheck.failed(link, fault, fix)


def _setup_advice(host: HostInstaller, launch: Launch) -> str:
    """Return the advice to run `setup` for this host."""
    return f"Run `{launch.typed('setup', '--host', host.name)}`."
