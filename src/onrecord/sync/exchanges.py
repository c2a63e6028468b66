"""Manages the owner's list of places to sync through, which no shared file can change."""

import os
import shutil
from contextlib import suppress

from onrecord.files.age import load_pyrage
from onrecord.files.os_failures import file_errors
from onrecord.files.permissions import ensure_private_file
from onrecord.model.errors import InputError
from onrecord.sync.exchange_folder import refuse_overlap
from onrecord.sync.exchange_journal import Journal, Journals, blank
from onrecord.vault.auto_sync import failing_runs, flag_path, wanted_run
from onrecord.vault.context import Context
from onrecord.vault.handles import context_of
from onrecord.vault.owner import Owner


def add(
    owner: Owner,
    place: str,
    *,
    encrypted: bool = True,
    automatic: bool = False,
    rclone: tuple[str, str] | None = None,
) -> str:
    """Add a folder or remote to sync through, and return its normalized name.

    Adding a place again changes its settings.

    Args:
        rclone: For a remote, the paths of the rclone binary and of its configuration file.
    """
    load_pyrage()  # even a plain exchange encrypts its tombstones
    context = context_of(owner)
    if automatic and context.shared:
        raise InputError("usage", "A shared database has no automatic sync. Schedule `sync run`.")
    journals = Journals(context, owner.principal)
    settings = _rclone_settings(place, *rclone) if rclone else {}
    place = place if rclone else _prepare_folder(context, place)
    with journals.alone():
        journal = journals.at(place) or blank(place, context.key.replica)
        journal.update({"encrypted": encrypted, "automatic": automatic, "rclone": settings})
        refuse_shared_private_files(
            context, [j for j in journals.all() if j["place"] != place] + [journal]
        )
        journals.save(journal)
        _update_auto_sync_flag(context, owner.principal, journals)
    return place


def remove(owner: Owner, place: str) -> str:
    """Stop syncing through a place, and return its name. The shared files are not deleted."""
    context = context_of(owner)
    journals = Journals(context, owner.principal)
    with journals.alone():
        [journal] = chosen(journals, place)
        with file_errors(journals.folder):
            if os.path.isdir(mirror := journals.mirror(journal["place"])):
                shutil.rmtree(mirror)
        journals.delete(journal)
        _update_auto_sync_flag(context, owner.principal, journals)
    return journal["place"]


def is_set_up(owner: Owner) -> bool:
    """Return whether the owner has any place to sync through."""
    return Journals(context_of(owner), owner.principal).exist()


def requeue(owner: Owner, place: str | None = None, budget_mb: int | None = None) -> None:
    """Make the next run reconsider all that was stopped, blocked, withheld or refused.

    Args:
        budget_mb: A new limit on the size of a file that a run reads.
    """
    journals = Journals(context_of(owner), owner.principal)
    with journals.alone():
        for journal in chosen(journals, place):
            journal.update({"forks": {}, "receipts": {}, "problems": [], "failure": []})
            journal.update({"outlived": [], "tombstones": {}})
            journal["budget_mb"] = budget_mb or journal["budget_mb"]
            for batch in journal["published"].values():
                batch["uploaded"] = False
                if batch["withheld"]:
                    batch["audience"] = ""
            journals.save(journal)


def chosen(journals: Journals, place: str | None) -> list[Journal]:
    """Return the journal for `place`, or all if it is None. Raise `InputError` if none exists."""
    if place is None:
        if found := journals.all():
            return found
        raise InputError("no_exchange", "Sync is not set up. Run `onrecord sync add FOLDER`.")
    if journal := journals.at(place) or journals.at(_absolute(place)):
        return [journal]
    raise InputError("not_found", "Nothing syncs through that place. See `onrecord sync status`.")


def refuse_shared_private_files(context: Context, journals: list[Journal]) -> None:
    """Raise `InputError` if a shared folder overlaps the vault or any of rclone's files.

    Every run checks this too, since a folder can be moved or replaced by a link.
    """
    for folder in (journal["place"] for journal in journals if not journal["rclone"]):
        refuse_overlap(folder, context.folder, "The vault")
        for setting in (value for journal in journals for value in journal["rclone"].values()):
            if os.path.isabs(setting):
                refuse_overlap(folder, setting, setting)


def _prepare_folder(context: Context, given: str) -> str:
    """Validate the shared folder, create it if its parent exists, and return its real path."""
    path = _absolute(given)
    if ":" in os.path.splitdrive(given)[1].partition("/")[0] and not os.path.isdir(path):
        raise InputError("usage", "For a remote, also give --rclone and --rclone-config.")
    refuse_overlap(path, context.folder, "The vault")
    # Creating the parents would put the folder on this disk when its drive is not mounted.
    if not os.path.lexists(parent := os.path.dirname(path)):
        raise InputError("not_a_folder", f"{parent} is not there. Connect it, or check the path.")
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        message = f"{path} cannot be made ({error.strerror}). Give another folder."
        raise InputError("not_a_folder", message) from None
    return path


def _absolute(given: str) -> str:
    if not given.strip() or "\0" in given:
        raise InputError("invalid_location", "Give the path of a folder.")
    return os.path.realpath(os.path.expanduser(given))


def _rclone_settings(remote: str, binary: str, config: str) -> dict[str, str]:
    from onrecord.sync.rclone import configure

    return configure(remote, binary, config)


def _update_auto_sync_flag(context: Context, principal: str, journals: Journals) -> None:
    """Keep the flag file for automatic sync present only while some exchange asks for it."""
    mark = flag_path(context.folder)
    failing_runs(context.folder, principal).clear()
    if any(journal["automatic"] for journal in journals.all()):
        ensure_private_file(mark)
        # An old modification time means that no worker is waiting.
        with file_errors(mark):
            os.utime(mark, (0, 0))
        return
    others = (Journals(context, name) for name in context.store.principals())
    if not any(journal["automatic"] for each in others for journal in each.all()):
        with file_errors(mark), suppress(FileNotFoundError):
            os.unlink(mark)
        wanted_run(context.folder).clear()
