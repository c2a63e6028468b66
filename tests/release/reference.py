"""Writes the reference pages of the manual from the commands and the classes themselves."""

import inspect
import re
from enum import Enum
from pathlib import Path

import click

from onrecord.model.value import Value
from release import public

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_GENERATED = "Generated from the code by `./scripts/test tests/release --pin`."


_PYTHON = FOLDER / "python.md"
# From here on come the adapters that are slow to import, which only their own test writes.
_ADAPTERS = "## `onrecord.integrations.anthropic."


def pages():
    python = _page([*_python(), _as_written()[1].strip()])
    return {FOLDER / "commands.md": _page(_commands()), _PYTHON: python}


def page_with_adapters():
    """The Python reference with its last part made anew, from `public.MODULES`."""
    return _PYTHON, _page([_as_written()[0].strip(), *_classes()])


def _as_written():
    before, start, rest = _PYTHON.read_text(encoding="utf-8").partition(_ADAPTERS)
    return before, start + rest


def _page(blocks):
    return "\n\n".join(block for block in blocks if block) + "\n"


def _table(headings, rows):
    cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if cells else ""


def _commands():
    yield "# Command reference"
    yield f"{_GENERATED} [Commands](../commands.md) explains JSON and exit statuses."
    for name, command in public.commands():
        context = click.Context(command, info_name=name)
        yield f"## `{name}`"
        yield f"`{' '.join([name, *command.collect_usage_pieces(context)])}`"
        yield inspect.cleandoc(command.help).replace("\b\n", "")
        options = (
            p.get_help_record(context) for p in command.params if isinstance(p, click.Option)
        )
        rows = [(f"`{flags}`", " ".join(text.split())) for flags, text in filter(None, options)]
        yield _table(("Option", ""), rows)


def _python():
    yield "# Python reference"
    yield f"{_GENERATED} [Python](../python.md) has the details. All else is private."
    yield "Every result is immutable, and has `as_dict()` and `replace(**changes)`."
    yield from _classes()


def _classes():
    for module, kind in sorted(public.classes(), key=_order):
        yield f"## `{module}.{kind.__name__}`"
        yield _description(vars(kind).get("__doc__") or "")
        fields = public.fields(kind).items()
        yield _table(("Field", "Type"), [(f"`{name}`", f"`{_type(t)}`") for name, t in fields])
        if issubclass(kind, Enum):
            yield _values(kind)
        for name, member in public.members(kind).items():
            if not hasattr(Value, name) or name == "__init__":
                yield f"- `{_signature(kind, name, member)}`{_summary(member)}"


def _order(exported):
    module, kind = exported
    handle = {"Vault": 0, "Memory": 0, "Owner": 1, "Session": 2}.get(kind.__name__, 3)
    return (
        public.MODULES.index(module),
        handle,
        issubclass(kind, Exception),
        issubclass(kind, Enum),
        kind.__name__,
    )


def _values(kind):
    if all(hasattr(member, "explanation") for member in kind):
        return _table(("Value", "Meaning"), [(f"`{m.value}`", m.explanation) for m in kind])
    return ", ".join(f"`{member.value}`" for member in kind)


def _signature(kind, name, member):
    if not callable(member):
        return name
    bare = [
        parameter.replace(
            annotation=parameter.empty,
            default=getattr(parameter.default, "value", parameter.default),
        )
        for parameter in public.parameters(member)
    ]
    if name == "__init__":
        return f"{kind.__name__}{inspect.Signature(bare)}"
    return f"{name}{inspect.Signature(bare)} -> {_type(member.__annotations__['return'])}"


def _summary(member):
    return f"\\\n  {' '.join(_description(member.__doc__).split())}" if member.__doc__ else ""


def _description(docstring):
    """The part before its sections, which `help()` shows."""
    return re.split(r"\n+[A-Z]\w+:\n", inspect.cleandoc(docstring))[0]


def _type(annotation):
    written = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return re.sub(r"\b(?:[a-z_]\w*\.)+", "", written)
