"""Copies what a session writes to its host's own memory files, if capture is on.

Only a call's own changes are copied. No session is responsible for what changed between calls, so
removed entries are retired and new entries are left to `onrecord import`.
"""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from onrecord.files.real_paths import real_path
from onrecord.hooks.backend import HookBackend
from onrecord.hooks.host_memory.locations import MemoryLocation, MemoryPlaces
from onrecord.hooks.site import HookSite
from onrecord.model import limits
from onrecord.model.actions import ToolUse
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import ToolCall
from onrecord.store.flags import FlagFiles
from onrecord.vault.settings import read_settings


class HostMemory:
    """Watches the host's memory files around each tool call, and copies the changes.

    No method raises an `OnrecordError`: a copy that fails must not leave a call unchecked.
    """

    def __init__(self, site: HookSite, backend: HookBackend) -> None:
        self._site, self._backend = site, backend
        self._flags, self._retry_flag = FlagFiles(site.folder, "turns"), f"{site.session}.owed"

    def start(self) -> None:
        """Catch up with the changes made since a hook last looked at the files."""
        with suppress(OnrecordError):
            if self._is_on:
                self._catch_up(self._places.own)

    def before(self, call: ToolCall, use: ToolUse) -> None:
        """Snapshot the files that a call may change. Run this before its text is judged."""
        with suppress(OnrecordError):
            if (places := self._touched(use)) and self._is_on:
                from onrecord.hooks.host_memory.new_entries import note_earlier_codes

                note_earlier_codes(self._site, call, use)
                if not self._flags.has(self._retry_flag):
                    self._catch_up(places)

    def after(self, call: ToolCall, use: ToolUse, *, off_record: bool) -> None:
        """Copy what a call has changed.

        What it typed off the record is noted even if capture is off, for `onrecord import`.
        """
        with suppress(OnrecordError):
            places = self._touched(use)
            if places and off_record:
                from onrecord.hooks.host_memory.new_entries import note_off_record

                note_off_record(self._site, use.authored[: limits.TEXT_BYTES])
            if places and self._is_on:
                self._copy(places, call, use, off_record=off_record)

    def stop(self, *, off_record: bool) -> None:
        """Retry the copies that failed because the ledger was busy or the server unreachable."""
        with suppress(OnrecordError):
            if self._flags.drop(self._retry_flag) and self._is_on:
                self._copy(self._places.own, None, ToolUse(), off_record=off_record)

    def _catch_up(self, places: Collection[MemoryLocation]) -> None:
        """Retire the entries removed since the last snapshot, and take a new snapshot."""
        from onrecord.hooks.host_memory.file_snapshots import MemorySnapshot

        for place in places:
            snapshot = MemorySnapshot(self._site.folder, self._site.principal, place)
            if snapshot.removed_keys and not place.versioned:
                from onrecord.model.host_memory import MemoryChange

                change = MemoryChange(place=place.path, personal=place.personal)
                self._backend.copy_memory(change.replace(removed=snapshot.removed_keys))
            snapshot.save()

    def _copy(
        self,
        places: Collection[MemoryLocation],
        call: ToolCall | None,
        use: ToolUse,
        *,
        off_record: bool,
    ) -> None:
        """Send each location's change to the backend, leaving a retry flag if that fails."""
        from onrecord.hooks.host_memory.file_snapshots import MemorySnapshot
        from onrecord.hooks.host_memory.new_entries import CallEntries

        entries, was_owed = CallEntries(self._site, call, use), self._flags.has(self._retry_flag)
        # Set the flag first, since the hook's deadline may cut the attempt short.
        self._flags.put(self._retry_flag)
        for place in places:
            snapshot = MemorySnapshot(self._site.folder, self._site.principal, place)
            change = entries.change(place, snapshot, off_record=off_record)
            if change.added or change.removed:
                self._backend.copy_memory(change)
            snapshot.save()
        if not was_owed:
            self._flags.drop(self._retry_flag)

    def _touched(self, use: ToolUse) -> list[MemoryLocation]:
        """Return the memory locations that a call may change."""
        acts = use.writes or use.destroys or use.command
        if not acts or not MemoryPlaces.exist_for(self._site.host):
            return []
        workspace, places = self._site.workspace, self._places
        paths = workspace.resolved([*use.writes, *use.destroys])
        found = [place for path in paths for place in places.around(path)]
        if use.command:
            named = [real_path(workspace.current), *workspace.resolved(use.names)]
            found += [p for path in named for p in places.around(path) if len(p.path) <= len(path)]
            found += places.own if places.may_be_named_in(use.command) else []
        return list(dict.fromkeys(found))

    @property
    def _is_on(self) -> bool:
        return MemoryPlaces.exist_for(self._site.host) and read_settings(self._site.folder).capture

    @cached_property
    def _places(self) -> MemoryPlaces:
        return MemoryPlaces(self._site.host, self._site.workspace.roots)
