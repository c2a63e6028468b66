"""A real console on a loopback port, and a real browser to look at it."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from onrecord.console.local import LocalConsole

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)


@contextmanager
def chromium(home):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(),
            args=_OFFLINE,
            env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
        )
        yield browser
        browser.close()


@contextmanager
def serving(vault, principal, workspace=None):
    console = LocalConsole(vault, principal, 0, workspace)
    thread = threading.Thread(target=console.run)
    thread.start()
    try:
        yield console
    finally:
        console.stop()
        thread.join(60)
