"""Carries out the commands of Anthropic's memory tool. It needs none of their library."""

from collections.abc import Callable, Mapping, Sequence

from onrecord.integrations.memory_files import views
from onrecord.integrations.memory_files.paths import ROOT, Place, read_path, written
from onrecord.integrations.memory_files.versions import FileVersions, MemoryFile
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.model.results import Outcome
from onrecord.model.vocabulary import Status
from onrecord.vault.session import Session

Command = Mapping[str, object]

_IN_EFFECT = (Status.ACTIVE, Status.DUPLICATE)
_AROUND = 2  # the lines shown on each side of a replacement
_MOST_LINES = 1 << 30


def perform(session: Session, command: Command) -> str:
    """Carry out one command, and return the reply for the model.

    Raises:
        InputError: The command is invalid, or its change was held or refused (`rejected`).
        StoreError: The vault cannot be read or written.
    """
    files, name = FileVersions(session), command.get("command")
    if name == "view":
        return _view(files, read_path(command.get("path")), command.get("view_range"))
    if not isinstance(name, str) or name not in _CHANGES:
        raise InputError("unknown_field", f"Give a command: view, {', '.join(_CHANGES)}.")
    with files.editing():
        return _CHANGES[name](files, command)


def _view(files: FileVersions, place: Place, lines: object) -> str:
    if (file := files.at(place)).exists:
        return _shown(files, file, *_read_range(lines))
    if not (found := files.within(place)) and place != ROOT:
        raise _missing(place)
    files.show(found := views.listed(place, found))
    return views.folder_view(place, found)


def _create(files: FileVersions, command: Command) -> str:
    place, text = read_path(command.get("path")), _text(command, "file_text")
    _require_free(files, place)
    return _reply(place, f"Created {written(place)}", files.save(files.at(place), text))


def _replace(files: FileVersions, command: Command) -> str:
    old, new = _text(command, "old_str"), _text(command, "new_str")
    file = _opened(files, command)
    before, found, after = file.text.partition(old) if old else ("", "", "")
    if not found:
        raise InputError("not_found", "old_str is not in the file. View it, and copy the text.")
    if (count := file.text.count(old)) > 1:
        raise InputError("invalid_text", f"old_str is in the file {count} times. Give more of it.")
    outcome = files.save(file, before + new + after)
    reply = _reply(file.place, f"Edited {written(file.place)}", outcome)
    line = before.count("\n") + 1
    # Read back, since the gate may have removed a credential.
    around = max(line - _AROUND, 1), line + new.count("\n") + _AROUND
    return f"{reply}\n{_shown(files, files.at(file.place), *around)}"


def _insert(files: FileVersions, command: Command) -> str:
    text, file = _text(command, "insert_text"), _opened(files, command)
    lines = file.text.removesuffix("\n").split("\n") if file.text else []
    after = inputs.number(command.get("insert_line"), "insert_line", 0, len(lines))
    lines.insert(after, text.rstrip("\n"))
    outcome = files.save(file, "\n".join(lines).removesuffix("\n") + "\n")
    return _reply(file.place, f"Edited {written(file.place)}", outcome)


def _delete(files: FileVersions, command: Command) -> str:
    place = read_path(command.get("path"))
    outcomes = [(file, files.delete(file)) for file in _below_root(files, place)]
    _require_all(files, outcomes)
    return f"Deleted {written(place)}. The user has been asked to erase its history."


def _rename(files: FileVersions, command: Command) -> str:
    old, new = read_path(command.get("old_path")), read_path(command.get("new_path"))
    moved = _below_root(files, old)
    if new[: len(old)] == old:
        raise InputError("invalid_name", "Give a new path that is outside the old one.")
    _require_free(files, new)
    places = [read_path(written((*new, *file.place[len(old) :]))) for file in moved]
    _require_all(files, [(f, files.move(f, to)) for f, to in zip(moved, places, strict=True)])
    return f"Renamed {written(old)} to {written(new)}."


_CHANGES: dict[str, Callable[[FileVersions, Command], str]] = {
    "create": _create,
    "str_replace": _replace,
    "insert": _insert,
    "delete": _delete,
    "rename": _rename,
}


def _text(command: Command, field: str) -> str:
    """Return a text of the command with LF line breaks, and without a byte order mark."""
    return inputs.string(command.get(field), field).removeprefix("\ufeff").replace("\r\n", "\n")


def _read_range(lines: object) -> tuple[int, int]:
    """Return the first and last line of a `view_range`, in which -1 means the end."""
    match lines:
        case None | []:
            return 1, _MOST_LINES
        case [int(first), int(last)] if last == -1 or last >= max(first, 1):
            return max(first, 1), _MOST_LINES if last == -1 else last
    raise InputError("invalid_number", "Give view_range as [first, last]; -1 means the end.")


def _shown(files: FileVersions, file: MemoryFile, first: int, last: int) -> str:
    if not file.exists or not (verdict := files.show([file])[file.current.id]).record:
        raise _missing(file.place)
    return views.file_view(file, verdict.freshness, first, last)


def _opened(files: FileVersions, command: Command) -> MemoryFile:
    """Return the file to edit. Even a failed edit tells of its text, so it counts as shown."""
    if not (file := files.at(read_path(command.get("path")))).exists:
        raise _missing(file.place)
    files.show([file])
    return file


def _below_root(files: FileVersions, place: Place) -> list[MemoryFile]:
    """Return the file at a place, or the files of the folder there."""
    if place == ROOT:
        raise InputError("invalid_name", "/memories itself stays. Name a file or folder in it.")
    if not (found := files.within(place)):
        raise _missing(place)
    return found


def _require_free(files: FileVersions, place: Place) -> None:
    """Raise `InputError` if there is a file or folder at a place, or a file above it."""
    if place == ROOT or files.within(place):
        raise InputError("invalid_name", f"{written(place)} exists. Edit it, or use another path.")
    for above in (place[:depth] for depth in range(len(ROOT) + 1, len(place))):
        if files.at(above).exists:
            raise InputError("invalid_name", f"{written(above)} is a file. Use another folder.")


def _reply(place: Place, done: str, outcome: Outcome) -> str:
    if outcome.status not in _IN_EFFECT:
        raise InputError("rejected", views.not_stored(place, outcome))
    return views.stored(done, outcome)


def _require_all(files: FileVersions, outcomes: Sequence[tuple[MemoryFile, Outcome]]) -> None:
    """Raise `InputError` naming the files whose change did not take effect, if there are any."""
    if failed := [pair for pair in outcomes if pair[1].status not in _IN_EFFECT]:
        files.show(file for file, _ in failed)
        told = " ".join(views.not_stored(file.place, outcome) for file, outcome in failed)
        rest = " The other files are done." if len(failed) < len(outcomes) else ""
        raise InputError("rejected", told + rest)


def _missing(place: Place) -> InputError:
    return InputError("not_found", f"There is no file {written(place)}. View /memories.")
