"""The base class that describes an agent host to `setup` and `doctor`."""

import os
import shutil
from abc import ABC
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.documents import json_syntax
from onrecord.install.documents.document import EditedDocument
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.nested_settings import Keys
from onrecord.install.hook_entries import Hooks
from onrecord.install.launch import NAME, ConfiguredCommand, Launch, hook_call, server_call
from onrecord.model.hosts import HOSTS
from onrecord.model.value import Value


class MemorySetting(Value):
    """The setting that turns a host's built-in memory on and off."""

    keys: Keys
    default: bool


class HostInstaller(ABC):
    """A description of where one host keeps its settings and what onrecord adds there."""

    name: ClassVar[str]
    title: ClassVar[str]
    programs: ClassVar[tuple[str, ...]]
    server_keys: ClassVar[Keys] = ("mcpServers", NAME)
    server_options: ClassVar[Mapping[str, object]] = {}
    hooks: ClassVar[Hooks | None] = None
    memory_switch: ClassVar[MemorySetting | None] = None
    # JSON extensions that our editor accepts, but that make the host ignore its hooks file.
    rejected_syntax: ClassVar[tuple[str, ...]] = ()
    has_unhooked_tools: ClassVar[bool] = False
    note: ClassVar[str] = ""  # what else a new user should know about this host

    @property
    def folder(self) -> Path:
        """The host's configuration folder."""
        return Path(HOSTS[self.name].folder(str(Path.home()), os.environ))

    @property
    def server_file(self) -> Path:
        """The file that lists the host's MCP servers."""
        return self.folder / "settings.json"

    @property
    def hooks_file(self) -> Path:
        """The file that lists the host's hooks."""
        return self.server_file

    @property
    def memory_switch_file(self) -> Path:
        """The file that holds the `memory_switch` setting."""
        return self.server_file

    @property
    def instructions_file(self) -> Path | None:
        """The host's global Markdown instructions, or None if setup edits none."""
        return None

    def is_installed(self) -> bool:
        """Return whether the host's folder, server file or program exists."""
        traces = (self.folder, self.server_file)
        return any(map(os.path.exists, traces)) or any(map(shutil.which, self.programs))

    def server_entry(self, draft: PendingFiles) -> object:
        """Return the MCP server entry named onrecord, or None if there is none."""
        return draft.settings(self.server_file).get(self.server_keys)

    def calls(self, draft: PendingFiles) -> list[ConfiguredCommand]:
        """Return every onrecord command in the host's server and hook settings."""
        server = server_call(self.server_entry(draft))
        return [*filter(None, [server]), *self.hook_calls(draft)]

    def server_command(self, launch: Launch, *, observed: bool) -> dict[str, object]:
        """Return the part of the server entry that says what to run."""
        return launch.server(self.name, observed=observed)

    def add_hooks(self, draft: PendingFiles, launch: Launch) -> None:
        """Add or update our hooks, if the host has any."""
        if self.hooks:
            self.hooks.add(draft.settings(self.hooks_file), launch.hook(self.name))

    def remove_hooks(self, draft: PendingFiles) -> None:
        """Undo `add_hooks`."""
        if self.hooks:
            self.hooks.remove(draft.settings(self.hooks_file))

    def hook_calls(self, draft: PendingFiles) -> list[ConfiguredCommand]:
        """Return every onrecord command among the host's hooks."""
        if not self.hooks:
            return []
        settings = draft.settings(self.hooks_file)
        calls = (hook_call(settings.get(keys)) for keys in self.hooks.everywhere(settings))
        return [call for call in calls if call]

    def start_hook(self, draft: PendingFiles) -> ConfiguredCommand | None:
        """Return the onrecord command that the host runs when a session starts, if any."""
        if not self.hooks:
            return None
        settings = draft.settings(self.hooks_file)
        keys = self.hooks.active(settings, self.hooks.start_event)
        return hook_call(settings.get(keys)) if keys else None

    def pass_environment(self, draft: PendingFiles) -> None:
        """Have the host pass on the variables that move the model's cache, if it filters them."""
        return

    def allow_tools(self, draft: PendingFiles) -> None:
        """Let the host use our tools without asking, if `server_options` is not enough."""
        return

    def disallow_tools(self, draft: PendingFiles) -> None:
        """Undo `allow_tools`."""
        return

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        """Yield a failed check for each setting that keeps our entries from working.

        These are left for the user to change.
        """
        if self.rejected_syntax:
            yield from self._unreadable(draft.settings(self.hooks_file))

    def removal_steps(self, draft: PendingFiles) -> Iterator[str]:
        """Yield what the user must do by hand after removal.

        `draft` holds the files as they are before anything is removed.
        """
        return iter(())

    def _unreadable(self, document: EditedDocument) -> Iterator[DoctorCheck]:
        """Yield a failed check for the first syntax in the file that the host rejects."""
        marks = [(json_syntax.BYTE_ORDER_MARK, 0)] if document.file.mark else []
        for what, at in [*marks, *json_syntax.nonstandard_syntax(document.text)]:
            if what in self.rejected_syntax:
                line = document.text.count("\n", 0, at) + 1
                detail = f"It cannot read {document.file.path}, which has {what} on line {line}."
                yield DoctorCheck.failed(
                    "settings", detail, "Take that out, and save it as plain UTF-8."
                )
                return
