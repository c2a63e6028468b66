"""The `onrecord` command. Hooks start on every tool call, so they are reached before click is."""

import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    arguments = sys.argv[1:]
    options, verb = _global_options(arguments)
    if verb[:1] == ["hook"] and verb[1:] != ["--help"]:
        # The process is over before its garbage matters.
        gc.disable()
        from onrecord.hosts import hook

        hook.run(verb[1:], options.get("--vault"), options.get("--principal"))

    # Imports make many objects and no garbage, so the default threshold only wastes time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from onrecord.cli.app import run

    status = run(arguments)
    # Python would otherwise search all of memory for garbage, several times, as it shuts down.
    gc.freeze()
    sys.exit(status)


def _global_options(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    options = {}
    rest = list(arguments)
    while len(rest) > 1 and rest[0].partition("=")[0] in ("--vault", "--principal"):
        name, joined, value = rest.pop(0).partition("=")
        options[name] = value if joined else rest.pop(0)
    return options, rest


if __name__ == "__main__":
    main()
