"""Binds a cmdlet's arguments to its parameters, and gives the POSIX command that does the same."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from onrecord.language.lexicon import table
from onrecord.language.powershell.tree import UnreadableScriptError
from onrecord.language.shell import Command
from onrecord.policy.actions.windows.native_programs import TABLES
from onrecord.policy.actions.windows.paths import ANY_BELOW, UNKNOWN, as_path, shares_in
from onrecord.policy.phrases import words

MOST_VALUES = 500  # that one word may stand for

_UNKNOWN_PATH = re.compile(rf"(?i){re.escape(UNKNOWN)}|^(?:alias|function|variable):")


class CmdletArgument(NamedTuple):
    """A parameter's name, what an argument may stand for, or both if a colon joins them."""

    name: str = ""
    values: list[str] | None = None


def cmdlet_named(name: str) -> str | None:
    """Return the cmdlet that a name in lower case or an alias stands for, if it is a known one."""
    return _names().get(name)


def is_shaped_like_a_cmdlet(name: str) -> bool:
    """Return whether a name is one of PowerShell's verbs and a noun."""
    parts = re.fullmatch(r"([a-z]+)-[a-z\d]+", name)
    return parts is not None and parts[1] in words("windows_commands", "verbs")


@cache
def _names() -> dict[str, str]:
    rows = table(TABLES)["cmdlets"].items()
    known = {n: name for name, row in rows for n in (name, *row.get("aliases", "").split())}
    return {name: name for name in words("windows_commands", "local_cmdlets")} | known


class CmdletCall:
    """One call of a known cmdlet. `windows_commands.toml` explains a cmdlet's row."""

    def __init__(self, name: str, arguments: Iterable[CmdletArgument], piped: list[str]) -> None:
        self.name = name
        self._row: dict[str, str] = table(TABLES)["cmdlets"].get(name, {})
        self._bound: dict[str, list[str]] = {}
        self._switches: set[str] = set()
        self._place(self._bind_named(arguments))
        if name == "select-string":
            # Its input is text, unless it is files whose paths are known.
            piped = [value for value in piped if UNKNOWN not in value and "\n" not in value]
        if piped and (role := self._row.get("piped")):
            self._bound.setdefault(role, piped)
        for default in self._row.get("defaults", "").split():
            role, _, value = default.partition("=")
            self._bound.setdefault(role, [value])
        if name in ("new-item", "mkdir") and self["name"]:
            self._bound["path"] = joined_paths(self["path"], self["name"])

    def __getitem__(self, role: str) -> list[str]:
        return self._bound.get(role, [])

    @property
    def is_remote(self) -> bool:
        """Whether it is told to act on another machine."""
        return bool(self["computer"])

    @property
    def has_unknown_path(self) -> bool:
        """Whether it reads, writes or removes a file that the line does not name, or an alias."""
        like = self._row.get("like", "ls").split()
        paths = (path for role in words("windows_commands", "path_roles") for path in self[role])
        return like[0] not in ("ls", "mkdir") and any(map(_UNKNOWN_PATH.search, paths))

    def commands(self) -> list[Command]:
        """Return the POSIX commands that do the same. The last is the one that has the output."""
        program, *template = self._row.get("like", "true").split()
        if self.name == "new-item" and "".join(self["itemtype"]).lower()[:1] not in ("", "f"):
            program, template = "mkdir", ["path:", "value:"]  # a folder or a link
        given = [word for item in template for word in self._filled(item)]
        text = "\n".join(value for value in self[self._row.get("text", "")] if value != UNKNOWN)
        paths = [path for role in words("windows_commands", "path_roles") for path in self[role]]
        listed = [as_path(path) for path in paths if ANY_BELOW in path and program == "cat"]
        return [
            *shares_in(paths),
            *(Command(words=("find", folder, "-exec")) for folder in listed),
            Command(words=(program, *given), text=text),
        ]

    def output(self) -> list[str]:
        """Return what its output may stand for."""
        gives = self._row.get("gives", "")
        if gives == "children":
            return [child for path in self["path"] for child in self._children(as_path(path))]
        if gives == "joined":
            return joined_paths(self["path"], self["child"], *([more] for more in self["more"]))
        if gives == "parent":
            return [UNKNOWN] if self._switches - {"parent"} else joined_paths(self["path"], [".."])
        if gives == "computed":
            return [UNKNOWN, *self["value"]]
        if gives.endswith(":"):
            return self[gives[:-1]]
        return gives.split() if "gives" in self._row else [UNKNOWN]

    def _children(self, path: str) -> list[str]:
        """Return patterns for what `Get-ChildItem` lists."""
        folder, _, last = path.rpartition("/")
        if "recurse" in self._switches:
            return [((folder or ".") if "*" in last else path) + ANY_BELOW]
        if "*" in last:
            return [path]
        return joined_paths([path], self["filter"]) if self["filter"] else [path + ANY_BELOW]

    def _bind_named(self, arguments: Iterable[CmdletArgument]) -> list[list[str]]:
        """Bind the arguments that follow a parameter's name, and return the others."""
        positional, waiting = [], None
        for name, values in arguments:
            if name:
                waiting = self._role_of(name.lower())
                if waiting is None:
                    self._switches.add(_switch_named(name.lower()))
                    continue
            if values is not None and waiting is not None:
                self._bound.setdefault(waiting, []).extend(values)
                waiting = None
            elif values is not None:
                positional.append(values)
        return positional

    def _place(self, positional: list[list[str]]) -> None:
        """Bind arguments by position. Any left over count as the first, so that none is missed."""
        roles = self._row.get("positions", "").split()
        free = [role for role in roles if role not in self._bound or role == "more"]
        for place, values in enumerate(positional if roles else ()):
            spare = "more" if "more" in roles else "path" if "path" in roles else roles[0]
            self._bound.setdefault(free[place] if place < len(free) else spare, []).extend(values)

    def _role_of(self, name: str) -> str | None:
        """Return the role of a parameter, which may be cut short, or None for a switch.

        One that is not known is taken for a switch, which leaves its value in sight.
        """
        own = set(re.findall(r"\w+", " ".join(self._row.values())))
        roles = table(TABLES)["parameters"].items()
        spellings: dict[str, str] = {
            each: role for role, listed in roles for each in listed.split()
        }
        if name in spellings:
            return spellings[name]
        started = [role for each, role in spellings.items() if each.startswith(name)]
        if role := next((role for role in started if role in own), None):
            return role
        is_switch = _switch_named(name) in words("windows_commands", "switches")
        return None if is_switch or not started else started[0]

    def _filled(self, item: str) -> list[str]:
        """Return the words for one item of a row's `like`."""
        role, is_role, option = item.partition(":")
        if not is_role:
            return [item]
        values = self[role]
        if role in words("windows_commands", "path_roles"):
            values = [re.sub("^-", "./-", as_path(value)) for value in values]
        elif role in ("method", "pattern"):
            values = [" ".join(values).upper().lstrip("-") or "."][: len(values)]
        return [word for value in values for word in ([option, value] if option else [value])]


def joined_paths(*parts: Sequence[str]) -> list[str]:
    """Return each path that joins one value from each of the parts that have any."""
    paths = [""]
    for values in filter(None, parts):
        paths = [f"{path}/{value}" if path else value for path in paths for value in values]
        if len(paths) > MOST_VALUES:
            raise UnreadableScriptError
    return paths


def _switch_named(name: str) -> str:
    listed = sorted(words("windows_commands", "switches"))
    return "recurse" if name == "r" else next((s for s in listed if s.startswith(name)), name)
