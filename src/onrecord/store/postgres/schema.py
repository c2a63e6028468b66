"""Loads the numbered migrations in `migrations/`. Never edit a released one: add another."""

import zlib
from functools import cache
from importlib.resources import files

# Erasing rewrites a table, so those that hold a record's words are split by principal.
SHARDS = 16
SHARDED = ("contents", "terms", "vectors")


def shard_of(principal: str) -> int:
    """Return the number of the shard that holds a principal's text, terms and vectors."""
    return zlib.crc32(principal.encode()) % SHARDS


@cache
def migrations() -> tuple[str, ...]:
    """Return the SQL of each migration, in order."""
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    return tuple(each.read_text(encoding="utf-8") for each in scripts if each.name[0].isdigit())
