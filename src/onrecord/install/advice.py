"""Produces the manual steps, warnings and notes that `setup` prints."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from onrecord.install import host_entries, native_memory
from onrecord.install.documents.draft import PendingFiles
from onrecord.install.host import HostInstaller
from onrecord.install.launch import COUNT_AS_OBSERVED
from onrecord.install.plugins import installed_plugin
from onrecord.model.errors import InputError
from onrecord.model.hosts import HOSTS

_RISK = (
    "nothing sees what such a client reads, so a web page or an email could plant a note that "
    "all of your agents then act on"
)


def steps(hosts: Sequence[HostInstaller], draft: PendingFiles) -> Iterator[str]:
    """Yield what the user must fix by hand before each host will work."""
    for host in hosts:
        yield from (f"{host.title}: {check.detail} {check.fix}" for check in host.obstacles(draft))


def removal_steps(hosts: Sequence[HostInstaller]) -> Iterator[str]:
    """Yield what the user must do by hand to finish taking onrecord out of these hosts."""
    for host in hosts:
        yield from host.removal_steps(PendingFiles())
        if plugin := installed_plugin(host):
            yield (
                f"{host.title}: onrecord's {plugin.kind} still connects it, to the default vault. "
                f"To remove that too, run `{plugin.uninstall}`."
            )


def warnings(
    hosts: Sequence[HostInstaller], draft: PendingFiles, observed: bool | None
) -> Iterator[str]:
    """Yield warnings: of an installation that will not last, and of unhooked observed notes."""
    if hosts and (cache := _cache_around(Path(sys.prefix))):
        yield (
            f"Warning: this onrecord is in the cache {cache}, and your agents lose it when that is "
            "cleaned. Install it with `uv tool install` or `pipx install`, and run setup again."
        )
    if observed or any(host_entries.counts_as_observed(host, draft) for host in hosts):
        yield f"Warning: agents may act on notes from clients without hooks, though {_RISK}."


def notes(hosts: Sequence[HostInstaller], draft: PendingFiles, *, warned: bool) -> Iterator[str]:
    """Yield notes on the hosts' limits and on options that the user has not chosen.

    The note on counting unhooked clients as observed is given only if one is being set up, and
    `warned` is not set.
    """
    for host in hosts:
        if plugin := installed_plugin(host):
            yield (
                f"{host.title} also has onrecord's {plugin.kind}. Its commands stay, and its hooks "
                "and server give way to these, so nothing runs twice."
            )
    yield from (f"{host.title}: {host.note}" for host in hosts if host.note)
    if unvouched := [host.title for host in hosts if host.has_unhooked_tools]:
        yield (
            f"onrecord cannot see all that is read in {', '.join(unvouched)}, so agents may not "
            "act on notes made there until you confirm them. Your own sentences need no confirming."
        )
    if rivals := [host.title for host in hosts if _competes(host, draft)]:
        yield f"--redirect-memory points the memory built into {', '.join(rivals)} at this one."
    if not warned and any(host.name not in HOSTS for host in hosts):
        yield (
            "Agents may not act on notes from clients without hooks, such as Claude Desktop, until "
            f"you confirm them. {COUNT_AS_OBSERVED} spares you that, but {_RISK}."
        )


def _cache_around(environment: Path) -> Path | None:
    """Return the cache that an environment lies in, as one made by `uvx` or `pipx run` does.

    Only the folders just above it count: uv tags every environment itself as a cache.
    """
    return next((p for p in environment.parents[:2] if (p / "CACHEDIR.TAG").is_file()), None)


def _competes(host: HostInstaller, draft: PendingFiles) -> bool:
    """Return whether a host has a built-in memory that is not redirected to onrecord.

    An unreadable file gives False: a fault in a file that this run does not touch must not stop it.
    """
    try:
        return host.instructions_file is not None and not native_memory.is_redirected(host, draft)
    except InputError:
        return False
