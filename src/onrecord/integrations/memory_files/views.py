"""Words files, folders and the write gate's outcomes for a model."""

from collections.abc import Iterable, Sequence

from onrecord.integrations.memory_files.paths import Place, written
from onrecord.integrations.memory_files.versions import MemoryFile
from onrecord.model.display import day, short
from onrecord.model.recall import FENCE, NOTICE, quote
from onrecord.model.results import Outcome, Record
from onrecord.model.vocabulary import Freshness

_DEPTH = 2


def file_view(file: MemoryFile, freshness: Freshness, first: int, last: int) -> str:
    """Return the lines `first` to `last` of a file, numbered, under a label that says whose it is.

    No label starts with a line number, so the text cannot pass for one.
    """
    current = file.current
    stale = "" if freshness is Freshness.CURRENT else f", {freshness}"
    head = [f"{written(file.place)} {_label(current)}, by {current.writer}{stale}"]
    if not current.trust.vouched:
        head += [
            f'The earlier version {_label(record)} is the one that `recall` gives for "act".'
            for record in file.records
            if record.trust.vouched
        ]
    lines = enumerate(file.text.split("\n")[first - 1 : last], first)
    return _fenced([*head, *(f"{n:6}\t{quote(line).removeprefix('> ')}" for n, line in lines)])


def listed(folder: Place, files: Iterable[MemoryFile]) -> list[MemoryFile]:
    """Return the files that a listing of the folder covers, which are those not hidden."""
    return [f for f in files if not any(name[0] == "." for name in f.place[len(folder) :][:_DEPTH])]


def folder_view(folder: Place, files: Sequence[MemoryFile]) -> str:
    """Return a folder's files and folders, two levels deep, with their sizes and labels."""
    sizes: dict[Place, int] = {folder: 0}
    for file in files:
        for depth in range(len(folder), min(len(file.place), len(folder) + _DEPTH) + 1):
            place = file.place[:depth]
            sizes[place] = sizes.get(place, 0) + len(file.text.encode())
    labels = {file.place: f"\t{_label(file.current)}" for file in files}
    rows = (f"{size}B\t{written(place)}{labels.get(place, '/')}" for place, size in sizes.items())
    return _fenced([f"Files and folders up to {_DEPTH} levels deep, except hidden ones:", *rows])


def stored(done: str, outcome: Outcome) -> str:
    """Return the reply to a change that took effect, with what the gate made of it."""
    notes = "".join(f"; {reason.explanation}" for reason in outcome.reasons)
    return f"{done} [{short(outcome.id or '')}] {outcome.trust}{notes}."


def not_stored(place: Place, outcome: Outcome) -> str:
    """Return the reply to a change that the gate held or refused. It quotes none of the text."""
    why = "; ".join(reason.explanation for reason in outcome.reasons)
    fate = "is held for the user's review" if outcome.status.held else "was refused"
    return f"{written(place)} is unchanged. The change {fate}: {why}."


def _label(record: Record) -> str:
    trust = f"{record.trust} from {record.source}" if record.source.outside else record.trust
    warning = "" if record.trust.vouched else ", unvouched"
    return f"[{short(record.id)}] {trust}, {day(record.at)}{warning}"


def _fenced(lines: Iterable[str]) -> str:
    return "\n".join([f"<{FENCE}>", NOTICE, *lines, f"</{FENCE}>"])
