"""The `console` command, which serves the web console on this machine."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import click

from onrecord.cli.options import open_vault, principal, working_folder
from onrecord.cli.output import hint


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=0, help="Where to listen.  [default: any]"
)
@click.option("--no-open", is_flag=True, help="Only print the link, and start no browser.")
def console(port: int, no_open: bool) -> None:
    """See and govern your memory in a browser.

    It listens on this machine only, and prints a login link that works once.
    """
    from onrecord.console.local_server import LocalConsole

    vault = open_vault()
    local = LocalConsole(vault, vault.owner(principal()).principal, port, working_folder())
    link, attended = local.new_link(), sys.stdin.isatty()
    click.echo(f"Open this link to sign in. It works once.\n\n  {link}\n")
    hint("Enter prints a new link, and Ctrl-C stops the console." if attended else "Ctrl-C stops.")
    sys.stdout.flush()
    if attended:
        threading.Thread(target=_offer_links, args=(local.new_link,), daemon=True).start()
    if attended and not no_open and _has_desktop():
        threading.Thread(target=_open_browser, args=(link,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        local.run()


def _offer_links(new_link: Callable[[], str]) -> None:
    """Print a new login link each time the user presses Enter."""
    # Unbuffered, since a thread that waits inside `sys.stdin` would abort the interpreter's exit.
    with suppress(OSError):
        while os.read(sys.stdin.fileno(), 1024):
            click.echo(f"  {new_link()}")


def _has_desktop() -> bool:
    """Return whether a graphical desktop is available.

    Without one, a text browser would take over the terminal and use up the one-time link.
    """
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def _open_browser(link: str) -> None:
    import webbrowser

    webbrowser.open(link)


COMMANDS: tuple[click.Command, ...] = (console,)
