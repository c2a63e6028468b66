"""Separates a program's options and their values from its other arguments."""

from collections.abc import Collection, Iterable

from onrecord.model.value import Value


class Arguments(Value):
    """A program's arguments, split into positional ones and options."""

    positional: tuple[str, ...]
    options: tuple[tuple[str, str], ...]  # each with its value, which is empty for a flag

    def has(self, names: Collection[str]) -> bool:
        """Return whether any of these options is given."""
        return any(name in names for name, _ in self.options)

    def values(self, names: Collection[str]) -> list[str]:
        """Return the values given for these options, in order."""
        return [value for name, value in self.options if name in names]


def parse_arguments(arguments: Iterable[str], valued: Collection[str]) -> Arguments:
    """Parse arguments as getopt does. An option that is not in `valued` is taken for a flag."""
    positional: list[str] = []
    options: list[tuple[str, str]] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            positional += rest
        elif not word.startswith("-") or word == "-":
            positional.append(word)
        elif word.startswith("--") or word in valued:
            name, joined, value = word.partition("=")
            options.append((name, next(rest, "") if name in valued and not joined else value))
        else:
            for place, letter in enumerate(word[1:], 2):
                if f"-{letter}" in valued:
                    options.append((f"-{letter}", word[place:].removeprefix("=") or next(rest, "")))
                    break
                options.append((f"-{letter}", ""))
    return Arguments(positional=tuple(positional), options=tuple(options))
