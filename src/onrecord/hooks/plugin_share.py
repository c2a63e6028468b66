"""Says which of a session's events a plugin's hook handles, and which it leaves to `setup`'s."""

import json
from collections.abc import Callable
from contextlib import suppress

from onrecord.hooks.site import HookSite
from onrecord.model.digests import digest_of
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import Moment
from onrecord.model.value import Value
from onrecord.store.flags import FlagFiles

_SHARES = "plugin-shares"
_KEPT_SECONDS = 30 * 86_400


class PluginShare(Value):
    """A plugin's part of the work, according to the host's settings as they are now."""

    left_to_setup: tuple[str, ...] = ()  # the events for which `setup` has written a hook
    fixed_at_start: bool = False  # the host goes on running the hooks that it started with
    notice: Callable[[HookSite], str | None]  # for the user, at the start of a session

    def takes(self, site: HookSite) -> bool:
        """Return whether the plugin's hook is the one to handle this event.

        Were it to give way to a hook that the host has not loaded, the session would go unguarded.
        """
        kept = None
        if self.fixed_at_start and site.event.moment is not Moment.START:
            kept = FlagFiles(site.folder, _SHARES).get(digest_of(site.session))
        return site.event.name not in (self.left_to_setup if kept is None else json.loads(kept))

    def keep(self, site: HookSite) -> None:
        """Record the share at the start of a session, if the host's hooks are fixed then."""
        if self.fixed_at_start and site.event.moment is Moment.START and site.has_vault:
            with suppress(OnrecordError):
                shares = FlagFiles(site.folder, _SHARES)
                shares.expire(_KEPT_SECONDS)
                shares.put(digest_of(site.session), json.dumps(self.left_to_setup))
