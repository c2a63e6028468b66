"""The numbered migrations, in `migrations/`. A released one is never edited: add another."""

import zlib
from functools import cache
from importlib.resources import files

# Erasing rewrites a table, so those that hold a record's words are split by principal.
SHARDS = 16
SHARDED = ("contents", "terms", "vectors")


def shard_of(principal: str) -> int:
    return zlib.crc32(principal.encode()) % SHARDS


@cache
def migrations() -> tuple[str, ...]:
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    return tuple(script.read_text(encoding="utf-8") for script in scripts)
