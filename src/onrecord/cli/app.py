"""The root command group, and the conversion of errors to messages and exit statuses."""

import io
import os
import re
import sys
from collections.abc import Sequence

import click

from onrecord import InputError, OnrecordError, StoreError
from onrecord.cli.command_table import CommandTable, summaries
from onrecord.cli.options import Exit
from onrecord.cli.output import print_json
from onrecord.model.display import gist
from onrecord.model.hooks import DEFAULT_PRINCIPAL

_NAME = "onrecord"
# Error messages quote a misplaced database URL, perhaps normalised as a path (one slash).
_PASSWORD = re.compile(r"(postgres\S*?:/+[^\s:@/]*:)\S*(?=@)|(password=)\S+")
_SECTIONS = {
    "Start here": ("demo", "setup", "import", "doctor", "console"),
    "Memory": ("tell", "recall", "list", "show", "revise", "forget", "off", "on"),
    "Review": ("review", "confirm", "pin", "unpin"),
    "Evidence": ("status", "verify", "audit", "lineage", "receipt", "state", "bench"),
    "Packs": ("pack", "project", "consolidate", "promote", "ask"),
    "Other devices and tools": ("key", "sync", "backup", "restore", "export", "protocol"),
    "Teams": ("serve", "token", "move"),
}


class SectionedGroup(click.Group):
    """A click group whose help lists the commands under section headings."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the commands by section, with those that have no section under "More"."""
        placed = {name for names in _SECTIONS.values() for name in names}
        sections = _SECTIONS | {"More": tuple(sorted(self.commands.keys() - placed))}
        widest = max(map(len, self.commands))
        lines = summaries()
        for heading, names in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(widest), lines[name]) for name in names])


@click.group(_NAME, cls=SectionedGroup, commands=CommandTable())
@click.option(
    "--vault",
    metavar="LOCATION",
    help="An absolute path or a postgresql:// URL.  [default: ONRECORD_VAULT, or onrecord in "
    "your data folder]",
)
@click.option(
    "--principal",
    metavar="NAME",
    default=DEFAULT_PRINCIPAL,
    show_default=True,
    help="Whose memory.",
)
@click.version_option(package_name=_NAME)
def app(vault: str | None, principal: str) -> None:
    """One long-term memory for all of your AI agents.

    Try `onrecord demo`. Wherever an ID is asked for, its first six digits will do.
    """


def run(arguments: Sequence[str]) -> int:
    """Run the command line with `arguments`, and return the exit status."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    # On Windows a pipe or a file gets the ANSI code page, which has few of the world's letters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        return int(app.main(arguments or ["--help"], _NAME, standalone_mode=False) or Exit.FINE)
    except click.Abort:
        return Exit.INTERRUPTED
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else _NAME
        problem = error.format_message().rstrip(".")
        stop = "" if problem.endswith(("?", "?)")) else "."
        message = f"{problem}{stop} See `{command} --help`."
        return _fail(InputError("usage", message), arguments)
    except OnrecordError as error:
        return _fail(error, arguments)
    except OSError as error:
        # The vault raises OnrecordError, so an OSError comes from the terminal or a pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return _fail(
            StoreError("io_error", f"Cannot read input or write output: {error.strerror}."), ()
        )


def _fail(error: OnrecordError, arguments: Sequence[str]) -> Exit:
    """Print an error with database passwords masked, and return its exit status."""
    message = _PASSWORD.sub(r"\1\2***", error.message)
    click.echo(f"{_NAME}: {gist(message, 1_000)}", err=True)
    if "--json" in arguments:
        print_json({"error": {"code": error.code, "message": message}})
    return Exit.BAD_INPUT if isinstance(error, InputError) else Exit.STORE_FAILED
