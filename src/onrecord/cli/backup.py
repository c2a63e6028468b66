"""The `backup`, `restore` and `update` commands.

Each imports its implementation when it runs, so that other commands start quickly.
"""

import shlex
from typing import TYPE_CHECKING

import click

from onrecord import OnrecordError
from onrecord.cli.model import index_all
from onrecord.cli.options import json_option, location, open_owner, open_vault
from onrecord.cli.output import hint, print_json, say, styled
from onrecord.model.display import counted, minute
from onrecord.vault.handles import context_of

if TYPE_CHECKING:
    from onrecord.backup.backup_restore import Restoration


@click.command()
@click.argument("place", metavar="FILE_OR_FOLDER", type=click.Path(readable=False))
@click.option("--chunks", is_flag=True, help="Write a folder of chunks, so that a rerun resumes.")
@json_option
def backup(place: str, chunks: bool, as_json: bool) -> None:
    """Save the whole vault while it is in use, without its private keys.

    It writes a new FILE, or a dated one in FOLDER. With --chunks, FOLDER holds one backup, which
    each run brings up to date. A backup is signed, but not encrypted.
    """
    from onrecord.backup.backup_writer import take_backup

    result = take_backup(context_of(open_owner()), place, chunked=chunks)
    if as_json:
        print_json(result)
        return
    say(f"Backed up {counted(result.records, 'record')} to ", result.backup, ".")
    if result.chunks_reused:
        say(f"Reused {result.chunks_reused:,} of {counted(result.chunks, 'chunk')}.")
    hint(f"It is signed by {result.signed_by[:24]}, not encrypted, and out of `forget`'s reach.")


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
@json_option
def restore(place: str, trust_from: str | None, signed_by: str | None, as_json: bool) -> None:
    """Make a new vault from a backup: onrecord --vault NEW restore BACKUP.

    Of a folder of dated backups it takes the newest. If the old vault is still where it was, the
    keys that you have revoked and the records that you have forgotten there stay so.
    """
    from onrecord.backup import backup_restore

    result = backup_restore.restore(location(), place, trust_from=trust_from, signed_by=signed_by)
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
        hint("Only the repository vouches for that digest.")
    say("Nothing was installed. Take a backup, and then: pip install ", shlex.quote(result.path))


def _show_restoration(result: "Restoration") -> None:
    taken = f"the backup of {minute(result.taken_at)}"
    say(f"Restored {counted(result.records, 'record')} from {taken} to ", result.vault, ".")
    say(f"It was signed by {result.signed_by[:24]}. This vault's key is {result.key_id[:24]}.")
    for path in result.checked_against:
        say("Checked against ", path, ".")
    if result.revoked:
        held = counted(result.quarantined, "record")
        say(f"{counted(len(result.revoked), 'key')} revoked since: quarantined {held}.")
    if result.forgotten:
        say(f"Left out {counted(result.forgotten, 'record')} that you have forgotten since.")
    for caveat in result.caveats:
        say(styled(caveat.message, "yellow"))
    hint("To use it, run `onrecord setup` with this vault. For sync, it is a new device.")


COMMANDS: tuple[click.Command, ...] = (backup, restore, update)
