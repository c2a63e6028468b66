"""Reads a settings file, and writes it back with its encoding, line ends and permissions."""

import os
import re
import stat
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from difflib import SequenceMatcher
from pathlib import Path

from onrecord.files import text_files
from onrecord.files.folders import FOLDER_MODE, sync_file
from onrecord.files.permissions import FILE_MODE
from onrecord.model.errors import InputError
from onrecord.model.value import Value

_BACKUP_SUFFIX = ".onrecord-backup"
_LINE_END = re.compile(r"\r\n|\r|\n")


class File(Value):
    """A file's path, and its bytes as they were read."""

    path: Path
    data: bytes | None  # None if there is no such file

    @property
    def text(self) -> str:
        """The decoded content, or "" if the file does not exist."""
        return text_files.decode(self.data or b"", str(self.path))

    @property
    def encoding(self) -> str:
        """The name of the file's text encoding."""
        return text_files.encoding_of(self.data or b"")

    @property
    def mark(self) -> str:
        """The file's byte order mark, or "" if it has none."""
        return text_files.byte_order_mark(self.data or b"")

    @property
    def backup(self) -> Path:
        """The path of the file's backup.

        For a symbolic link it is beside the link, since the target is often in a public repository.
        """
        return self.path.with_name(self.path.name + _BACKUP_SUFFIX)

    def encode(self, text: str) -> bytes:
        """Return `text` with this file's encoding, byte order mark and line ends."""
        old = (self.data or b"").decode(self.encoding)
        return _with_line_ends(self.mark + text, old).encode(self.encoding)


class Rewrite(Value):
    """A pending replacement or deletion of one file."""

    file: File
    data: bytes | None  # None deletes the file

    @property
    def needs_backup(self) -> bool:
        """Whether the file must be backed up first.

        The first backup is never replaced. A file being deleted needs none: it held only our
        entries.
        """
        return None not in (self.file.data, self.data) and not os.path.lexists(self.file.backup)


def read(path: Path) -> File:
    """Read a file. If it does not exist, the result's `data` is None."""
    with _errors("read", path):
        try:
            return File(path=path, data=path.read_bytes())
        except FileNotFoundError:
            return File(path=path, data=None)


def write_all(rewrites: Sequence[Rewrite]) -> None:
    """Apply the rewrites, making backups where they are needed.

    Every file is staged before any is replaced, so a full disk or a denied write changes none.
    """
    with ExitStack() as cleanup:
        moves = [move for rewrite in rewrites for move in _stage_rewrite(rewrite, cleanup)]
        for staged, target in moves:
            with _errors("write", target):
                if staged:
                    staged.replace(target)
                else:
                    target.unlink()


def refuse_read_only(path: Path) -> None:
    """Raise `InputError` if `path` exists and is read-only.

    Renaming over a read-only file would succeed, against its owner's wish.
    """
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise InputError(
            "unwritable",
            f"{path} is read-only. Make it writable, or choose the other agents with --host.",
        )


def _stage_rewrite(rewrite: Rewrite, cleanup: ExitStack) -> Iterator[tuple[Path | None, Path]]:
    """Stage a file and its backup, and yield (staged, target) pairs; None means delete."""
    file = rewrite.file
    if rewrite.needs_backup:
        yield _stage(file.backup, file.data or b"", cleanup), file.backup
    target = Path(os.path.realpath(file.path))
    yield None if rewrite.data is None else _stage(target, rewrite.data, cleanup), target


def _stage(target: Path, data: bytes, cleanup: ExitStack) -> Path:
    """Write `data` to a temporary file beside `target`, and return its path."""
    with _errors("write", target):
        target.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        staged = Path(name)
        cleanup.callback(staged.unlink, missing_ok=True)
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            sync_file(descriptor)
        _copy_access(target, staged)
    return staged


def _copy_access(target: Path, staged: Path) -> None:
    """Give the staged file the target's owner and mode, or a private mode if it is new."""
    if not target.exists():
        staged.chmod(FILE_MODE)
        return
    old = target.stat()
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(staged, old.st_uid, old.st_gid)
    staged.chmod(stat.S_IMODE(old.st_mode))


def _with_line_ends(text: str, old: str) -> str:
    """Return `text` with the line ends of `old`.

    Each line that is also in `old` keeps its own line end. New lines get the most common one.
    """
    old_ends = _LINE_END.findall(old)
    usual = Counter(old_ends).most_common(1)[0][0] if old_ends else "\n"
    if len(set(old_ends)) <= 1:
        return text.replace("\n", usual)
    *lines, last = text.split("\n")
    ends = [usual] * len(lines)
    matcher = SequenceMatcher(None, _LINE_END.split(old)[:-1], lines)
    for was, now, size in matcher.get_matching_blocks():
        ends[now : now + size] = old_ends[was : was + size]
    return "".join(line + end for line, end in zip(lines, ends, strict=True)) + last


@contextmanager
def _errors(verb: str, path: Path) -> Iterator[None]:
    """Turn an `OSError` from reading or writing `path` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            "unreadable" if verb == "read" else "unwritable",
            f"Cannot {verb} {path}: {error.strerror}. Check the path and its permissions.",
        ) from error
