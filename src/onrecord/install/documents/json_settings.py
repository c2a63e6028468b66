"""Edits JSON by splicing its text, so that comments, order and layout stay."""

import json
import re
from typing import Any

from onrecord.install.documents import json_syntax
from onrecord.install.documents.json_syntax import JsonNode, Member
from onrecord.install.documents.nested_settings import Keys, NestedSettings

_USUAL_INDENT = "  "
_INDENT = re.compile(r"[ \t]*")


class JsonSettings(NestedSettings):
    """`NestedSettings` for a JSON file, which may have comments and trailing commas."""

    def _parse(self) -> Any:
        try:
            root = json_syntax.parse(self.text)
        except json.JSONDecodeError as error:
            detail = re.sub(r"( starting)? at$", "", error.msg)
            raise self.mistake(error.lineno, f"not valid JSON ({detail})") from None
        if root is None:
            self.text += "\n{}\n" if self.text.rpartition("\n")[2] else "{}\n"
            return self._parse()
        self._root = root
        if not isinstance(root.value, dict):
            raise self.mistake(self._line_of(()), "the settings are not enclosed in { }")
        return root.value

    def _with(self, keys: Keys, value: Any) -> str:
        parent = self._node(keys[:-1])
        if member := parent.member(keys[-1]):
            written = self._written(value, self._own_indent(member))
            return _splice(self.text, member.node.start, member.node.end, written)
        label = "" if isinstance(keys[-1], int) else f"{json.dumps(keys[-1])}: "
        add = self._add_last if parent.members else self._add_first
        return add(parent, label, value)

    def _add_first(self, parent: JsonNode, label: str, value: Any) -> str:
        """Return the text with a member added to an empty object or list."""
        outer = self._line_indent(parent.start)
        inner = outer + self._indent_step()
        line = f"\n{inner}{label}{self._written(value, inner)}"
        at = self._end_of_content(parent)
        return _splice(self.text, at, at, line if self.text[at] == "\n" else f"{line}\n{outer}")

    def _add_last(self, parent: JsonNode, label: str, value: Any) -> str:
        """Return the text with a member appended, in the layout of the one before it."""
        last = parent.members[-1]
        indent = self._own_indent(last)
        written = label + self._written(value, indent)
        if indent is None:
            return _splice(self.text, last.node.end, last.node.end, f", {written}")
        at = self._end_of_content(parent)
        if last.comma is not None:
            return _splice(self.text, at, at, f"\n{indent}{written},")
        text = _splice(self.text, at, at, f"\n{indent}{written}")
        return _splice(text, last.node.end, last.node.end, ",")

    def _without(self, keys: Keys) -> str:
        parent = self._node(keys[:-1])
        member = self._member(keys)
        text = self.text
        if member.comma is not None:
            text = _splice(text, member.comma, member.comma + 1)
        text = _cut(text, member)
        if len(parent.members) == 1:
            closer = parent.end - 1 - (len(self.text) - len(text))
            blank = not text[parent.start + 1 : closer].strip()
            return _splice(text, parent.start + 1, closer) if blank else text
        comma = parent.members[-2].comma
        return _splice(text, comma, comma + 1) if member.comma is None and comma else text

    def _line_of(self, keys: Keys) -> int:
        return self.text.count("\n", 0, self._node(keys).start) + 1

    def _has_comment(self, keys: Keys) -> bool:
        node = self._node(keys)
        return bool(self.text[node.start + 1 : node.end - 1].strip())

    def _node(self, keys: Keys) -> JsonNode:
        return self._member(keys).node if keys else self._root

    def _member(self, keys: Keys) -> Member:
        member = self._node(keys[:-1]).member(keys[-1])
        if member is None:
            raise KeyError(keys)
        return member

    def _written(self, value: Any, indent: str | None) -> str:
        """Return `value` as JSON indented by `indent`, or on one line if that is None."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self._indent_step())
        return lines.replace("\n", f"\n{indent}")

    def _end_of_content(self, parent: JsonNode) -> int:
        """Return the offset at which to insert a new last member of `parent`.

        It follows any comment after the last member, which must stay on that member's line.
        """
        end = len(self.text[: parent.end - 1].rstrip())
        line_end = self.text.find("\n", end, parent.end)
        return end if line_end < 0 else line_end

    def _indent_step(self) -> str:
        return next(filter(None, map(self._own_indent, self._root.members)), _USUAL_INDENT)

    def _own_indent(self, member: Member) -> str | None:
        """Return a member's indentation, or None if something precedes it on its line."""
        before = self.text[self.text.rfind("\n", 0, member.start) + 1 : member.start]
        return None if before.strip() else before

    def _line_indent(self, at: int) -> str:
        indent = _INDENT.match(self.text, self.text.rfind("\n", 0, at) + 1)
        return indent[0] if indent else ""


def _cut(text: str, member: Member) -> str:
    """Return `text` without a member.

    Its lines go too if it has them to itself. Otherwise the spaces on one side of it do.
    """
    before, after = text[: member.start], text[member.node.end :]
    head, tail = before.rstrip(" \t"), after.lstrip(" \t")
    if head.endswith("\n") and tail.startswith("\n"):
        return head + tail[1:]
    return head + after if member.comma is None else before + tail


def _splice(text: str, start: int, end: int, new: str = "") -> str:
    return text[:start] + new + text[end:]
