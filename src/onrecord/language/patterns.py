"""Compiles the package's own patterns once per install, and not once per process.

`re` compiles in Python, which would be half of some hooks' time. The engine's program is kept like
bytecode. That needs `re`'s internals, so wherever they differ the pattern is simply compiled.
"""

import re
import sys
from contextlib import suppress
from functools import cache
from typing import Any
from zlib import crc32

from onrecord.language.lexicon import kept

# A shorter one compiles in the time that reading a file takes.
_WORTH_KEEPING = 60


@cache
def compiled(source: str, flags: int = 0) -> re.Pattern[str]:
    if len(source) >= _WORTH_KEEPING:
        with suppress(AttributeError, TypeError, ValueError, RuntimeError):
            return _from_program(source, int(flags))
    return re.compile(source, flags)


def _from_program(source: str, flags: int) -> re.Pattern[str]:
    name = f"language/data/pattern-{crc32(source.encode()):08x}-{flags}"
    program = kept(name, f"{sys.version} {source}", lambda: _program(source, flags))
    pattern: re.Pattern[str] = _internals()._compiler._sre.compile(source, *program)
    return pattern


def _program(source: str, flags: int) -> tuple[Any, ...]:
    """What `re.compile` hands to the engine."""
    parsed = _internals()._parser.parse(source, flags)
    code = list(map(int, _internals()._compiler._code(parsed, flags)))
    numbers, names = parsed.state.groupdict, {n: name for name, n in parsed.state.groupdict.items()}
    groups = parsed.state.groups
    return (
        int(flags | parsed.state.flags),
        code,
        groups - 1,
        numbers,
        tuple(map(names.get, range(groups))),
    )


def _internals() -> Any:
    return re
