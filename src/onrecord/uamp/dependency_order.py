"""Walks relations without recursion, since a chain of records can be any length."""

from collections.abc import Callable, Iterable, Iterator


def targets_first(
    start: str, targets_of: Callable[[str], Iterable[str]], is_done: Callable[[str], bool]
) -> Iterator[str]:
    """`start` and all that it leads to, each after its targets. The caller marks each as done.

    There are no cycles, because an id is a hash that covers the ids of the targets.
    """
    stack = [(start, False)]
    while stack:
        current, ready = stack.pop()
        if ready:
            yield current
        elif not is_done(current):
            stack.append((current, True))
            stack += ((target, False) for target in reversed(list(targets_of(current))))
