"""The background process for automatic sync, which waits, runs once and exits."""

import os
import sys
import time
from contextlib import suppress

from onrecord.model.errors import OnrecordError
from onrecord.sync.sync_run import run
from onrecord.vault.handles import context_of
from onrecord.vault.vault import Vault


def work(folder: str) -> None:
    """Sync every principal's automatic exchanges once."""
    with Vault.open(folder) as vault:
        for principal in context_of(vault).store.principals():
            # The journal keeps the failure for `sync status`.
            with suppress(OnrecordError):
                run(vault.owner(principal), only_automatic=True)


if __name__ == "__main__":
    time.sleep(float(sys.argv[2]))
    # Opening a vault that has been deleted meanwhile would make a new one.
    if os.path.isdir(sys.argv[1]):
        work(sys.argv[1])
