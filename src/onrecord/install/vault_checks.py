"""`doctor`'s checks of the vault itself."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from onrecord.files.age import load_pyrage
from onrecord.files.litter import is_litter
from onrecord.files.permissions import OTHERS
from onrecord.install.checks import DoctorCheck
from onrecord.install.delivery_check import check_delivery
from onrecord.install.launch import Launch
from onrecord.install.project_checks import check_project
from onrecord.ledger.checkpoints import Checkpoints
from onrecord.model.display import counted
from onrecord.model.errors import OnrecordError
from onrecord.store.folder import database_url
from onrecord.store.sqlite.store import LEDGER_FILE
from onrecord.team.server_link import is_linked, read_link
from onrecord.vault.context_factory import open_context
from onrecord.vault.index.model_choice import installed_model, runtime_fault
from onrecord.vault.settings import read_settings
from onrecord.vault.vault import Vault
from onrecord.vault.workspace.off_switch import OFF_VARIABLE, OffSwitch, is_session_off


def exists(folder: str) -> bool:
    """Return whether there is a vault at `folder`, without opening and so creating one.

    A vault that has lost its ledger still counts, and so does any database URL.
    """
    if database_url(folder):
        return True
    try:
        return os.path.lexists(Path(folder, LEDGER_FILE)) or bool(Checkpoints(folder).paths())
    except (OSError, OnrecordError):
        return os.path.isdir(folder)


def check_vault(launch: Launch) -> Iterator[DoctorCheck]:
    """Yield the checks of a vault folder, a database vault or a link to a team server."""
    folder = launch.location
    if is_linked(folder):
        yield from (
            _permissions(folder),
            _settings(folder),
            _link(folder),
            *_choices(folder, launch),
        )
        return
    if database_url(folder):
        yield from _check_database(folder, launch)
        return
    if exists(folder):
        # Check permissions first, since opening the vault tightens some of them.
        yield _permissions(folder)
        yield _settings(folder)
        yield _ledger(folder, launch)
        yield from check_delivery(launch)
        yield from _choices(folder, launch)
    else:
        fix = f"Run `{launch.typed('setup')}`, or name your vault with --vault."
        yield DoctorCheck.failed("ledger", f"There is no vault in {folder}.", fix)
    yield _model(folder, launch)
    yield from _encryption()


def _check_database(url: str, launch: Launch) -> Iterator[DoctorCheck]:
    try:
        context = open_context(url, create=False)
    except OnrecordError as error:
        yield DoctorCheck.of_error("ledger", error)
        return
    context.store.close()
    own = context.folder
    yield from (_permissions(own), _settings(own), _ledger(url, launch), _model(own, launch))
    yield from _encryption()
    yield from check_delivery(launch)
    yield from _choices(own, launch)


def _choices(folder: str, launch: Launch) -> Iterator[DoctorCheck]:
    """Yield checks on whether capture is on, where onrecord is off, and the current project.

    Invalid settings are ignored here, since `_settings` reports them.
    """
    with suppress(OnrecordError):
        if read_settings(folder).capture:
            yield DoctorCheck.passed("capture", "Your rules and the outcome of each turn are kept.")
        else:
            is_shared = database_url(launch.vault)
            how = ("settings", "capture", "on") if is_shared else ("setup", "--capture")
            detail = (
                "Learning from sessions is off, so only what an agent saves on purpose is kept."
            )
            yield DoctorCheck.noted("capture", detail, f"Run `{launch.typed(*how)}`.")
    if is_session_off():
        yield DoctorCheck.noted(
            "switch", "onrecord is off in this shell.", f"Unset {OFF_VARIABLE}."
        )
    for place in OffSwitch(folder).places():
        fix = f"Run `{launch.typed('on', place)}`."
        yield DoctorCheck.noted("switch", f"onrecord is off in {place}.", fix)
    yield from check_project(folder, launch)


def _link(folder: str) -> DoctorCheck:
    """Check that the link to the team server can be read.

    The server and the tokens are tested later, by each host's round trips.
    """
    try:
        return DoctorCheck.passed("link", f"The memory is on {read_link(folder).url}.")
    except OnrecordError as error:
        return DoctorCheck.of_error("link", error)


def _model(folder: str, launch: Launch) -> DoctorCheck:
    if model := installed_model(folder):
        return DoctorCheck.passed("model", f"Recall goes by words and by meaning, with {model}.")
    if fault := runtime_fault():
        return DoctorCheck.noted("model", fault, "Until then, recall goes by words alone.")
    fix = f"Run `{launch.typed('model', 'fetch')}` to find records by meaning too."
    return DoctorCheck.noted("model", "Search goes by words alone, without its model.", fix)


def _encryption() -> Iterator[DoctorCheck]:
    """Yield a note if this installation cannot encrypt."""
    try:
        load_pyrage()
    except OnrecordError as error:
        yield DoctorCheck.noted("encryption", error.message, "Everything else works without it.")


def _permissions(folder: str) -> DoctorCheck:
    if sys.platform == "win32":
        return DoctorCheck.noted(
            "permissions", "Not checked on Windows.", f"Keep {folder} private."
        )
    inside = (path for path in Path(folder).rglob("*") if not is_litter(path.name))
    if not any(map(_is_open, (Path(folder), *inside))):
        return DoctorCheck.passed("permissions", f"Only you can read {folder}.")
    fix = f"Run `chmod -R go= {shlex.quote(folder)}`."
    return DoctorCheck.failed(
        "permissions", f"{folder}, or a file in it, was open to other users.", fix
    )


def _is_open(path: Path) -> bool:
    """Return whether a path grants any permission to other users."""
    try:
        return bool(path.stat().st_mode & OTHERS)
    except OSError:
        return False


def _settings(folder: str) -> DoctorCheck:
    try:
        read_settings(folder)
    except OnrecordError as error:
        return DoctorCheck.of_error("settings", error)
    return DoctorCheck.passed("settings", "The vault's settings are valid.")


def _ledger(folder: str, launch: Launch) -> DoctorCheck:
    try:
        with Vault.open(folder) as vault:
            result = vault.verify()
    except OnrecordError as error:
        return DoctorCheck.of_error("ledger", error)
    fix = f"Run `{launch.typed('verify')}` for the details."
    if not result.ok:
        return DoctorCheck.failed("ledger", result.problems[0].message, fix)
    if not result.complete:
        return DoctorCheck.noted("ledger", "It is intact, but some changes are not signed.", fix)
    return DoctorCheck.passed(
        "ledger", f"Nothing was tampered with in {counted(result.records, 'record')}."
    )
