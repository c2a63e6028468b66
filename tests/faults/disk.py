"""A disk that can fail or lose power at any step, under SQLite and under plain files alike.

It promises no more than POSIX does. A file's bytes are durable once the file is synced, and its
name once its folder is. Until then each sector may be old or new, though never half of each.
"""

import builtins
import errno
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import apsw
import pytest

SECTOR = 512

_open = builtins.open


class Step(NamedTuple):
    kind: str  # create, write, sync, truncate, rename or remove
    path: str
    grows: bool = False


class Moment(NamedTuple):
    """By path, what the running system sees and what has reached the disk. None is a folder."""

    seen: dict[str, bytes | None]
    synced: dict[str, bytes | None]
    # For each name that is seen, the synced bytes of the file that it now leads to.
    behind: dict[str, bytes | None]

    def nothing_unsynced(self, _):
        return self.synced

    def everything(self, _):
        """What a killed process leaves."""
        return self.seen

    def plain_files_only(self, _):
        databases = {path: data for path, data in self.synced.items() if ".db" in path}
        return {path: data for path, data in self.seen.items() if ".db" not in path} | databases

    def some_sectors(self, rng):
        image = {}
        for path in sorted({*self.seen, *self.synced}):
            if rng.random() < 0.3:
                image |= {path: self.synced[path]} if path in self.synced else {}
            elif path in self.seen:
                image[path] = _mixed(self.behind[path], self.seen[path], rng)
        return image


POWER_CUTS = (
    Moment.nothing_unsynced,
    Moment.everything,
    Moment.plain_files_only,
    Moment.some_sectors,
)


def _mixed(old, new, rng):
    if old == new:
        return new
    size, odds = len(rng.choice([old, new, new])), rng.choice([0.5, 0.99])
    old, new = old.ljust(size, b"\0"), new + old[len(new) :]
    starts = range(0, size, SECTOR)
    return b"".join((new if rng.random() < odds else old)[n : n + SECTOR] for n in starts)[:size]


def picture(root):
    """Everything under `root`, but for SQLite's shared memory, which each first opener resets."""
    paths = (path for path in Path(root).rglob("*") if not path.name.endswith("-shm"))
    return {str(path): None if path.is_dir() else path.read_bytes() for path in paths}


def restore(root, image):
    """What is in a lost folder is lost with it."""
    shutil.rmtree(root)
    os.mkdir(root)
    for name, data in sorted(image.items()):
        if (path := Path(name)).parent.is_dir():
            path.mkdir(0o700) if data is None else path.write_bytes(data)


