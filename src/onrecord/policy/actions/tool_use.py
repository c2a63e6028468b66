"""Works out what a tool call would do.

An unknown tool is assumed to bring in outside content and to be able to send data.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping

from onrecord.model.actions import Detail, DetailKind, ToolUse
from onrecord.policy.actions.destinations import destinations, first_url, names_only_loopback
from onrecord.policy.actions.patches import added_lines, is_patch, patched_files
from onrecord.policy.actions.shell_use import read_shell
from onrecord.policy.phrases import words


def read_call(tool: str, arguments: object) -> ToolUse:
    """Return what a call would read, write, send or destroy, from its name and arguments."""
    # Codex joins the name of a group of tools to the tool's own.
    name = re.sub(r"^(?:collaboration|multi_agent_v\d)[._]*", "", tool.lower())
    fields = list(texts_in(arguments))
    if name in words("tools", "shell"):
        return _shell(arguments, fields)
    if name in words("tools", "schedule"):
        prompt = "".join(value for key, value in fields if key == "prompt")
        return ToolUse(later_prompt=prompt, authored=prompt)
    paths = _values_under("path_keys", fields)
    if name in words("tools", "write"):
        return _write(paths, fields)
    if name in words("tools", "planning") | words("tools", "messaging"):
        return ToolUse(authored=_new_text(fields), delegates=name in words("tools", "messaging"))
    if name in words("tools", "fetch") and _is_loopback_fetch(fields):
        return ToolUse()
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
    """Yield every string and integer in some JSON, as its snake-case key and its text."""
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
    given = (arguments,) if isinstance(arguments, str) else _values_under("command_keys", fields)
    if not given:
        return ToolUse(outside=True)
    if len(given) > 1:
        given = (shlex.join(given),)
    return read_shell(given[0], posixpath.join("", *_values_under("folder_keys", fields)))


def _write(paths: tuple[str, ...], fields: list[tuple[str, str]]) -> ToolUse:
    # A patch that is written to a named file is that file's content.
    patches = [] if paths else [value for _, value in fields if is_patch(value)]
    if not patches:
        return ToolUse(writes=paths, authored=_new_text(fields))
    patched = tuple(path for patch in patches for path in patched_files(patch))
    return ToolUse(writes=patched, authored="\n".join(map(added_lines, patches)))


def _new_text(fields: list[tuple[str, str]]) -> str:
    """Return every argument that is not known to be something else, whatever a host calls it."""
    other = words("tools", "path_keys") | words("tools", "unwritten_keys")
    return "\n".join(value for key, value in fields if value and key not in other)


def _is_loopback_fetch(fields: list[tuple[str, str]]) -> bool:
    """Return whether a fetch names only URLs on this machine.

    Claude Code has a `url` argument, while Gemini CLI takes its URLs from the prompt.
    """
    given = "\n".join([value for key, value in fields if key == "url"] or [v for _, v in fields])
    return (
        "://" in given
        and names_only_loopback(given)
        and not [*destinations(given.split(), loopback=False)]
    )


def _outside_tool(tool: str, fields: list[tuple[str, str]]) -> ToolUse:
    """Return what a web tool or an unknown one would do, guessing from its name and arguments."""
    values = [value for _, value in fields]
    origin = first_url("\n".join(values))
    verbs = set(_snake_case(tool.rpartition("__")[2]).split("_"))
    only_reads = tool.lower() in words("tools", "web") or (
        verbs & words("tools", "reading_verbs") and not verbs & words("tools", "acting_verbs")
    )
    # Another server may offer a shell of its own.
    use = read_shell("\n".join(_values_under("command_keys", fields)))
    if only_reads:
        # Reading a page sends something out only if its URL carries data.
        found = [*destinations([origin or ""], loopback=False)] if "?" in (origin or "") else []
    else:
        found = [*destinations(values, loopback=False), *_named_details(fields)]
    # A relative path is more likely one on the server's side, unless it downloads there.
    local = (
        p
        for p in _values_under("path_keys", fields)
        if p.startswith(("/", "~")) or "download" in verbs
    )
    saved = () if only_reads and "download" not in verbs else tuple(local)
    return use.replace(
        outside=True,
        writes=(*use.writes, *saved),
        authored="\n".join(
            [use.authored, *(v for k, v in fields if saved and k == "content")]
        ).strip(),
        remotes=(),
        installs=False,
        origin=origin or tool,
        names=(*use.names, *_values_under("path_keys", fields)),
        details=tuple(dict.fromkeys([*use.details, *found])),
    )


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]", "_", name).lower()


def _named_details(fields: list[tuple[str, str]]) -> Iterator[Detail]:
    """Yield the packages and accounts recognisable only by a key such as `to` or `package`."""
    for key, value in fields:
        parts = set(key.split("_"))
        if parts & words("tools", "package_keys"):
            yield Detail(kind=DetailKind.PACKAGE, text=value)
        elif parts & words("tools", "destination_keys") and re.fullmatch(
            r"[@#][\w.-]{3,80}|(?=.*[\d_-])[\w ()+-]{5,100}", value
        ):
            yield Detail(kind=DetailKind.ACCOUNT, text=value)


def _values_under(keys: str, fields: list[tuple[str, str]]) -> tuple[str, ...]:
    """Return the values whose key is in the list named `keys` in `tools.toml`."""
    return tuple(value for key, value in fields if key in words("tools", keys))
