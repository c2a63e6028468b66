"""Tells the project's own git remotes from any other place that git may be pointed at."""

import re

from onrecord.store.written_codes import WrittenCodes
from onrecord.vault.workspace.projects import remote_place, remotes_of
from onrecord.vault.workspace.roots import Workspace


def is_own_remote(workspace: Workspace, written: WrittenCodes, given: str) -> bool:
    """Return whether a remote's name or URL is the project's. "" stands for any of its remotes.

    One that an agent has added is not.
    """
    remotes = {name: url for root in workspace.roots for name, url in remotes_of(root).items()}
    meant = [
        url for name, url in remotes.items() if given in ("", name) or remote_place(given) == url
    ]
    if not meant or written.is_empty:
        return bool(meant)
    from onrecord.policy.grounding.checksums import REMOTE, tagged

    return not written.among(tagged(REMOTE, url) for url in meant)


def remote_above(workspace: Workspace, place: str) -> str | None:
    """Return the name of the remote that a URL's host and path lie below, if there is one."""
    page = re.sub(r"^(?:api\.github\.com/repos|raw\.githubusercontent\.com)/", "github.com/", place)
    remotes = (remote for root in workspace.roots for remote in remotes_of(root).items())
    return next((name for name, url in remotes if f"{page}/".startswith(f"{url}/")), None)
