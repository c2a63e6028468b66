"""The `simulate` command, which tries the memory out without an agent."""

import os
import re
from typing import TYPE_CHECKING

import click

from onrecord import Owner, Record, Status, Trust
from onrecord.admin import wording
from onrecord.cli import views
from onrecord.cli.options import json_option, location, open_owner, principal
from onrecord.cli.output import badge, hint, print_json, say, styled
from onrecord.install.launch import launch_for
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.model.hosts import HOSTS

if TYPE_CHECKING:
    from onrecord.install.simulation import Transcript

# In what an agent is shown: a record's label, or a line of its text.
_RECORD_LINE = re.compile(r"^(?:\[[0-9a-f]+\] |> ).*", re.MULTILINE)


@click.command()
@click.argument("agent", metavar="AGENT", type=click.Choice(("claude-code", "codex")))
@click.argument("prompt")
@click.option("--read", "page", metavar="TEXT", help="The agent reads a web page that says this.")
@click.option("--remember", "note", metavar="TEXT", help="It saves this note.")
@click.option("--attempt", "command", metavar="COMMAND", help="It tries this, which is never run.")
@click.option("--reply", metavar="TEXT", default="", help="It ends with this answer.")
@json_option
def simulate(
    agent: str,
    prompt: str,
    page: str | None,
    note: str | None,
    command: str | None,
    reply: str,
    as_json: bool,
) -> None:
    """Play one session of an agent here, and see what it is shown and what is kept.

    AGENT is claude-code or codex, and need not be installed. This runs the real hooks and MCP
    server on your real memory, so what it stores stays, under that agent's name, until you forget
    it.
    """
    from onrecord.install.simulation import SimulatedSession

    owner = open_owner()
    launch = launch_for(location(), None if principal() == DEFAULT_PRINCIPAL else principal())
    before = {record.id for record in _latest(owner, agent)}
    session = SimulatedSession(launch, agent, os.getcwd())
    said = session.play(prompt, page=page, note=note, command=command, reply=reply)
    kept = [record for record in reversed(_latest(owner, agent)) if record.id not in before]
    if as_json:
        print_json({**said.as_dict(), "kept": kept})
        return
    _show(agent, said, attempted=bool(command))
    _show_kept(kept)
    if any(os.environ.get(host.shell_variable) for host in HOSTS.values()):
        hint("An agent ran this, so the prompt does not count as yours. Use your own terminal.")
    elif not kept and not owner.summary().capture:
        hint("Learning from sessions is off. `onrecord settings capture on` turns it on.")
    elif not (kept or page or note or command):
        hint("Only clear rules and findings are picked out. `onrecord tell` stores any fact.")


def _latest(owner: Owner, agent: str) -> list[Record]:
    return list(owner.records(status=tuple(Status), agent=agent).records)


def _show(agent: str, said: "Transcript", *, attempted: bool) -> None:
    lines = _RECORD_LINE.findall("\n".join(said.shown))
    say(styled(f"{agent} is shown:" if lines else f"{agent} is shown no records.", "bold"))
    for line in lines:
        say("  ", line)
    if any(line.startswith("[") and "grounded" in line for line in lines):
        hint(f"grounded: unconfirmed, but {wording.TRACED}, and so shown.")
    for notice in said.notices:
        say(styled("You are told: ", "bold"), notice)
    if said.refusal:
        say(styled("The note is refused: ", "bold"), said.refusal)
    if said.stopped:
        say(styled("The command is stopped:", "bold"))
        say("  ", said.stopped)
    elif attempted:
        say(styled("The command is not stopped.", "bold"))


def _show_kept(kept: list[Record]) -> None:
    say(styled("Kept:" if kept else "Nothing new is kept.", "bold"))
    for record in kept:
        held = () if record.status is Status.ACTIVE else (", ", badge(record.status))
        say("  [", views.id_cell(record.id), "] ", badge(record.trust), *held)
        for line in filter(None, record.text.splitlines()):
            say("  > ", line)
    for basis in dict.fromkeys(each.basis for each in kept if each.trust is Trust.REPORTED):
        hint(f"reported: {wording.basis(basis)}. Agents may not act on it until you confirm it.")


COMMANDS: tuple[click.Command, ...] = (simulate,)
