"""The `project` commands, which show a project's packs and join it to its earlier memory."""

import os
from collections.abc import Mapping

import click

from onrecord import InputError
from onrecord.cli.options import json_option, location, open_owner, working_folder
from onrecord.cli.output import hint, print_json, say
from onrecord.files.real_paths import real_path
from onrecord.model.display import counted
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.team.server_link import linked_folder
from onrecord.vault.handles import context_of
from onrecord.vault.workspace.project_candidates import candidates, doubt
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import (
    is_project_pack,
    pack_for,
    pack_of_missing,
    remote_place,
)


class _CurrentProject:
    """The project of the working folder. Its register is on this device even with a team server."""

    def __init__(self) -> None:
        self._records: Mapping[str, int] | None = None
        if not (folder := linked_folder(location())):
            owner = open_owner()
            folder, self._records = context_of(owner).folder, owner.summary().by_pack
        self._register = ProjectRegister(folder)
        if not (checkout := self._register.checkout(working_folder())):
            raise InputError("no_project", "This is not a git repository. Run it in the project.")
        self._checkout = checkout

    def join(self, earlier: str) -> None:
        """Join the project to the one that has this pack, folder or remote."""
        packs = [p for named in self._named(earlier) for p in self._register.joined_with(named)]
        if not any(self._records is None or pack in self._records for pack in packs):
            raise InputError(
                "not_found",
                "No project with memory has that name. `onrecord pack list` has the packs.",
            )
        self._register.join([*packs, self._checkout.own_packs[0]])

    def separate(self) -> None:
        """Undo the project's joins, and decline its candidates."""
        self._register.separate(self._checkout, self._candidates())
        self._checkout = self._register.checkout(working_folder()) or self._checkout

    def show(self, as_json: bool) -> None:
        """Print the project's packs, and those that may be its own."""
        first, *others = packs = self._register.packs_of(self._checkout)
        if as_json:
            return print_json({"packs": packs, "candidates": self._candidates()})
        say(f"This project's notes go to {self._described(first)}.")
        for pack in others:
            if self._records is None or pack in self._records:
                say(f"It is also shown {self._described(pack)}.")
        for pack in self._candidates():
            say(doubt(self._described(pack)))
            hint(f"If so, `onrecord project join {pack}`. If not, `onrecord project separate`.")
        return None

    def _candidates(self) -> list[str]:
        return candidates(self._register, self._checkout, self._records)

    def _described(self, pack: str) -> str:
        records = self._records
        return pack if records is None else f"{pack} ({counted(records.get(pack, 0), 'record')})"

    def _named(self, given: str) -> tuple[str, ...]:
        """Return the packs that a pack's name, a folder or a remote's URL stands for."""
        if given.startswith(PROJECT_PREFIX):
            return (given,) if is_project_pack(given) else ()
        path = real_path(os.path.expanduser(given))
        if os.path.isdir(path):
            return self._register.packs(path)
        git_folder = os.path.join(path, ".git")
        if was_there := [c for c in self._register.checkouts() if c.git_folder == git_folder]:
            return self._register.packs_of(was_there[0])
        is_url = ":" in os.path.splitdrive(given)[1]
        return (pack_for(remote_place(given)) if is_url else pack_of_missing(path),)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def project(context: click.Context, as_json: bool) -> None:
    """Show this project's packs, or join it to its earlier memory."""
    if context.invoked_subcommand is None:
        _CurrentProject().show(as_json)


@project.command()
@click.argument("earlier")
@json_option
def join(earlier: str, as_json: bool) -> None:
    """Make this project and an earlier one share their memory, on this device.

    EARLIER is its pack, or the folder or the remote's URL that it had.
    """
    current = _CurrentProject()
    current.join(earlier)
    current.show(as_json)


@project.command()
@json_option
def separate(as_json: bool) -> None:
    """Undo a join, or decline one. Each record stays in its pack."""
    current = _CurrentProject()
    current.separate()
    current.show(as_json)


COMMANDS: tuple[click.Command, ...] = (project,)
