"""The `sync` commands.

Each imports its implementation when it runs, so that other commands start quickly.
"""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from onrecord import InputError
from onrecord.cli.options import Exit, agree, json_option, open_owner, yes_option
from onrecord.cli.output import hint, print_fields, print_json, say, styled
from onrecord.cli.views import id_list
from onrecord.model.display import counted, minute

if TYPE_CHECKING:
    from onrecord.sync.sync_health import ExchangeHealth, PeerHealth, SyncHealth
    from onrecord.sync.sync_run import Run

_NAMES_SHOWN = 3
_KEY_SHOWN = 24
_COLOURS = {"failed": "red", "stopped": "red", "notice": "dim"}
_PAIRING = (
    "No other device is paired. On each device, run `onrecord key show > NAME.key`, and give "
    "that file to `onrecord key trust NAME.key --own-device` on the others."
)

_place = click.argument("place", metavar="[FOLDER]", required=False)


@click.group()
def sync() -> None:
    """Keep one memory on all of your devices, through any shared folder.

    \b
    On each device:
      onrecord key show > laptop.key
      onrecord key trust desktop.key --own-device
      onrecord sync add ~/Dropbox/onrecord
      onrecord sync run
    """


@sync.command("add")
@click.argument("place", metavar="FOLDER")
@click.option("--auto", is_flag=True, help="Also sync in the background when memory is used.")
@click.option("--no-encrypt", is_flag=True, help="Let whoever can read the folder read it all.")
@click.option("--rclone", metavar="BINARY", help="Reach FOLDER, as REMOTE:PATH, with this rclone.")
@click.option("--rclone-config", metavar="FILE", help="The private config that defines REMOTE.")
@json_option
def add(
    place: str,
    auto: bool,
    no_encrypt: bool,
    rclone: str | None,
    rclone_config: str | None,
    as_json: bool,
) -> None:
    """Sync through FOLDER. Add it again to change how."""
    from onrecord.sync import exchanges, sync_health

    if (rclone is None) != (rclone_config is None):
        raise click.UsageError("Give both --rclone and --rclone-config")
    owner = open_owner()
    remote = (rclone, rclone_config) if rclone is not None and rclone_config is not None else None
    place = exchanges.add(owner, place, encrypted=not no_encrypt, automatic=auto, rclone=remote)
    [exchange] = sync_health.status(owner, place).exchanges
    if as_json:
        print_json(exchange)
        return
    say("Syncing through ", styled(place, "bold"), f": {_describe_mode(exchange)}.")
    hint("Now run `onrecord sync run`, here and on the others." if exchange.peers else _PAIRING)


@sync.command("remove")
@click.argument("place", metavar="FOLDER")
@json_option
def remove(place: str, as_json: bool) -> None:
    """Stop syncing through FOLDER. Its files stay."""
    from onrecord.sync import exchanges

    place = exchanges.remove(open_owner(), place)
    if as_json:
        print_json({"place": place})
    else:
        say("No longer syncing through ", place, ". The files in it stay.")


@sync.command("run")
@_place
@json_option
def run(place: str | None, as_json: bool) -> Exit:
    """Take in your other devices' changes, and publish this one's."""
    from onrecord.sync import sync_run

    return _report(sync_run.run(open_owner(), place), as_json)


@sync.command("requeue")
@_place
@click.option(
    "--budget",
    metavar="MB",
    type=click.IntRange(1, 1024),
    help="The largest file to read, from now on.  [at first: 16]",
)
@json_option
def requeue(place: str | None, budget: int | None, as_json: bool) -> Exit:
    """Try again all that was stopped, blocked, withheld or refused."""
    from onrecord.sync import exchanges, sync_run

    owner = open_owner()
    exchanges.requeue(owner, place, budget)
    return _report(sync_run.run(owner, place), as_json)


@sync.command("recover")
@yes_option
@json_option
def recover(yes: bool, as_json: bool) -> Exit:
    """Sync a vault that was put back from a snapshot and then written on.

    What it had sent before and what it has saved since are both kept. It asks first if nothing
    shows that the vault was put back, because a stolen key looks the same.
    """
    from onrecord.sync import sync_run

    owner = open_owner()
    try:
        result = sync_run.recover(owner, agreed=yes)
    except InputError as error:
        if error.code != "needs_consent" or as_json:
            raise
        say(error.message)
        agree("Take those changes in as your own?", as_json=as_json)
        result = sync_run.recover(owner, agreed=True)
    return _report(result, as_json)


