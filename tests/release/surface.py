"""States the public surface as one fact a line, so that keeping a promise is keeping a line."""

import ast
import re
from enum import Enum
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

import click

import onrecord
from onrecord.console import app as console
from onrecord.mcp.tools import TOOLS
from onrecord.server import app as server
from onrecord.store.postgres import schema as postgres
from onrecord.store.sqlite import schema as sqlite
from onrecord.vault import settings
from release import public

PINNED = Path(__file__).with_name("surface.txt")
SOURCES = sorted(Path(onrecord.__file__).parent.rglob("*.py"))
_DOCS = Path(__file__).parents[2] / "docs"
_CODE_TABLES = {
    "reference/limits.md": "Errors",
    "reference/server.md": "Errors",
    "reference/sync.md": "Problems",
}
_VARIABLES = ("ONRECORD_VAULT", "ONRECORD_BENCH_KEY")


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines())


def pin(facts):
    lines = "".join(f"{fact}\n" for fact in sorted(pinned() | facts))
    PINNED.write_text(lines, encoding="utf-8", newline="\n")


def declared(vault):
    """All but the keys of JSON, which `tour.py` has to run the commands to learn."""
    stored = {*_migrations(), *_settings()}
    return {*_python(), *_commands(), *_tools(), *_routes(vault), *_constants(), *stored}


def _python():
    for module, kind in public.classes():
        name = f"python {module}.{kind.__name__}"
        yield name
        yield from (f"{name}.{field}" for field in public.fields(kind))
        if issubclass(kind, Enum):
            yield from (f"{name}.{member.name} = {member.value}" for member in kind)
        for member, value in public.members(kind).items():
            yield f"{name}.{member}{'()' if callable(value) else ''}"
            for place, parameter in enumerate(public.parameters(value) if callable(value) else ()):
                yield from _parameter(f"{name}.{member}", place, parameter)


def _parameter(method, place, parameter):
    if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
        yield f"{method}({parameter.kind.description})"
        return
    default = (
        "" if parameter.default is parameter.empty else f"={public.literal(parameter.default)}"
    )
    yield f"{method}({parameter.name}{default})"
    if parameter.kind is not parameter.KEYWORD_ONLY:
        yield f"{method}({parameter.name}) is argument {place + 1}"


def _commands():
    for name, command in public.commands():
        yield f"command {name}"
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        for parameter in command.params:
            if parameter in arguments:
                spellings = [f"argument {arguments.index(parameter) + 1}"]
            else:
                value = "" if parameter.is_flag else " VALUE"
                spellings = [flag + value for flag in parameter.opts + parameter.secondary_opts]
            for spelling in spellings:
                yield f"command {name}: {spelling}{' (required)' if parameter.required else ''}"
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"command {name}: {spelling} can be {choice}"


def _tools():
    for name, tool in TOOLS.items():
        yield f"mcp {name}"
        for argument, schema in tool.parameters.items():
            required = " (required)" if argument in tool.required else ""
            yield f"mcp {name}: {argument} is {schema.get('type', 'a choice')}{required}"
            yield from (f"mcp {name}: {argument} can be {word}" for word in schema.get("enum", ()))


def _routes(vault):
    with patch.object(server.Metrics, "measuring", lambda _, app: app):
        routes = server.create_app(vault, per_minute=1, only_loopback=True).routes
    for route in routes:
        methods = set(getattr(route, "methods", None) or ["GET"]) - {"HEAD"}
        yield from (f"route {method} {route.path}" for method in methods)
    for method, path, _ in (*console.OPEN_ROUTES, *console.ROUTES):
        yield f"route of the console {method} {path}"


def _migrations():
    stores = {
        "ledger.db": sqlite.LEDGER.migrations,
        "activity.db": sqlite.ACTIVITY.migrations,
        "PostgreSQL": postgres.migrations(),
    }
    for store, scripts in stores.items():
        for number, script in enumerate(scripts, start=1):
            yield f"migration {number} of {store} is {sha256(script.encode()).hexdigest()[:16]}"


def _settings():
    yield from (f"setting {name}" for name in settings.NAMES)


def _listed_codes():
    listed = set()
    for page, heading in _CODE_TABLES.items():
        text = (_DOCS / page).read_text(encoding="utf-8")
        section = text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
        rows = [line for line in section.splitlines() if line.startswith("|")]
        listed |= set(re.findall(r"`([a-z0-9_]+)`", "".join(rows)))
    return listed


def _constants():
    """A code that is not written where it is raised is known by its place in the manual."""
    listed = _listed_codes()
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name("InputError" | "StoreError"), [ast.Constant(code), _]):
                    yield f"error {code}"
                case ast.Constant(str(text)) if re.fullmatch(r"onrecord-[a-z-]+/\d+", text):
                    yield f"format {text}"
                case ast.Constant(str(text)) if text in _VARIABLES:
                    yield f"variable {text}"
                case ast.Constant(str(text)) if text in listed:
                    yield f"error {text}"
                case ast.Call(ast.Attribute(_, "choice" | "choices"), [_, _, ast.Constant(field)]):
                    yield from (f"error {code}" for code in listed & {f"invalid_{field}"})
