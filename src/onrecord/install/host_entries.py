"""Adds onrecord's server and hook entries to one host's settings, or removes them."""

from onrecord.install.documents.draft import PendingFiles
from onrecord.install.documents.nested_settings import dotted
from onrecord.install.host import HostInstaller
from onrecord.install.launch import COUNT_AS_OBSERVED, Launch, server_call
from onrecord.model.errors import InputError


def connect(
    host: HostInstaller, draft: PendingFiles, launch: Launch, *, observed: bool | None = None
) -> None:
    """Add or update the host's server entry, tool permissions and hooks in `draft`.

    `observed` says whether notes from a host without hooks count as observed. None keeps the
    earlier choice.
    """
    _refuse_foreign_server(host, draft)
    observed = not host.hooks and (
        counts_as_observed(host, draft) if observed is None else observed
    )
    entry = host.server_command(launch, observed=observed) | dict(host.server_options)
    draft.settings(host.server_file).update(host.server_keys, entry)
    host.pass_environment(draft)
    host.allow_tools(draft)
    host.add_hooks(draft, launch)


def disconnect(host: HostInstaller, draft: PendingFiles) -> None:
    """Remove the host's server entry, tool permissions and hooks from `draft`.

    A server entry that has our name but was not written by setup stays, with its permissions.
    """
    if not _has_foreign_server(host, draft):
        host.disallow_tools(draft)
        if host.server_entry(draft) is not None:
            draft.settings(host.server_file).remove(host.server_keys)
    host.remove_hooks(draft)


def counts_as_observed(host: HostInstaller, draft: PendingFiles) -> bool:
    """Return whether the host's server is configured to count its notes as observed."""
    call = server_call(host.server_entry(draft))
    return call is not None and COUNT_AS_OBSERVED in call.verb


def _has_foreign_server(host: HostInstaller, draft: PendingFiles) -> bool:
    """Return whether the server entry named onrecord is one that setup does not write."""
    entry = host.server_entry(draft)
    return entry is not None and server_call(entry) is None


def _refuse_foreign_server(host: HostInstaller, draft: PendingFiles) -> None:
    """Raise `InputError` if some other server entry is named onrecord.

    The hooks, and the rule that allows our tools, identify the server by its name.
    """
    if _has_foreign_server(host, draft):
        raise InputError(
            "foreign_server",
            f"{dotted(host.server_keys)} in {host.server_file} is not a command that setup "
            "writes. Rename or delete that entry, then run setup.",
        )