@sync.command("purge")
@_place
@json_option
def purge(place: str | None, as_json: bool) -> Exit:
    """Sync, and take forgotten text out of this device's batches."""
    from onrecord.sync import sync_run

    result = sync_run.run(open_owner(), place, purge=True)
    exit_status = _report(result, as_json)
    if not as_json:
        say(f"Purged {counted(result.purged, 'file')}.")
        hint("Each device purges its own. A cloud service's trash and history are out of reach.")
    return exit_status


@sync.command("status")
@_place
@json_option
def status(place: str | None, as_json: bool) -> Exit:
    """See what is pending, how current each device is, and what needs you."""
    from onrecord.sync import sync_health

    result = sync_health.status(open_owner(), place)
    if as_json:
        print_json(result)
    elif not result.exchanges:
        say("Sync is not set up. See `onrecord sync --help`.")
    else:
        for exchange in result.exchanges:
            _show_exchange(exchange)
            _show_problems(exchange)
        _show_conflicts(result)
    return Exit.FINE if result.ok else Exit.FOUND_SOMETHING


def _report(result: "Run", as_json: bool) -> Exit:
    """Print the result of a sync run, and return the exit status for it."""
    problems = [problem for exchange in result.exchanges for problem in exchange.problems]
    failures = [problem for problem in problems if problem.state == "failed"]
    if as_json:
        print_json(result)
    else:
        if result.recovered:
            say(f"Took back {counted(result.recovered, 'change')} that this vault had lost.")
        say(f"Received {counted(result.received, 'change')}, and sent {result.sent:,}.")
        for exchange in result.exchanges:
            _show_problems(exchange, named=len(result.exchanges) > 1)
        _show_conflicts(result)
    if failures:
        return Exit.STORE_FAILED
    return Exit.FINE if result.ok else Exit.FOUND_SOMETHING


def _show_exchange(exchange: "ExchangeHealth") -> None:
    print_fields(
        [
            ("Folder", f"{exchange.place} ({_describe_mode(exchange)})"),
            ("Last run", minute(exchange.last_run) if exchange.last_run else "never"),
            ("To send", counted(exchange.pending, "change")),
            *(("Device", f"{p.key_id[:_KEY_SHOWN]}  {_describe_peer(p)}") for p in exchange.peers),
        ]
    )


def _show_problems(exchange: "ExchangeHealth", *, named: bool = False) -> None:
    if named and (exchange.problems or exchange.forgotten_in):
        say(styled(exchange.place, "bold"))
    for (state, message), alike in groupby(exchange.problems, lambda p: (p.state, p.message)):
        names = [problem.about for problem in alike]
        more = f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
        label = styled(f"{state.capitalize()}: ", _COLOURS.get(state, "yellow"))
        say(label, ", ".join(names[:_NAMES_SHOWN]), more, "\n  ", message)
    if exchange.forgotten_in:
        batches = counted(exchange.forgotten_in, "batch")
        say(f"Forgotten text remains in {batches} of this device. Run `onrecord sync purge`.")
    if not exchange.peers:
        hint(_PAIRING)


def _show_conflicts(result: "SyncHealth") -> None:
    for ids in result.conflicts:
        label = styled("Conflict: ", "yellow")
        say(label, f"{id_list(ids)} revise one record.")
    if result.conflicts:
        hint("`onrecord review approve ID` keeps one, and moves the others to history.")


def _describe_mode(exchange: "ExchangeHealth") -> str:
    """Return a phrase that says whether an exchange is encrypted and automatic."""
    reading = "encrypted" if exchange.encrypted else "not encrypted"
    return f"{reading}, {'automatic' if exchange.automatic else 'on request'}"


def _describe_peer(peer: "PeerHealth") -> str:
    """Return a phrase that says when a device was last seen and how far behind it is."""
    seen = f"seen {minute(peer.last_seen)}" if peer.last_seen else "not seen yet"
    lag = f"{counted(peer.behind, 'change')} behind" if peer.behind else "up to date"
    return f"{'stale, ' * peer.stale}{seen}, {lag}"


COMMANDS: tuple[click.Command, ...] = (sync,)
