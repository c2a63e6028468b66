"""The `export`, `protocol` and `key` commands.

Each imports its implementation when it runs, so that other commands start quickly.
"""

import os
import sys

import click

from onrecord.cli.options import json_option, open_owner, open_vault, principal, working_folder
from onrecord.cli.output import hint, print_json, print_table, say, styled
from onrecord.model.display import counted


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option(
    "--signed", is_flag=True, help="Sign each record, so that others can check who wrote it."
)
@click.option("--pack", help="Only this pack.")
@json_option
def export(file: str, signed: bool, pack: str | None, as_json: bool) -> None:
    """Write your memory to a new file, for another tool or machine.

    It is a bundle of the Universal Agent Memory Protocol, with the records in use and their
    earlier versions. It is not encrypted.
    """
    from onrecord.uamp.bundle_export import export_bundle

    path = os.path.abspath(os.path.expanduser(file))
    result = export_bundle(open_owner(), path, signed=signed, pack=pack)
    if as_json:
        print_json(result)
        return
    say(f"Exported {counted(result.records, 'record')} to ", result.bundle, ".")
    if result.held:
        say(
            f"Left out {counted(result.held, 'waiting or rejected record')}. See `onrecord review`."
        )
    if result.retired:
        say(f"Left out {counted(result.retired, 'outdated record')} with no current version here.")
    if result.damaged:
        damaged = f"Left out {counted(result.damaged, 'damaged record')}."
        say(styled(damaged, "red"), " Run `onrecord verify`.")
    if result.rewritten:
        say(f"{result.rewritten:,} pointed at what is left out or forgotten, and got a new id.")
    if signed:
        hint("The other side needs your public key, which `onrecord key show` prints.")
        for key_id in result.other_signers:
            say(f"It also needs the key that signed some of these: onrecord key show {key_id[:24]}")
    else:
        hint("It is unsigned. To keep its trust on another of your devices, use --signed.")


@click.command()
@click.option("--agent", default="uamp", show_default=True, help="The name in records and audit.")
def protocol(agent: str) -> None:
    """Speak the Universal Agent Memory Protocol, as NDJSON on stdio."""
    from onrecord.uamp.protocol_server import serve

    serve(
        lambda: open_vault().session(principal(), agent=agent, workspace=working_folder()),
        sys.stdin.buffer,
        sys.stdout.buffer,
        lambda error: click.echo(f"onrecord: {error.code}: {error.message}", err=True),
    )


@click.group()
def key() -> None:
    """Show this vault's public key, and choose whose signatures to trust."""


@key.command("show")
@click.argument("key_id", metavar="[KEY]", required=False)
@json_option
def show_key(key_id: str | None, as_json: bool) -> None:
    """Print this vault's public key, or a trusted KEY, in the form that `key trust` takes."""
    from onrecord.uamp import key_documents

    owner = open_owner()
    print_json(
        key_documents.own_document(owner)
        if key_id is None
        else key_documents.document(owner, key_id)
    )


@key.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys that you have trusted or revoked."""
    from onrecord.uamp import key_documents

    keys = key_documents.enrolled(open_owner())
    if as_json:
        print_json(keys)
    elif keys:
        states = [
            ("revoked" if k.revoked else "own device" if k.own_device else "trusted", k.key_id)
            for k in keys
        ]
        print_table(("Trust", "Key"), states)
    else:
        say("You have trusted no keys. Add one with `onrecord key trust FILE`.")


@key.command("trust")
@click.argument("file", type=click.Path(readable=False))
@click.option("--own-device", is_flag=True, help="It is your own, so its records keep their trust.")
@json_option
def trust_key(file: str, own_device: bool, as_json: bool) -> None:
    """Accept shares that are signed with the public key in FILE."""
    from onrecord.uamp import key_documents

    trusted = key_documents.trust(open_owner(), os.path.expanduser(file), own_device=own_device)
    if as_json:
        print_json(trusted)
        return
    say("Trusted ", styled(trusted.key_id, "bold"), ".")
    say("Its records keep their trust." if own_device else "Its records are at most `reported`.")


@key.command("revoke")
@click.argument("key_id", metavar="KEY")
@json_option
def revoke_key(key_id: str, as_json: bool) -> None:
    """Stop trusting a key, at once and for good.

    KEY is its id or the start of that, or its public key file. What it signed is set aside, and
    so is what agents derived from that.
    """
    from onrecord.uamp import key_documents

    revoked = key_documents.revoke(open_owner(), key_id)
    if as_json:
        print_json(revoked)
        return
    say("Revoked ", styled(revoked.key_id, "bold"), ".")
    if revoked.withdrawn:
        say(f"Quarantined {counted(revoked.withdrawn, 'record')}. See `onrecord review`.")


COMMANDS: tuple[click.Command, ...] = (export, protocol, key)
