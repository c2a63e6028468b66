"""Checks a wheel in memory: that it is this release, whole, and harmless to unpack."""

import base64
import csv
import hashlib
import io
import re
import stat
import zipfile
import zlib
from email.parser import BytesHeaderParser

from onrecord.model.errors import StoreError

PROJECT = "onrecord"
WHEEL_BYTES = 32 << 20
MOST_FILES = 5_000
UNPACKED_BYTES = 128 << 20

# No part is empty or ends in a dot, which rules out absolute paths and steps upwards.
_PART = r"[\w.+-]*[\w+-]"
_PATH = re.compile(rf"{_PART}(/{_PART})+", re.ASCII)
_DEVICE = re.compile(r"(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)", re.IGNORECASE)
_FAULTS = (zipfile.BadZipFile, zlib.error, csv.Error, EOFError, RuntimeError, ValueError)


def check_wheel(data: bytes, version: str) -> int:
    """Verify a wheel's paths, sizes, RECORD and version, and return its number of files.

    Raises:
        StoreError: Any check fails.
    """
    info = f"{PROJECT}-{version}.dist-info"
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_members(archive.infolist(), info)
            files = {m.filename: _read(archive, m) for m in archive.infolist() if not m.is_dir()}
        _check_record(files, f"{info}/RECORD")
    except (*_FAULTS, OverflowError, IndexError):  # the last, for a file without a name
        raise refusal("it is not a sound ZIP file with a list of its contents") from None
    metadata = BytesHeaderParser().parsebytes(files.get(f"{info}/METADATA", b""))
    if (metadata["Name"], metadata["Version"]) != (PROJECT, version):
        raise refusal(f"it is not {PROJECT} {version}")
    return len(files)


def refusal(fault: str) -> StoreError:
    """Return the error for a release that fails a check."""
    return StoreError(
        "invalid_release", f"The release was not staged: {fault}. Tell the repository's keeper."
    )


def _check_members(members: list[zipfile.ZipInfo], info: str) -> None:
    """Refuse oversized archives, duplicate or unsafe paths, links and unusual compression."""
    if len(members) > MOST_FILES or sum(each.file_size for each in members) > UNPACKED_BYTES:
        raise refusal(f"it unpacks to over {MOST_FILES:,} files or {UNPACKED_BYTES >> 20} MB")
    if len({each.filename.lower().rstrip("/") for each in members}) < len(members):
        raise refusal("two of its files have one name")
    for member in members:
        name = member.orig_filename + ("_" if member.is_dir() else "")
        ours = name.startswith((f"{PROJECT}/", f"{info}/"))
        if not ours or not _PATH.fullmatch(name) or _DEVICE.search(name):
            raise refusal("it has a file outside the package's own folders")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise refusal("it has a link or a device")
        # The other methods are inflated without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise refusal("it uses an unusual compression")


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Read a member only up to its stated size. One that is longer fails its checksum."""
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def _check_record(files: dict[str, bytes], record: str) -> None:
    """Require the wheel's RECORD to list exactly its files, with their digests."""
    rows = filter(None, csv.reader(files.get(record, b"").decode().splitlines()))
    listed = {name: digest for name, digest, _ in rows}
    found = {name: "" if name == record else _digest(data) for name, data in files.items()}
    if listed != found:
        raise refusal("its files are not the ones that it lists")


def _digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
