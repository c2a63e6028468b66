"""Finds each command in its module, which is imported only when the command is needed."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from onrecord.language.lexicon import cached_on_disk

# The modules of this package, and the names of the commands in each one's `COMMANDS`.
MODULES = {
    "agent_commands": ("mcp", "hook"),
    "backup": ("backup", "restore", "update"),
    "bench": ("bench",),
    "completion": ("completion",),
    "console": ("console",),
    "consolidate": ("consolidate",),
    "demo": ("demo",),
    "export": ("export", "protocol", "key"),
    "forget": ("forget",),
    "import_command": ("import",),
    "model": ("model",),
    "move": ("move",),
    "off": ("off", "on"),
    "pack": ("pack",),
    "pin": ("pin", "unpin", "lineage"),
    "project": ("project",),
    "promote": ("promote", "ask"),
    "recall": ("recall", "list", "show"),
    "receipt": ("receipt",),
    "review": ("review", "confirm"),
    "serve": ("serve", "token"),
    "settings": ("settings",),
    "setup": ("setup", "doctor"),
    "simulate": ("simulate",),
    "state": ("state",),
    "status": ("status",),
    "sync": ("sync",),
    "tell": ("tell", "revise"),
    "verify": ("audit", "verify"),
}
_MODULE_OF = {name: module for module, names in MODULES.items() for name in names}


class CommandTable(Mapping[str, click.Command]):
    """The top-level commands by name. Looking one up imports its module."""

    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"onrecord.cli.{_MODULE_OF[name]}")
        commands: tuple[click.Command, ...] = module.COMMANDS
        return next(command for command in commands if command.name == name)

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULE_OF)

    def __len__(self) -> int:
        return len(_MODULE_OF)


def summaries() -> dict[str, str]:
    """Return each command's line of help, which is cached until a command's module changes."""

    def read_all() -> dict[str, str]:
        return {name: each.get_short_help_str(limit=200) for name, each in CommandTable().items()}

    sources = "".join(map(_source, MODULES))
    return dict(cached_on_disk("cli/summaries", f"{MODULES}{sources}", read_all))


def _source(module: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"{module}.py"), encoding="utf-8") as file:
        return file.read()
