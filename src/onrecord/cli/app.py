"""The root command group, and the conversion of errors to messages and exit statuses."""

import io
import os
import re
import sys
from collections.abc import Sequence

import click

from onrecord import InputError, OnrecordError, StoreError
from onrecord.cli.command_table import CommandTable
from onrecord.cli.help_layout import SectionedGroup, show_full_help
from onrecord.cli.options import Exit
from onrecord.cli.output import print_json
from onrecord.model.display import gist
from onrecord.model.hooks import DEFAULT_PRINCIPAL

_NAME = "onrecord"
# Error messages quote a misplaced database URL, perhaps normalised as a path (one slash).
_PASSWORD = re.compile(r"(postgres\S*?:/+[^\s:@/]*:)\S*(?=@)|(password=)\S+")


@click.group(_NAME, cls=SectionedGroup, commands=CommandTable(), invoke_without_command=True)
@click.option(
    "--vault",
    metavar="LOCATION",
    help="Where the memory is kept: an absolute path or a postgresql:// URL.  [default: "
    "ONRECORD_VAULT, or onrecord in your data folder]",
)
@click.option(
    "--principal",
    metavar="NAME",
    default=DEFAULT_PRINCIPAL,
    show_default=True,
    help="Whose memory, if several people share a vault.",
)
@click.version_option(package_name=_NAME)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=show_full_help,
    help="Describe every command and exit.",
)
def app(vault: str | None, principal: str) -> None:
    """One long-term memory for all of your AI agents.

    Run `onrecord` alone to see how things stand, and what to do next. Each thing remembered is a
    record, with an ID that `recall` and `list` print. Its first six characters will do.
    """
    if not click.get_current_context().invoked_subcommand:
        from onrecord.cli.home import show_home

        show_home()


def run(arguments: Sequence[str]) -> int:
    """Run the command line with `arguments`, and return the exit status."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    # On Windows a pipe or a file gets the ANSI code page, which has few of the world's letters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        return int(app.main(list(arguments), _NAME, standalone_mode=False) or Exit.FINE)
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
