"""The `backup`, `restore` and `update` commands.

Each imports its implementation when it runs, so that other commands start quickly.
"""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from onrecord import InputError, OnrecordError
from onrecord.cli.model import index_all
from onrecord.cli.options import json_option, location, open_owner, open_vault
from onrecord.cli.output import hint, print_json, say, styled
from onrecord.files import text_files
from onrecord.files.os_failures import input_file_errors
from onrecord.files.reads import SETTINGS_BYTES, read_bounded
from onrecord.model.display import counted, minute
from onrecord.vault.handles import context_of

if TYPE_CHECKING:
    from onrecord.backup.backup_restore import Restoration
    from onrecord.backup.backup_writer import Backup

_passphrase_option = click.option(
    "--passphrase-file",
    metavar="FILE",
    help="Read the passphrase from this file's first line, rather than ask for it.",
)


@click.command()
@click.argument("place", metavar="FILE_OR_FOLDER", type=click.Path(readable=False))
@click.option("--chunks", is_flag=True, help="Write a folder of chunks, so that a rerun resumes.")
@click.option(
    "--encrypt",
    type=click.Choice(["devices", "passphrase"]),
    multiple=True,
    help="Encrypt it to your devices or to a passphrase. Given twice, either one opens it.",
)
@_passphrase_option
@json_option
def backup(
    place: str, chunks: bool, encrypt: tuple[str, ...], passphrase_file: str | None, as_json: bool
) -> None:
    """Save the whole vault while it is in use, without its private keys.

    It writes a new FILE, or a dated one in FOLDER. With --chunks, FOLDER holds one backup, which
    each run brings up to date. A backup is signed. It is encrypted if you ask for that, or if the
    last one in FOLDER was.
    """
    from onrecord.backup.backup_writer import take_backup
    from onrecord.backup.encryption import Lock

    result = take_backup(
        context_of(open_owner()),
        place,
        chunked=chunks,
        locks=list(map(Lock, encrypt)),
        passphrase=partial(_passphrase, passphrase_file, twice=True),
        adds_passphrase=passphrase_file is not None,
    )
    if as_json:
        print_json(result)
        return
    say(f"Backed up {counted(result.records, 'record')} to ", result.backup, ".")
    if result.chunks_reused:
        say(f"Reused {result.chunks_reused:,} of {counted(result.chunks, 'chunk')}.")
    _show_protection(result)


@click.command()
@click.argument("place", metavar="BACKUP", type=click.Path(readable=False))
@click.option(
    "--trust-from",
    metavar="VAULT",
    help="A vault of yours that knows what you have revoked and forgotten since.",
)
@click.option(
    "--signed-by", metavar="KEY", help="Refuse it unless this key, as `backup` named it, signed it."
)
@click.option(
    "--key",
    metavar="PATH",
    help="The vault, or the device-key.json, of a device to which the backup is encrypted.",
)
@_passphrase_option
@click.option("--check", is_flag=True, help="Only open and verify it. No vault is made.")
@json_option
def restore(
    place: str,
    trust_from: str | None,
    signed_by: str | None,
    key: str | None,
    passphrase_file: str | None,
    check: bool,
    as_json: bool,
) -> None:
    """Make a new vault from a backup: onrecord --vault NEW restore BACKUP.

    Of a folder of dated backups it takes the newest. If the old vault is still where it was, the
    keys that you have revoked and the records that you have forgotten there stay so.
    """
    from onrecord.backup import backup_restore

    passphrase = partial(_passphrase, passphrase_file, twice=False)
    keyring = backup_restore.keyring_of(passphrase, key, trust_from, location())
    if check:
        sound = backup_restore.check(place, signed_by=signed_by, keyring=keyring)
        if as_json:
            print_json(sound)
        else:
            say(sound.backup, f" opens and is whole. It is of {minute(sound.taken_at)}.")
            hint(f"It was signed by {sound.signed_by[:24]}.")
        return
    result = backup_restore.restore(
        location(), place, trust_from=trust_from, signed_by=signed_by, keyring=keyring
    )
    (print_json if as_json else _show_restoration)(result)
    try:
        index_all(open_vault())
    except OnrecordError as error:
        click.echo(f"{error.message} Then run `onrecord model fetch`.", err=True)


@click.group()
def update() -> None:
    """Fetch a release of onrecord, for you to install."""


@update.command()
@click.argument("version")
@click.option("--sha256", metavar="DIGEST", help="The digest, from a source that you trust more.")
@json_option
def stage(version: str, sha256: str | None, as_json: bool) -> None:
    """Download and check a release. It is never installed or run.

    It comes from the repository that updates.toml in the vault names. There is no default.
    """
    from onrecord.updates import staged_update

    result = staged_update.stage(context_of(open_owner()).folder, version, sha256=sha256)
    if as_json:
        print_json(result)
        return
    say(f"Staged onrecord {result.version}, with the SHA-256 {result.sha256}.")
    if not result.pinned:
        hint("That digest comes only from the repository itself.")
    say("Nothing was installed. Take a backup, and then: pip install ", shlex.quote(result.path))


def _passphrase(path: str | None, *, twice: bool) -> str | None:
    """Return the passphrase from a file or a hidden prompt, or None if nobody can be asked.

    It is never an argument, which other users and the shell's history would see.
    """
    if path is None:
        if not sys.stdin.isatty():
            return None
        return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))
    with input_file_errors(Path(path)), Path(path).expanduser().open("rb") as file:
        data = read_bounded(file, SETTINGS_BYTES, f"{path} is too large. Check the path.")
    if not (line := text_files.decode(data, path).partition("\n")[0].removesuffix("\r")).strip():
        raise InputError("passphrase_needed", f"Put the passphrase on the first line of {path}.")
    return line


def _show_protection(result: "Backup") -> None:
    """Print who signed a backup and what opens it, and warn if that would be lost with it."""
    ways = ["its passphrase"] if result.passphrase else []
    if result.devices:
        others = len(result.devices) - 1
        ways.append("this device" + (f" and {counted(others, 'other')}" if others else ""))
    state = f"encrypted to {' and to '.join(ways)}" if ways else "not encrypted"
    hint(f"It is signed by {result.signed_by[:24]}, {state}, and out of `forget`'s reach.")
    if len(result.devices) == 1 and not result.passphrase:
        warning = "Only this vault's device-key.json opens it, and may be lost with the vault."
        say(styled(warning, "yellow"), " Add --encrypt passphrase, or pair another device.")


def _show_restoration(result: "Restoration") -> None:
    taken = f"the backup of {minute(result.taken_at)}"
    say(f"Restored {counted(result.records, 'record')} from {taken} to ", result.vault, ".")
    say(f"It was signed by {result.signed_by[:24]}. This vault's key is {result.key_id[:24]}.")
    for path in result.checked_against:
        say("Checked against ", path, ".")
    if result.revoked:
        held = counted(result.quarantined, "record")
        say(f"{counted(len(result.revoked), 'key')} revoked since: {held} set aside.")
    if result.forgotten:
        say(f"Left out {counted(result.forgotten, 'record')} that you have forgotten since.")
    for caveat in result.caveats:
        say(styled(caveat.message, "yellow"))
    hint("To use it, run `onrecord setup` with this vault. For sync, it is a new device.")


COMMANDS: tuple[click.Command, ...] = (backup, restore, update)
