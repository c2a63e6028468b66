"""Works out what a tool call would do.

An unknown tool is assumed to bring in outside content and to be able to send data.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping

from onrecord.model.actions import Detail, DetailKind, ToolUse
from onrecord.model.hosts import Dialect, native_shell
from onrecord.policy.actions.destinations import destinations, first_url, names_only_loopback
from onrecord.policy.actions.patches import added_lines, is_patch, patched_files
from onrecord.policy.actions.shell_use import read_shell
from onrecord.policy.phrases import words


def read_call(tool: str, arguments: object, shell: Dialect | None = None) -> ToolUse:
    """Return what a call would read, write, send or destroy, from its name and arguments.

    Args:
        shell: The dialect of a shell tool whose name does not say. By default it is the system's.
    """
    # Codex joins the name of a group of tools to the tool's own.
    name = re.sub(r"^(?:collaboration|multi_agent_v\d)[._]*", "", tool.lower())
    fields = list(texts_in(arguments))
    if name in words("tools", "shell"):
        return _shell(name, arguments, fields, shell or native_shell())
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
            return use.replace(outside=True) if _reads_a_share(use) else use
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


def _reads_a_share(use: ToolUse) -> bool:
    """Return whether a call reads a file on another machine, as a path on Windows can."""
    if native_shell() is Dialect.POSIX:
        return False
    from onrecord.files.windows_paths import on_share

    return any(map(on_share, use.reads))


def _shell(name: str, arguments: object, fields: list[tuple[str, str]], usual: Dialect) -> ToolUse:
    given = (arguments,) if isinstance(arguments, str) else _values_under("command_keys", fields)
    if not given:
        return ToolUse(outside=True)
    folder = posixpath.join("", *_values_under("folder_keys", fields))
    if len(given) > 1:
        return read_shell(shlex.join(given), folder)
    if name == Dialect.POWERSHELL:
        return read_shell(given[0], folder, Dialect.POWERSHELL)
    # Codex lets the model name a shell.
    chosen = "".join(value for key, value in fields if key == "shell")
    if found := chosen and re.search(r"(?i)(?:(pwsh|powershell)|(cmd)|sh)(?:\.exe)?$", chosen):
        dialect = Dialect.POWERSHELL if found[1] else Dialect.CMD if found[2] else Dialect.POSIX
        return read_shell(given[0], folder, dialect)
    return _in_usual_shell(given[0], folder, usual)


def _in_usual_shell(line: str, folder: str, usual: Dialect) -> ToolUse:
    """Return what a line does in a host's usual shell.

    On Windows the user may have chosen Git Bash or `cmd` instead, which no hook is told. So the
    guard is also given what the line would do in those.
    """
    use = read_shell(line, folder, usual)
    for dialect in (Dialect.POSIX, Dialect.CMD) if usual is Dialect.POWERSHELL else ():
        other = read_shell(line, folder, dialect, guessed=True)
        use = use.replace(
            acts_as_owner=use.acts_as_owner or other.acts_as_owner,
            names=tuple(dict.fromkeys([*use.names, *other.names, *other.writes])),
            destroys=tuple(dict.fromkeys([*use.destroys, *other.destroys])),
        )
    return use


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
    use = _in_usual_shell("\n".join(_values_under("command_keys", fields)), "", native_shell())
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
