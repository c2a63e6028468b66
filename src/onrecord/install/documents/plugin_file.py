"""Writes OpenCode's plugin, a file that is wholly onrecord's, and reads its command back."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

from onrecord.install.documents.document import EditedDocument, SettingEdit

_SETTING = "plugin"
_COMMAND = re.compile(r"^const COMMAND = (\[[\s\S]*?\]);$", re.MULTILINE)


class PluginFile(EditedDocument):
    """A JavaScript file that runs one command on each of the host's events."""

    @property
    def command(self) -> list[str]:
        """The words of the command, or [] if the file is not one that `write` made."""
        with suppress(ValueError):
            if found := _COMMAND.search(self.text):
                return list(map(str, json.loads(found[1])))
        return []

    def write(self, command: Sequence[str]) -> None:
        """Make the file this version's plugin, running `command`."""
        source = files("onrecord.install") / "data" / "opencode_plugin.js"
        line = f"const COMMAND = {json.dumps(list(command))};"
        text = _COMMAND.sub(lambda _: line, source.read_text(encoding="utf-8"), count=1)
        if text != self.text:
            action = "change" if self.text else "add"
            self.edits.append(SettingEdit(action=action, setting=_SETTING, value=list(command)))
            self.text = text

    def clear(self) -> None:
        """Empty the file, which has it deleted."""
        self.edits.append(SettingEdit(action="remove", setting=_SETTING))
        self.text = ""
