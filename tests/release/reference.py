"""Writes the reference pages of the manual from the commands and the classes themselves."""

import inspect
import re
import textwrap
from collections import Counter, defaultdict
from enum import Enum
from itertools import groupby
from pathlib import Path

import click

from onrecord.model.value import Value
from release import public

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_GENERATED = "Generated from the code by `./scripts/test tests/release --pin`."
_JSON = ("--json", "Print the result as JSON.")
_SHARED = 3  # an option that this many commands have is described once

_PYTHON = FOLDER / "python.md"
# From here on come the adapters that are slow to import, which only their own test writes.
_ADAPTERS = "## `onrecord.integrations.anthropic"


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


def _list(items):
    return "\n".join(f"- {item}" for item in items)


def _prose(text):
    """Text on one line. Outside code, what Markdown would take for a tag is escaped."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"<(?=\w)", "&lt;", part) for part in parts[::2]]
    return "`".join(parts)


def _paragraphs(text):
    """A docstring's paragraphs. One that click does not rewrap, or an indented one, is code."""
    for paragraph in filter(None, text.split("\n\n")):
        if paragraph.startswith(("\b\n", " ")):
            yield "```text\n" + textwrap.dedent(paragraph.removeprefix("\b\n")) + "\n```"
        else:
            yield _prose(paragraph)


def _commands():
    commands = dict(public.commands())
    options = {name: _options(name, command) for name, command in commands.items()}
    uses = Counter(option for each in options.values() for option in each)
    shared = [option for option, count in uses.items() if count >= _SHARED and option != _JSON]
    without_json = [
        f"`{_short(name)}`"
        for name, command in commands.items()
        if _JSON not in options[name] and not isinstance(command, click.Group)
    ]
    yield "# Command reference"
    yield f"{_GENERATED} [The command line](command-line.md) explains JSON and exit statuses."
    yield (
        f"With `--json`, every command but {', '.join(without_json)} prints its result as JSON. "
        "These options mean the same in each heading that has them:"
    )
    yield _list(f"`{flags}`: {text}" for flags, text in shared)
    for name, command in commands.items():
        pieces = command.collect_usage_pieces(click.Context(command))
        arguments = [piece for piece in pieces if piece != "[OPTIONS]" and "COMMAND" not in piece]
        named = [f"[{option[0]}]" for option in options[name] if option in shared]
        level = "###" if name.count(" ") > 1 else "##"
        yield f"{level} `{' '.join([_short(name), *arguments, *named])}`"
        yield from _paragraphs(inspect.cleandoc(command.help))
        own = (option for option in options[name] if option not in (*shared, _JSON))
        yield _list(f"`{flags}`: {text}" for flags, text in own)


def _short(name):
    return name.removeprefix("onrecord ")


def _options(name, command):
    context = click.Context(command, info_name=name)
    records = (p.get_help_record(context) for p in command.params if isinstance(p, click.Option))
    return [
        (flags.replace("INTEGER RANGE", "INTEGER"), _prose(text))
        for flags, text in filter(None, records)
    ]


def _python():
    yield "# Python reference"
    yield (
        f"{_GENERATED} [The Python guide](../how-to/python.md) has examples, and `help()` gives "
        "each method's arguments and errors. All else is private."
    )
    yield (
        "Every result is immutable, and has `as_dict()` and `replace(**changes)`. "
        "`T?` stands for `T | None`, and `T[]` for `tuple[T, ...]`. "
        "A method without a result returns None."
    )
    yield from _classes()


def _classes():
    first_in = {}
    for module, exported in groupby(sorted(public.classes(), key=_order), key=lambda each: each[0]):
        yield f"## `{module}`"
        for _, kind in exported:
            yield f"### `{kind.__name__}`"
            yield from _paragraphs(_description(vars(kind).get("__doc__") or ""))
            yield _fields(kind)
            if issubclass(kind, Enum):
                yield _values(kind)
            yield _list(_methods(kind, first_in))


def _fields(kind):
    """The fields in their order, with the type said once for neighbours that share it."""
    runs = groupby(public.fields(kind).items(), key=lambda field: _type(field[1]))
    written = [f"`{', '.join(name for name, _ in run)}: {type_}`" for type_, run in runs]
    return f"Fields: {'; '.join(written)}." if written else ""


def _methods(kind, first_in):
    """A line for each method, which is shared by those with one description.

    `first_in` has the class in which each method was first listed, so that it is only named again.
    """
    signatures, repeated = defaultdict(list), defaultdict(list)
    for name, member in public.members(kind).items():
        if not hasattr(Value, name) or name == "__init__":
            signature = _signature(kind, name, member)
            summary = _prose(_description(member.__doc__ or ""))
            if (first := first_in.setdefault((signature, summary), kind)) is kind:
                signatures[summary].append(f"`{signature}`")
            else:
                repeated[first.__name__].append(f"`{name}`")
    for summary, each in signatures.items():
        yield from [f"{', '.join(each)}: {summary}"] if summary else each
    for other, names in repeated.items():
        yield f"{', '.join(names)}: as in `{other}`."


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
        return _list(f"`{member.value}`: {_prose(member.explanation)}" for member in kind)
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
    result = _type(member.__annotations__["return"])
    return f"{name}{inspect.Signature(bare)}" + f" -> {result}" * (result != "None")


def _description(docstring):
    """The part before its sections, which `help()` shows."""
    return re.split(r"\n+[A-Z]\w+:\n", inspect.cleandoc(docstring))[0]


def _type(annotation):
    written = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    written = re.sub(r"\b(?:[a-z_]\w*\.)+", "", written)
    return re.sub(r"tuple\[(\w+), \.\.\.\]", r"\1[]", written).replace(" | None", "?")
