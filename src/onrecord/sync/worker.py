"""The background process for automatic sync, which waits, runs once and exits."""

import sys
import time
from contextlib import closing

from onrecord.model.errors import OnrecordError
from onrecord.sync import exchanges
from onrecord.sync.sync_run import run
from onrecord.vault.auto_sync import wanted_run
from onrecord.vault.context_factory import open_context
from onrecord.vault.erasure import file_cleanup
from onrecord.vault.vault import Vault


def work(folder: str) -> None:
    """Sync every principal's automatic exchanges once, and record whether that came to an end."""
    failure = None
    try:
        # The vault may have been moved or deleted while this process waited.
        context = open_context(folder, create=False, may_sync=False)
        with closing(Vault(context)) as vault:
            for owner in filter(exchanges.is_set_up, map(vault.owner, context.store.principals())):
                try:
                    file_cleanup.settle(context, owner.principal)
                    run(owner, only_automatic=True)
                except OnrecordError as error:
                    failure = error
    except OnrecordError as error:
        failure = error
    if failure is None:
        wanted_run(folder).clear()
    else:
        # A long run that keeps this one out is no fault, unless it never ends.
        wanted_run(folder).note("" if failure.code in ("busy", "vault_changed") else str(failure))


if __name__ == "__main__":
    time.sleep(float(sys.argv[2]))
    try:
        work(sys.argv[1])
    except Exception as crash:
        # Nobody reads this process's output. The message could quote stored text.
        wanted_run(sys.argv[1]).note(f"It crashed ({type(crash).__name__}).")
        raise
