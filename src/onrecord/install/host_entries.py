"""Puts our entries into one host's settings, or takes them out."""

from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.nested_settings import dotted
from onrecord.install.host import HostInstaller
from onrecord.install.launch import COUNT_AS_OBSERVED, Launch, server_call
from onrecord.model.errors import InputError


def connect(
    host: HostInstaller, draft: PendingFiles, launch: Launch, *, observed: bool | None = None
) -> None:
    """`observed` is for hosts without hooks. None keeps the choice that was made before."""
    _refuse_namesake(host, draft)
    observed = not host.hooks and (
        counts_as_observed(host, draft) if observed is None else observed
    )
    entry = launch.server(host.name, observed=observed) | dict(host.server_options)
    draft.settings(host.server_file).update(host.server_keys, entry)
    host.allow_tools(draft)
    if host.hooks:
        host.hooks.add(draft.settings(host.hooks_file), launch.hook(host.name))


def disconnect(host: HostInstaller, draft: PendingFiles) -> None:
    if not _has_namesake(host, draft):
        host.disallow_tools(draft)
        if host.server_entry(draft) is not None:
            draft.settings(host.server_file).remove(host.server_keys)
    if host.hooks:
        host.hooks.remove(draft.settings(host.hooks_file))


def counts_as_observed(host: HostInstaller, draft: PendingFiles) -> bool:
    call = server_call(host.server_entry(draft))
    return call is not None and COUNT_AS_OBSERVED in call.verb


def _has_namesake(host: HostInstaller, draft: PendingFiles) -> bool:
    entry = host.server_entry(draft)
    return entry is not None and server_call(entry) is None


def _refuse_namesake(host: HostInstaller, draft: PendingFiles) -> None:
    """The hooks, and the rule that allows our tools, go by the server's name."""
    if _has_namesake(host, draft):
        raise InputError(
            "foreign_server",
            f"{dotted(host.server_keys)} in {host.server_file} is not a command that setup "
            "writes. Rename or delete that entry, then run setup.",
        )
