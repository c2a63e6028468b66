"""Describes OpenCode's settings and plugin to `setup` and `doctor`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from onrecord.install.checks import DoctorCheck
from onrecord.install.documents import encoded_file
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.nested_settings import Keys
from onrecord.install.hook_entries import Hooks
from onrecord.install.host import HostInstaller
from onrecord.install.launch import NAME, ConfiguredCommand, Launch, recognise
from onrecord.model.errors import InputError

_OUR_TOOLS = (f"{NAME}_*", f"{NAME}*")


class OpenCode(HostInstaller):
    """The `HostInstaller` for OpenCode, whose overrides are documented there.

    It has no command hooks, so a plugin runs the hook, with payloads of the usual shape.
    """

    name = "opencode"
    title = "OpenCode"
    programs = ("opencode",)
    server_keys = ("mcp", NAME)
    server_options: ClassVar[Mapping[str, object]] = {"type": "local"}
    hooks = Hooks({})
    note = "Start it once while online. With any plugin, it first fetches a package of its own."

    @property
    def server_file(self) -> Path:
        """The file that names onrecord, or else any that exists. OpenCode merges the two."""
        found = [file for file in map(encoded_file.read, self._settings_files) if file.data]
        ours = [file for file in found if f'"{NAME}"'.encode() in (file.data or b"")]
        return next((file.path for file in ours or found), self._settings_files[-1])

    @property
    def _settings_files(self) -> tuple[Path, Path]:
        """The two files of its settings, the stronger first."""
        return self.folder / "opencode.jsonc", self.folder / "opencode.json"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "plugins" / f"{NAME}.js"

    def server_command(self, launch: Launch, *, observed: bool) -> dict[str, object]:
        return {"command": launch.words("mcp", "--agent", self.name)}

    def add_hooks(self, draft: PendingFiles, launch: Launch) -> None:
        plugin = draft.plugin(self.hooks_file)
        if plugin.text.strip() and not self.start_hook(draft):
            raise InputError(
                "invalid_settings",
                f"{self.hooks_file} is not a plugin that setup writes. Rename it, then run setup.",
            )
        plugin.write(launch.words("hook", self.name))

    def remove_hooks(self, draft: PendingFiles) -> None:
        if self.start_hook(draft):
            draft.plugin(self.hooks_file).clear()

    def hook_calls(self, draft: PendingFiles) -> list[ConfiguredCommand]:
        return [call] if (call := self.start_hook(draft)) else []

    def start_hook(self, draft: PendingFiles) -> ConfiguredCommand | None:
        return recognise(draft.plugin(self.hooks_file).command, "hook")

    def obstacles(self, draft: PendingFiles) -> Iterator[DoctorCheck]:
        switches: dict[Keys, object] = {
            (*self.server_keys, "enabled"): False,
            **{("tools", pattern): False for pattern in _OUR_TOOLS},
            **{("permission", pattern): "deny" for pattern in _OUR_TOOLS},
        }
        for keys, off in switches.items():
            given = ((path, draft.settings(path).get(keys)) for path in self._settings_files)
            path, value = next((each for each in given if each[1] is not None), (None, None))
            if value == off:
                yield DoctorCheck.failed(
                    link="settings",
                    detail="The memory tools are turned off.",
                    fix=f"Take {'.'.join(map(str, keys))} out of {path}.",
                )
