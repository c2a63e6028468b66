"""Walks relations without recursion, since a chain of records can be any length."""

from collections.abc import Callable, Iterable, Iterator


def targets_first(
    start: str, targets_of: Callable[[str], Iterable[str]], is_done: Callable[[str], bool]
) -> Iterator[str]:
    """Yield `start` and everything reachable from it, each after its targets.

    The caller must make `is_done` true for each id that it receives. There are no cycles, because
    an id is a hash that covers the ids of the targets.
    """
    stack = [(start, False)]
    while stack:
        current, ready = stack.pop()
        if ready:
            yield current
        elif not is_done(current):
            stack.append((current, True))
            stack += ((target, False) for target in reversed(list(targets_of(current))))
