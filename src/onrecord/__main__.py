"""The `onrecord` command. Hooks start on every tool call, so they are reached before click is."""

import atexit
import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    arguments = sys.argv[1:]
    options, verb = _global_options(arguments)
    if verb[:1] == ["hook"] and verb[1:] != ["--help"]:
        # The process is over before its garbage matters.
        gc.disable()
        if verb[2:] == ["--plugin"]:
            from onrecord.install import plugin_start

            plugin_start.run_hook(verb[1], options.get("--vault"), options.get("--principal"))
        from onrecord.hosts import hook

        hook.run(verb[1:], options.get("--vault"), options.get("--principal"))

    # Imports make many objects and no garbage, so the default threshold only wastes time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    statuses: list[int] = []
    # Registered first, it runs last: after every thread has ended and every other handler has run.
    atexit.register(_skip_teardown, statuses)
    from onrecord.cli.app import run

    statuses.append(run(arguments))
    sys.exit(statuses[0])


def _skip_teardown(statuses: list[int]) -> None:
    """End the process at once if a command has finished, rather than free each object in turn."""
    for status in statuses:
        try:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
        except (OSError, ValueError):
            return  # Python's own flush will report it
        os._exit(status)


def _global_options(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    options = {}
    rest = list(arguments)
    while len(rest) > 1 and rest[0].partition("=")[0] in ("--vault", "--principal"):
        name, joined, value = rest.pop(0).partition("=")
        options[name] = value if joined else rest.pop(0)
    return options, rest


if __name__ == "__main__":
    main()
