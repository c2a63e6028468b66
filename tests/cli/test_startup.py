"""Commands start quickly because of what they do not import. benchmarks/startup.py times them."""

import pkgutil
from importlib import import_module

from onrecord import cli
from onrecord.cli.command_table import MODULES


def test_the_table_names_every_command():
    modules = (import_module(f"onrecord.cli.{m.name}") for m in pkgutil.iter_modules(cli.__path__))
    defined = {
        module.__name__.rpartition(".")[2]: {command.name for command in module.COMMANDS}
        for module in modules
        if hasattr(module, "COMMANDS")
    }
    assert defined == {module: set(names) for module, names in MODULES.items()}
