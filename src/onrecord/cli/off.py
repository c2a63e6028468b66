"""Commands that switch onrecord off and on for a project."""

import click

from onrecord import InputError
from onrecord.cli.options import json_option, location, open_vault
from onrecord.cli.output import from_home, hint, print_json, say
from onrecord.team.server_link import linked_folder
from onrecord.vault.handles import context_of
from onrecord.vault.workspace.off_switch import OffSwitch


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
@json_option
def off(folder: str, as_json: bool) -> None:
    """Keep a project out of memory, and memory out of it.

    It holds on this device, for the repository that FOLDER is in or else for all below FOLDER. For
    one session, start the agent with ONRECORD_OFF=1.
    """
    place = current_off_switch().turn_off(folder)
    if as_json:
        print_json({"folder": place, "off": True})
    else:
        say(f"onrecord is off in {from_home(place)}. Nothing is stored or shown there.")
        hint("`onrecord on` undoes this. `onrecord forget --pack project` erases what it has.")


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False))
@json_option
def on(folder: str, as_json: bool) -> None:
    """Switch a project back on."""
    switch = current_off_switch()
    place = switch.turn_on(folder)
    if above := switch.off_at([place]):
        raise InputError("still_off", f"All of {above} is off. Switch that folder on.")
    if as_json:
        print_json({"folder": place, "off": False})
    else:
        say(f"onrecord is on in {from_home(place)}.")


def current_off_switch() -> OffSwitch:
    """Return the switch of the vault in use, which is on this device even with a team server."""
    return OffSwitch(linked_folder(location()) or context_of(open_vault()).folder)


COMMANDS: tuple[click.Command, ...] = (off, on)
