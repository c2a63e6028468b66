"""Works out what the expressions of a PowerShell script may stand for.

A value is a list of the strings that it may be or hold. One that is computed is `UNKNOWN`, followed
by the strings that went into it, so that a path or a destination among them stays in sight.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from onrecord.language.powershell.tree import ScriptNode, Syntax, UnreadableScriptError
from onrecord.policy.actions.windows.cmdlets import MOST_VALUES, joined_paths
from onrecord.policy.actions.windows.dotnet_calls import is_harmless_type, short_name
from onrecord.policy.actions.windows.paths import UNKNOWN, environment_value
from onrecord.policy.phrases import words

_AUTOMATIC = {"home": ["~"], "pwd": ["."], "null": [], "true": ["True"], "false": ["False"]}
_SPARE_ROOM = 200_000


class ValueReader(ABC):
    """The variables of a script, and its expressions. A subclass reads what has effects."""

    def __init__(self, size: int) -> None:
        self._variables: dict[str, list[str]] = dict(_AUTOMATIC)
        self._tables: dict[str, dict[str, list[str]]] = {}
        self._last_table: dict[str, list[str]] = {}
        self._blocks = 0  # how many blocks, which may not run, are around the current node
        self._room = 20 * size + _SPARE_ROOM  # variables can double a value at each statement

    @abstractmethod
    def _effect(self, node: ScriptNode) -> list[str]:
        """Read a pipeline, an assignment, a method's call or a function, and return its value."""

    @abstractmethod
    def _give_up(self) -> None:
        """Record that the script does something which cannot be told."""

    def _value(self, node: ScriptNode) -> list[str]:
        """Read a node, and return what it may stand for."""
        reader = {
            Syntax.TEXT: lambda node: [node.text],
            Syntax.VARIABLE: self._variable,
            Syntax.SPLAT: self._variable,
            Syntax.JOINED: lambda node: self._concatenated(map(self._value, node.parts)),
            Syntax.LIST: lambda node: self._values(node.parts),
            Syntax.GROUP: self._group,
            Syntax.BLOCK: lambda node: self._block(node.parts),
            Syntax.LOOP: self._loop,
            Syntax.TABLE: self._table,
            Syntax.TYPE: self._type,
            Syntax.PROPERTY: self._property,
            Syntax.INDEX: self._index,
            Syntax.EXPRESSION: self._expression,
        }.get(node.kind, self._effect)
        values: list[str] = reader(node)
        self._spend(len(values) + sum(map(len, values)) * (node.kind is Syntax.VARIABLE))
        return values

    def _values(self, nodes: Iterable[ScriptNode]) -> list[str]:
        return [value for node in nodes for value in self._value(node)]

    def _spend(self, room: int) -> None:
        self._room -= room
        if self._room < 0:
            raise UnreadableScriptError

    def _block(self, nodes: Sequence[ScriptNode], **bound: list[str]) -> list[str]:
        """Read statements that may not run, with some variables bound for their length."""
        outer = {name: self._variables.get(name, [UNKNOWN]) for name in bound}
        self._variables |= bound
        self._blocks += 1
        values = self._values(nodes)
        self._blocks -= 1
        self._variables |= outer
        return values

    def _set(self, name: str, values: list[str]) -> None:
        """Set a variable. Inside a block, it may also keep its earlier value."""
        earlier = self._variables.get(name, []) if self._blocks else []
        self._variables[name] = list(dict.fromkeys([*earlier, *values]))

    def _variable(self, node: ScriptNode) -> list[str]:
        name = variable_name(node.text)
        if name in self._variables:
            return self._variables[name]
        if re.match(r"\w:[\\/]", name):
            self._give_up()  # `${C:\file}` is the file's content
        return [environment_value(name[4:]) if name.startswith("env:") else UNKNOWN]

    def _group(self, node: ScriptNode) -> list[str]:
        values = self._values(node.parts)
        return [] if node.text == "condition" else values

    def _loop(self, node: ScriptNode) -> list[str]:
        return self._block(node.parts[1:], **{variable_name(node.text): self._value(node.parts[0])})

    def _table(self, node: ScriptNode) -> list[str]:
        pairs = zip(node.parts[::2], node.parts[1::2], strict=True)
        entries = {"".join(self._value(key)).lower(): self._value(value) for key, value in pairs}
        self._last_table = entries
        return [value for values in entries.values() for value in values]

    def _type(self, node: ScriptNode) -> list[str]:
        if not is_harmless_type(node.text):
            self._give_up()
        return []

    def _property(self, node: ScriptNode) -> list[str]:
        name, target = node.text.lower(), node.parts[0]
        values = self._values(node.parts)
        if target.kind is Syntax.VARIABLE:
            entries = self._tables.get(variable_name(target.text), {})
            if name in entries:
                return entries[name]
        if name in words("windows_commands", "parent_properties"):
            return joined_paths(values, [".."])
        return values if name in words("windows_commands", "path_properties") else [UNKNOWN]

    def _index(self, node: ScriptNode) -> list[str]:
        values = self._value(node.parts[0])
        self._value(node.parts[1])
        return values if len(values) > 1 or "*" in "".join(values) else [UNKNOWN, *values]

    def _expression(self, node: ScriptNode) -> list[str]:
        operators = [part.text for part in node.parts if part.kind is Syntax.OPERATOR]
        operands: list[list[str]] = []
        previous = node
        for part in node.parts:
            if part.kind is Syntax.TYPE:
                self._value(part)
                operators += ["cast"] * (short_name(part.text) in ("char", "byte"))
            elif part.kind is not Syntax.OPERATOR:
                values = self._value(part)
                # What is replaced does not go into the result.
                is_pattern = previous.kind is Syntax.OPERATOR and previous.text.endswith("replace")
                operands.append([] if is_pattern else values)
            previous = part
        every = [value for values in operands for value in values]
        if set(operators) <= {",", "??"}:
            return every
        if set(operators) == {"+"}:
            # With a list on the left, `+` appends.
            return self._concatenated(operands) + every * (len(operands[0]) != 1)
        return [UNKNOWN, *every]

    def _concatenated(self, pieces: Iterable[list[str]]) -> list[str]:
        """Return each string that joins one value from each of the pieces."""
        found: list[list[str]] = [[]]
        for values in filter(None, pieces):
            if len(found) * len(values) > MOST_VALUES:
                raise UnreadableScriptError
            if len(values) > 1:
                self._spend(len(found) * len(values) * len(found[0]))
                found = [[*start, value] for start in found for value in values]
            else:
                self._spend(len(found))
                for start in found:
                    start.extend(values)
        self._spend(sum(len(piece) for start in found for piece in start))
        return ["".join(start) for start in found]


def variable_name(written: str) -> str:
    """Return a variable's name in lower case, without its scope."""
    name = re.sub(r"^(?:global|local|script|private|using|variable):", "", written.lower())
    return "_" if name == "psitem" else name
