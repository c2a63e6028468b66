"""Translates a PowerShell script, following its variables and pipelines."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from onrecord.language.powershell.parser import parse
from onrecord.language.powershell.tree import ScriptNode, Syntax, UnreadableScriptError
from onrecord.language.shell import Command
from onrecord.policy.actions.windows import native_programs
from onrecord.policy.actions.windows.cmdlets import (
    CmdletArgument,
    CmdletCall,
    cmdlet_named,
    is_shaped_like_a_cmdlet,
)
from onrecord.policy.actions.windows.dotnet_calls import MethodCall, is_harmless_type
from onrecord.policy.actions.windows.paths import UNKNOWN, as_path, shares_in
from onrecord.policy.actions.windows.powershell_values import ValueReader, variable_name
from onrecord.policy.phrases import pattern, words

_MOST_INNER_SCRIPTS = 20
_MOST_PIECES = 500
_WHOLE_PATH = re.compile(r"~|[A-Za-z]:[\\/]|\$\{|/[^/]+/|\.\.")


def commands(script: str) -> list[Command]:
    """Return the POSIX commands that would do what a script does.

    Of a script that cannot be read whole, each piece between separators is read by itself too.
    """
    reader = _ScriptReader(script)
    try:
        reader.read(script)
    except (UnreadableScriptError, RecursionError):
        pieces = re.split(r"[;|&(){}\r\n]+", script)
        for piece in pieces[:_MOST_PIECES]:
            with suppress(UnreadableScriptError, RecursionError):
                reader.read(piece)
        hidden = len(pieces) > _MOST_PIECES or reader.is_spent
        reader.found.append(Command(words=(), unread=script, hidden=hidden))
    return reader.found + reader.possible_removals()


class _ScriptReader(ValueReader):
    """Collects the commands of a script, in the order in which they would run."""

    def __init__(self, script: str) -> None:
        super().__init__(len(script))
        self.found: list[Command] = []
        self._script = script
        self._aliases: dict[str, list[str]] = {}
        self._functions: set[str] = set()
        self._inner_scripts = 0
        self._whole_paths: dict[str, None] = {}
        self._removes_unknown = False

    @property
    def is_spent(self) -> bool:
        """Whether it stopped because the script's values or inner scripts were too many."""
        return self._room < 0 or self._inner_scripts > _MOST_INNER_SCRIPTS

    def read(self, script: str) -> list[str]:
        """Read a script, and return what its output may stand for."""
        return self._value(parse(script))

    def possible_removals(self) -> list[Command]:
        """Return the removal of each path outside the current folder, if any may be removed.

        That is so if the script removes a path that could not be followed to its source.
        """
        paths = map(as_path, self._whole_paths)
        return [Command(words=("rm", *paths))] if self._removes_unknown else []

    def _value(self, node: ScriptNode) -> list[str]:
        values = super()._value(node)
        # A variable such as `$HOME` is more often the start of a longer path.
        if node.kind is not Syntax.VARIABLE:
            self._whole_paths |= dict.fromkeys(filter(_WHOLE_PATH.match, values))
        return values

    def _give_up(self, *call: str) -> None:
        self.found.append(Command(words=tuple(map(as_path, call)), unread=self._script))

    def _effect(self, node: ScriptNode) -> list[str]:
        if node.kind is Syntax.PIPELINE:
            return self._pipeline(node.parts)
        if node.kind is Syntax.METHOD:
            return self._method(node)
        if node.kind is Syntax.ASSIGNMENT:
            return self._assign(node)
        if node.kind is Syntax.FUNCTION:
            self._functions.add(node.text.lower())
            # Its parameters hide the variables of the same names.
            outer = dict(self._variables)
            self._spend(len(outer))
            self._variables = {name: [UNKNOWN, *values] for name, values in outer.items()}
            self._block(node.parts)
            self._variables |= outer
        return []

    def _assign(self, node: ScriptNode) -> list[str]:
        target, self._last_table = node.parts[0], {}
        values = self._value(node.parts[1])
        entries = self._last_table
        self._value(target)
        for name in _assigned_names(target):
            if name.startswith(("alias:", "function:")) or name == "psdefaultparametervalues":
                self._give_up()
            elif name.startswith("env:"):
                exported = (f"{name[4:].upper()}={value}" for value in values)
                self.found.append(Command(words=("export", *exported)))
            earlier = self._variables.get(name, [UNKNOWN])
            if target.kind in (Syntax.PROPERTY, Syntax.INDEX):
                self._tables.pop(name, None)
                self._variables[name] = [UNKNOWN, *earlier, *values]
            elif node.text != "=":
                self._set(name, [*self._concatenated([earlier[:1], values]), *earlier, *values])
            elif name != "null":
                self._set(name, values)
                self._tables[name] = entries
        return []

    def _pipeline(self, elements: Sequence[ScriptNode]) -> list[str]:
        values: list[str] = []
        for place, element in enumerate(elements):
            if element.kind is Syntax.CALL:
                values = self._call(element, values if place else None)
            elif element.kind is Syntax.REDIRECTION:
                if paths := self._values(element.parts):
                    self._redirect(paths, values, after_call=elements[0].kind is Syntax.CALL)
            else:
                values = self._value(element)
        return values

    def _redirect(self, paths: list[str], values: list[str], *, after_call: bool) -> None:
        text = "\n".join(value for value in values if value != UNKNOWN)
        outputs = tuple(map(as_path, paths))
        if any(UNKNOWN in path for path in paths):
            self._give_up()
        self.found += shares_in(paths)
        self.found.append(Command(words=(), outputs=outputs, text=text, piped=after_call))

    def _call(self, node: ScriptNode, piped: list[str] | None) -> list[str]:
        """Read a command, with the blocks among its arguments, and return its output."""
        head, *rest = node.parts
        blocks = [part for part in node.parts if part.kind is Syntax.BLOCK]
        results = self._block(blocks, _=piped or [UNKNOWN])
        arguments = [a for part in rest if part.kind is not Syntax.BLOCK for a in self._bound(part)]
        if head.kind is Syntax.BLOCK:
            return results
        output: list[str] = []
        for written in self._value(head):
            for name in self._aliases.get(written.lower(), [written]):
                self._spend(sum(1 + len(values or ()) for _, values in arguments))
                output += self._command(name, arguments, piped, results if blocks else None)
        return output

    def _bound(self, node: ScriptNode) -> list[CmdletArgument]:
        if node.kind is Syntax.PARAMETER:
            return [CmdletArgument(node.text, self._values(node.parts) if node.parts else None)]
        if node.kind is Syntax.SPLAT and (entries := self._tables.get(variable_name(node.text))):
            return [CmdletArgument(*entry) for entry in entries.items()]
        return [CmdletArgument(values=self._value(ScriptNode(Syntax.LIST, parts=(node,))))]

    def _command(
        self,
        written: str,
        arguments: list[CmdletArgument],
        piped: list[str] | None,
        results: list[str] | None,
    ) -> list[str]:
        """Read one cmdlet or program. `results` is the output of its blocks, if it has any."""
        name = re.sub(r"^microsoft\.powershell\.\w+\\", "", written.lower())
        named = {argument.name.lower() for argument in arguments}
        if name in ("curl", "wget") and named & words("windows_commands", "web_parameters"):
            name = "iwr"  # as it is in Windows PowerShell
        if name in ("foreach-object", "foreach", "%", "invoke-command", "icm") and results is None:
            # It calls a method by name, or runs a block that a variable holds.
            members = {word.lower() for word in _as_words(arguments)}
            if not members <= words("windows_commands", "path_properties"):
                self._removes_unknown |= not members.isdisjoint(("delete", "moveto"))
                self._give_up()
            return piped or [UNKNOWN]
        if cmdlet := cmdlet_named(name):
            output = self._cmdlet(cmdlet, arguments, piped, written)
            return results or [] if cmdlet in ("foreach-object", "invoke-command") else output
        if name not in self._functions and is_shaped_like_a_cmdlet(name):
            self._give_up(written, *_as_words(arguments), *(piped or ()))
        else:
            self._program([written, *_as_words(arguments)], piped)
        return [UNKNOWN]

    def _program(self, call: list[str], piped: list[str] | None) -> None:
        text = "\n".join(value for value in piped or () if value != UNKNOWN)
        command = Command(words=tuple(call), text=text, piped=piped is not None)
        self.found += native_programs.translate(command, self._script)
        if UNKNOWN in call[0]:
            self._run_unknown()

    def _cmdlet(
        self, name: str, arguments: list[CmdletArgument], piped: list[str] | None, alias: str = ""
    ) -> list[str]:
        call = CmdletCall(name, arguments, piped or [])
        if call.is_remote or call.has_unknown_path:
            self._give_up(*(["ssh", *call["computer"]] if call.is_remote else []))
            self._removes_unknown |= name in ("move-item", "remove-item", "rename-item")
        if name == "invoke-expression":
            return [value for script in call["command"] for value in self._inner_script(script)]
        if name == "start-process":
            given = native_programs.split_arguments(" ".join(call["arguments"]))
            self.found.append(Command(words=("pushd", *map(as_path, call["folder"] or ["."]))))
            for program in call["path"]:
                self._program([program, *given], None)
            self.found.append(Command(words=("popd",)))
        elif name == "set-alias":
            self._aliases |= {alias.lower(): call["value"] for alias in call["name"]}
        elif name == "set-variable":
            for variable in call["name"]:
                self._set(variable_name(variable), call["value"])
        elif name == "new-object" and not all(map(is_harmless_type, call["type_name"] or [""])):
            self._give_up("", *call["arguments"])
        for variable in call["variable"]:
            self._set(variable_name(variable), [UNKNOWN])
        found = call.commands()
        self.found += (each.replace(alias=alias, piped=piped is not None) for each in found)
        return call.output()

    def _inner_script(self, script: str) -> list[str]:
        self._inner_scripts += 1
        if self.is_spent:
            raise UnreadableScriptError
        if UNKNOWN in script or script.startswith("${"):
            self._run_unknown()
        return self.read(script)

    def _run_unknown(self) -> None:
        """Record that computed code runs. It is hidden if the script decodes or assembles it."""
        self.found.append(Command(words=("eval",), unread=self._script, hidden=self._assembles))

    @cached_property
    def _assembles(self) -> bool:
        return pattern("windows_commands", "assembling").search(self._script) is not None

    def _method(self, node: ScriptNode) -> list[str]:
        target, *given = node.parts
        static = target.kind is Syntax.TYPE
        values = [] if static else self._value(target)
        arguments = [self._block([part], _=values or [UNKNOWN]) for part in given]
        call = MethodCall(target.text if static else "", node.text.lower(), values, arguments)
        if like := call.as_cmdlet():
            return self._cmdlet(*like, None)
        if (result := call.result()) is None:
            if call.name in words("windows_commands", "running_methods"):
                self._run_unknown()
            self._give_up("", *(value for values in (values, *arguments) for value in values))
        elif call.name in ("add", "addrange", "append") and target.kind is Syntax.VARIABLE:
            self._variables[variable_name(target.text)] = result
        return result or [UNKNOWN]


def _assigned_names(target: ScriptNode) -> list[str]:
    """Return the variables on the left of an assignment."""
    if target.kind is Syntax.VARIABLE:
        return [variable_name(target.text)]
    parts = target.parts if target.kind is Syntax.EXPRESSION else target.parts[:1]
    return [name for part in parts for name in _assigned_names(part)]


def _as_words(arguments: Sequence[CmdletArgument]) -> list[str]:
    """Return arguments as a program gets them."""
    found = []
    for name, values in arguments:
        if name and values is None:
            found.append(f"-{name}")
        else:
            found += (f"-{name}:{value}" if name else value for value in values or ())
    return found