class Watched:
    """Calls `before` ahead of each step under `root`. It fails the step by raising `OSError`."""

    def __init__(self, root, before=lambda step: None):
        self.root, self.steps, self._before = str(root), [], before

    def step(self, kind, path, *, grows=False):
        if os.fspath(path).startswith(self.root):
            self.steps.append(step := Step(kind, os.fspath(path), grows))
            self._before(step)

    def write(self, path, data, grows, write):
        """A write that fails may have put down its first sectors."""
        try:
            self.step("write", path, grows=grows)
        except OSError:
            if part := data[: len(data) // 2 // SECTOR * SECTOR]:
                write(part)
            raise
        return write(data)

    def sync(self, path, *, and_name=False):
        self.step("sync", path)

    def created(self, path):
        pass

    @contextmanager
    def mounted(self):
        vfs = _Vfs(self)
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(apsw, "Connection", _Connection)
                _intercept_plain_files(self, patch)
                yield
        finally:
            vfs.unregister()


class Disk(Watched):
    """Knows what has been synced. It reads the databases' files, so it is for one process only."""

    def __init__(self, root, before):
        super().__init__(root, before)
        self._files = {}  # by inode, the file that has it now
        self._names = {path: self._file(path) for path in picture(root)}
        self._bytes = {self._file(path): data for path, data in picture(root).items()}

    def moment(self):
        seen = picture(self.root)
        behind = {
            p: d if d is None else self._bytes.get(self._file(p), b"") for p, d in seen.items()
        }
        synced = {path: self._bytes.get(file, b"") for path, file in self._names.items()}
        return Moment(seen, synced, behind)

    def sync(self, path, *, and_name=False):
        super().sync(path)
        if not path.startswith(self.root):
            return
        if os.path.isdir(path):
            self._names = {p: f for p, f in self._names.items() if os.path.dirname(p) != path}
            for entry in Path(path).iterdir():
                self._names[str(entry)] = self._file(entry)
                if entry.is_dir():
                    self._bytes[self._file(entry)] = None
        else:
            self._bytes[self._file(path)] = Path(path).read_bytes()
            if and_name:
                self._names[path] = self._file(path)

    def created(self, path):
        """The system may give a new file the inode of a removed one."""
        self._files.pop(os.stat(path).st_ino, None)

    def _file(self, path):
        return self._files.setdefault(os.stat(path).st_ino, object())


def _intercept_plain_files(disk, patch):
    def intercept(name, kind, path_of=lambda path, *_: path):
        real = getattr(os, name)

        def call(*arguments, **options):
            disk.step(kind, path_of(*arguments), grows=name == "posix_fallocate")
            return real(*arguments, **options)

        patch.setattr(os, name, call)

    def creating(real, creates):
        def call(path, *arguments, **options):
            if new := creates(*arguments) and not os.path.lexists(path):
                disk.step("create", path, grows=True)
            result = real(path, *arguments, **options)
            if new:
                disk.created(path)
            return result

        return call

    def opening(target, mode="r", *arguments, **options):
        file = _open(target, mode, *arguments, **options)
        return _PlainFile(disk, file) if set(mode) & set("wxa+") else file

    intercept("replace", "rename")
    intercept("unlink", "remove")
    intercept("posix_fallocate", "write", lambda descriptor, *_: _path_of(descriptor))
    patch.setattr(os, "mkdir", creating(os.mkdir, lambda *_: True))
    patch.setattr(os, "open", creating(os.open, lambda flags, *_: flags & os.O_CREAT))
    patch.setattr(os, "fsync", lambda descriptor: disk.sync(_path_of(descriptor)))
    patch.setattr(builtins, "open", opening)


def _path_of(descriptor):
    return os.readlink(f"/proc/self/fd/{descriptor}")


class _PlainFile:
    def __init__(self, disk, file):
        self._disk, self._file = disk, file

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def write(self, data):
        path = _path_of(self.fileno())
        grows = self.tell() + len(data) > os.fstat(self.fileno()).st_size
        return self._disk.write(path, data, grows, self._file.write)


@contextmanager
def _as_sqlite_error():
    try:
        yield
    except OSError as error:
        raise (apsw.FullError if error.errno == errno.ENOSPC else apsw.IOError)() from None


class _Connection(apsw.Connection):
    def close(self, force=False):
        """SQLite ignores a failed checkpoint here, but apsw would raise a Python VFS's error."""
        with suppress(apsw.FullError, apsw.IOError):
            super().close(force)


class _Vfs(apsw.VFS):
    def __init__(self, disk):
        self._disk = disk
        super().__init__("simulated", "unix", makedefault=True)

    def xOpen(self, name, flags):  # noqa: N802
        path = name.filename() if isinstance(name, apsw.URIFilename) else name
        if new := path and flags[0] & apsw.SQLITE_OPEN_CREATE and not os.path.exists(path):
            with _as_sqlite_error():
                self._disk.step("create", path, grows=True)
        file = _DatabaseFile(self._disk, path or "", name, flags)
        if new:
            self._disk.created(path)
        return file

    def xDelete(self, path, sync_folder):  # noqa: N802
        with _as_sqlite_error():
            self._disk.step("remove", path)
            super().xDelete(path, False)
            if sync_folder:
                self._disk.sync(os.path.dirname(path))


class _DatabaseFile(apsw.VFSFile):
    def __init__(self, disk, path, name, flags):
        self._disk, self._path = disk, path
        super().__init__("unix", name, flags)

    def xWrite(self, data, offset):  # noqa: N802
        grows, write = offset + len(data) > self.xFileSize(), super().xWrite
        with _as_sqlite_error():
            self._disk.write(self._path, bytes(data), grows, lambda part: write(part, offset))

    def xTruncate(self, size):  # noqa: N802
        with _as_sqlite_error():
            self._disk.step("truncate", self._path)
        super().xTruncate(size)

    def xSync(self, flags):  # noqa: N802
        with _as_sqlite_error():
            # SQLite's own VFS syncs the folder along with a new log.
            self._disk.sync(self._path, and_name=self._path.endswith(("-wal", "-journal")))
