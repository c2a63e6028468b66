"""A PostgreSQL database as the source or the target of a move."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from onrecord.files.os_failures import file_errors
from onrecord.ledger.device_key import new_key_file
from onrecord.move.folder_end import carry_files, not_empty
from onrecord.store.postgres.database import PostgresDatabase
from onrecord.store.postgres.tables import postgres_tables
from onrecord.store.sqlite.database import WAIT_SECONDS
from onrecord.store.sqlite.tables import layout
from onrecord.store.tables import Tables
from onrecord.store.urls import DatabaseUrl
from onrecord.vault.context import Context
from onrecord.vault.shared_context import SharedContext, this_host
from onrecord.vault.workspace import host_folder


@contextmanager
def sending(context: SharedContext) -> Iterator[tuple[Tables, str, list[str]]]:
    """Open the database as a source: yield its tables, key file text and other hosts."""
    key_file = context.store.device_key(new_key_file())
    with postgres_tables(context.store.database, this_host(), writing=False) as tables:
        yield tables, key_file, tables.other_hosts()


@contextmanager
def receiving(target: DatabaseUrl, source: Context, key_file: str) -> Iterator[Tables]:
    """Yield an empty database's tables to fill, and then install the key, settings and files.

    All changes to the database are made in one transaction.
    """
    if str(target) == str(source.location):
        raise not_empty(target, "a new database")
    settings = source.settings_text()
    with closing(PostgresDatabase(target, WAIT_SECONDS)) as database:
        with postgres_tables(database, this_host(), writing=True) as tables:
            if not tables.is_empty(layout()):
                raise not_empty(target, "a new database")
            yield tables
            vault_id = os.urandom(16).hex()
            tables.set_identity(vault_id, key_file, settings)
            _carry_files(source.folder, host_folder.prepare_host_folder(target, vault_id))
        # So that the planner knows of the new rows before autovacuum next comes round.
        with closing(database.unconfined()) as connection:
            connection.script("ANALYZE catalog, events, mentions, records")


def _carry_files(source: str, target: str) -> None:
    """Copy the vault's files to the host folder, removing that folder if the copy fails."""
    with file_errors(target):
        try:
            carry_files(source, target)
        except OSError:
            shutil.rmtree(target, ignore_errors=True)
            raise
