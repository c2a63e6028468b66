"""Cuts lines into chunks that are named by their content, and so are never copied twice."""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator

from onrecord.backup.backup_manifest import BackupManifest, Chunk
from onrecord.ledger.device_key import DeviceKey

MANIFEST_NAME = "onrecord-backup.json"
CHUNK_FOLDER = "onrecord-chunks"
LINES = 1_000

_FULL_BYTES = 4 << 20
_GZIP = 16 + zlib.MAX_WBITS


class Packing:
    """How a backup's chunks and manifest become files. This one only compresses the chunks."""

    def name_of(self, chunk: Chunk) -> str:
        """Return the chunk's path within a backup."""
        return name_of(chunk)

    def pack(self, data: bytes) -> bytes:
        """Return the content of a chunk's file."""
        return pack(data)

    def unpack(self, chunk: Chunk, packed: bytes) -> bytes | None:
        """Return a chunk's bytes, or None unless the file holds exactly that chunk."""
        return unpack(chunk, packed)

    def opening(self) -> bytes | None:
        """Return what an interrupted first run must leave as the manifest, in order to resume."""
        return None

    def closing(self, manifest: BackupManifest, key: DeviceKey) -> bytes:
        """Return the content of the manifest's file."""
        return manifest.signed_by(key)


def cut(lines: Iterable[bytes]) -> Iterator[tuple[Chunk, bytes]]:
    """Group lines into chunks, and yield each chunk's description and bytes.

    There is a cut at every multiple of `LINES`, so forgetting a record changes no chunk beyond the
    next such cut.
    """
    held = bytearray()
    for number, line in enumerate(lines, start=1):
        held += line
        if number % LINES == 0 or len(held) >= _FULL_BYTES:
            yield _describe(held), bytes(held)
            held.clear()
    if held:
        yield _describe(held), bytes(held)


def name_of(chunk: Chunk) -> str:
    """Return the chunk's path within a backup."""
    return f"{CHUNK_FOLDER}/{chunk.sha256}.gz"


def most_packed(chunk: Chunk) -> int:
    """Return the most bytes that the chunk takes in gzip and age, which can add a little."""
    return chunk.bytes + chunk.bytes // 100 + 1_024


def pack(data: bytes) -> bytes:
    """Compress a chunk's bytes reproducibly."""
    return gzip.compress(data, compresslevel=6, mtime=0)


def unpack(chunk: Chunk, packed: bytes) -> bytes | None:
    """Decompress a chunk, or return None unless the result is exactly that chunk.

    It stops inflating just past the chunk's stated size.
    """
    inflater = zlib.decompressobj(_GZIP)
    try:
        data = inflater.decompress(packed, chunk.bytes + 1)
    except zlib.error:
        return None
    return data if inflater.eof and not inflater.unused_data and _describe(data) == chunk else None


def _describe(data: bytes | bytearray) -> Chunk:
    return Chunk(sha256=hashlib.sha256(data).hexdigest(), bytes=len(data))
