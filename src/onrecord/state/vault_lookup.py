"""Checks whether there is a vault, for commands that also work without one."""

import os

from onrecord.store import folder
from onrecord.store.sqlite.store import LEDGER_FILE


def has_vault(location: str | None) -> bool:
    """Return whether the location is a database URL or a folder that holds a ledger."""
    return bool(folder.database_url(location)) or os.path.exists(
        os.path.join(folder.resolve(location), LEDGER_FILE)
    )


def names_vault(location: str | None) -> bool:
    """Return whether a vault's location was given, as an argument or in the environment."""
    return bool(location or os.environ.get(folder.LOCATION_VARIABLE))
