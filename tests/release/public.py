"""Finds what is public: the exported classes with their members, and the commands."""

import inspect
from enum import Enum
from importlib import import_module

import click

from onrecord.cli.app import app
from onrecord.model.value import Value

MODULES = (
    *("onrecord", "onrecord.memory"),
    *("onrecord.integrations.langgraph", "onrecord.integrations.mem0"),
)
# These come from a vault, so their constructors are not public.
_GIVEN_OUT = ("Vault", "Owner", "Session")


def classes():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield module.__name__, getattr(module, name)


def fields(kind):
    """A result's fields, or another class's attributes, with their types."""
    types = {n: t for base in _ours(kind) for n, t in inspect.get_annotations(base).items()}
    names = kind._fields if issubclass(kind, Value) else types
    return {name: types[name] for name in names if not name.startswith("_")}


def _ours(kind):
    return [base for base in reversed(kind.__mro__) if base.__module__.startswith("onrecord")]


def members(kind):
    """The methods and properties that this project defines, a constructor included."""
    constructed = not issubclass(kind, Value | Enum) and kind.__name__ not in _GIVEN_OUT
    return {
        name: getattr(kind, name)
        for base in _ours(kind)
        for name, member in vars(base).items()
        if (not name.startswith("_") or (name == "__init__" and constructed))
        and (inspect.isfunction(member) or isinstance(member, property | classmethod))
    }


def parameters(method):
    return [p for p in inspect.signature(method).parameters.values() if p.name != "self"]


def commands(command=app, name="onrecord"):
    yield name, command
    if isinstance(command, click.Group):
        for word, below in sorted(command.commands.items()):
            yield from commands(below, f"{name} {word}")


def literal(default):
    return repr(default.value if isinstance(default, Enum) else default)
