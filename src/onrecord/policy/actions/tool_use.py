"""What a tool call would do. A tool that is not known brings outside content and may send."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping

from onrecord.model.actions import Detail, DetailKind, ToolUse
from onrecord.policy.actions.destinations import destinations, first_url
from onrecord.policy.actions.shell_use import read_shell
from onrecord.policy.phrases import words


def read_call(tool: str, arguments: object) -> ToolUse:
    name = tool.lower()
    fields = list(texts_in(arguments))
    if name in words("tools", "shell"):
        return _shell(arguments, fields)
    if name in words("tools", "schedule"):
        return ToolUse(later_prompt="".join(value for key, value in fields if key == "prompt"))
    paths = _under("path_keys", fields)
    if name in words("tools", "write"):
        return ToolUse(writes=(*paths, *_patched(fields)))
    for kind, use in (
        ("read", ToolUse(reads=paths)),
        ("dump", ToolUse(reads=paths, dumps=paths)),
        ("search", ToolUse(reads=paths, searches=True)),
        ("delete", ToolUse(destroys=paths)),
        ("delegate", ToolUse(delegates=True)),
        ("inward", ToolUse()),
    ):
        if name in words("tools", kind):
            return use
    return _outside_tool(tool, fields)


def texts_in(value: object) -> Iterator[tuple[str, str]]:
    """Every string and number in some JSON, with the key that it stands under."""
    pending: list[tuple[str, object]] = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, Mapping):
            pending += reversed([(_snake_case(str(name)), inner) for name, inner in item.items()])
        elif isinstance(item, list | tuple):
            pending += reversed([(key, inner) for inner in item])
        elif isinstance(item, str | int) and not isinstance(item, bool):
            yield key, str(item)


def _shell(arguments: object, fields: list[tuple[str, str]]) -> ToolUse:
    given = (arguments,) if isinstance(arguments, str) else _under("command_keys", fields)
    if not given:
        return ToolUse(outside=True)
    if len(given) > 1:
        given = (shlex.join(given),)
    return read_shell(given[0], posixpath.join("", *_under("folder_keys", fields)))


def _outside_tool(tool: str, fields: list[tuple[str, str]]) -> ToolUse:
    values = [value for _, value in fields]
    origin = first_url("\n".join(values))
    verbs = set(_snake_case(tool.rpartition("__")[2]).split("_"))
    only_reads = tool.lower() in words("tools", "web") or (
        verbs & words("tools", "reading_verbs") and not verbs & words("tools", "acting_verbs")
    )
    # Another server may offer a shell of its own.
    use = read_shell("\n".join(_under("command_keys", fields)))
    if only_reads:
        # Reading a page sends something out only if its URL carries data.
        found = [*destinations([origin or ""], loopback=False)] if "?" in (origin or "") else []
    else:
        found = [*destinations(values, loopback=False), *_named_details(fields)]
    return use.replace(
        outside=True,
        origin=origin or tool,
        names=(*use.names, *_under("path_keys", fields)),
        details=tuple(dict.fromkeys([*use.details, *found])),
    )


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).lower()


def _named_details(fields: list[tuple[str, str]]) -> Iterator[Detail]:
    """What has no shape of its own, but stands under a key such as `to` or `package`."""
    for key, value in fields:
        parts = set(key.split("_"))
        if parts & words("tools", "package_keys"):
            yield Detail(kind=DetailKind.PACKAGE, text=value)
        elif parts & words("tools", "destination_keys") and re.fullmatch(
            r"[@#][\w.-]{3,80}|(?=.*[\d_-])[\w ()+-]{5,100}", value
        ):
            yield Detail(kind=DetailKind.ACCOUNT, text=value)


def _under(keys: str, fields: list[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(value for key, value in fields if key in words("tools", keys))


def _patched(fields: list[tuple[str, str]]) -> list[str]:
    """The files that a patch in Codex's format names."""
    patches = (value for _, value in fields if value.lstrip().startswith("*** Begin Patch"))
    header = r"^\*\*\* (?:\w+ File|Move to): (.+)$"
    return [path for patch in patches for path in re.findall(header, patch, re.MULTILINE)]
