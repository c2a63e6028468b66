"""Translates calls of .NET methods. One that is not known to be harmless is left unread."""

import re
from typing import NamedTuple

from onrecord.language.lexicon import table
from onrecord.policy.actions.windows.cmdlets import CmdletArgument, joined_paths
from onrecord.policy.actions.windows.native_programs import TABLES
from onrecord.policy.actions.windows.paths import UNKNOWN, environment_value
from onrecord.policy.phrases import pattern, words

_FILE_TYPES = ("io.file", "io.directory")


class MethodCall(NamedTuple):
    """A method's call, with what its object and each argument may stand for."""

    type_name: str  # for a static method, and otherwise ""
    name: str
    target: list[str]
    arguments: list[list[str]]

    def as_cmdlet(self) -> tuple[str, list[CmdletArgument]] | None:
        """Return the cmdlet and arguments that do the same to a file, if there are any."""
        if self.type_name and short_name(self.type_name) not in _FILE_TYPES:
            return None
        kind = "static_methods" if self.type_name else "methods"
        cmdlet, *roles = table(TABLES)[kind].get(self.name, "").split() or [""]
        given = self.arguments if self.type_name else [self.target, *self.arguments]
        pairs = zip(roles, given, strict=False)
        return (cmdlet, [CmdletArgument(*pair) for pair in pairs]) if cmdlet else None

    def result(self) -> list[str] | None:
        """Return what its result may stand for, or None if it may do more than compute one."""
        given = [value for values in self.arguments for value in values]
        if self.type_name:
            return self._static_result(given)
        if self.name in words("windows_commands", "keeping_methods"):
            return [*self.target, *given] if self.name in ("foreach", "where") else self.target
        if self.name == "replace":
            return [UNKNOWN, *self.target, *(v for values in self.arguments[1:] for v in values)]
        harmless = self.name in words("windows_commands", "harmless_methods")
        return [UNKNOWN, *self.target, *given] if harmless else None

    def _static_result(self, given: list[str]) -> list[str] | None:
        method = f"{short_name(self.type_name)}:{self.name}"
        if method in ("io.path:combine", "io.path:join", "io.path:getfullpath"):
            return joined_paths(*self.arguments)
        if method == "environment:getenvironmentvariable":
            return [environment_value(name) for name in given[:1]]
        if method == "environment:getfolderpath":
            return [table(TABLES)["folders"].get("".join(given).lower(), UNKNOWN)]
        if method == "io.path:gettemppath":
            return [environment_value("TEMP")]
        return [UNKNOWN, *given] if is_harmless_type(self.type_name) else None


def short_name(type_name: str) -> str:
    """Return a type's name in lower case, without `System.` or type arguments."""
    return re.sub(r"^system\.|[\[(`].*", "", type_name.lower())


def is_harmless_type(type_name: str) -> bool:
    """Return whether a type reaches no file, program or network."""
    return pattern("windows_commands", "harmless_type").fullmatch(short_name(type_name)) is not None
