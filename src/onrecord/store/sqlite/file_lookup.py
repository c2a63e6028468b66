"""Finds the records that may be about some files, with or without opening the store.

Most files have none. Opening a vault would double the time of a hook that has nothing to say.
"""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import closing

import apsw

from onrecord.model.limits import EARLY_RECORDS
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.store.codes import Codebook

LEDGER_FILE = "ledger.db"

_BUSY_MILLISECONDS = 200
_SHOWABLE = f"""c.principal = ? AND c.status = 'active' AND c.session IS NOT ?
    AND (c.grounded OR c.trust IN ('told', 'observed'))
    AND (c.pack NOT GLOB '{PROJECT_PREFIX}*' OR c.pack IN (SELECT value FROM json_each(?)))"""


def about_files(
    execute: Callable[..., apsw.Cursor],
    codes: Sequence[str],
    attached: Sequence[str],
    selected: tuple[str, list[str]],
    limit: int,
) -> list[str]:
    """Run the query of `Reader.about_files`, and return the record ids.

    Args:
        selected: SQL conditions on the catalog, and their values, of which the first is the
            principal.
    """
    conditions, values = selected
    listed = f"CROSS JOIN catalog c ON c.record = found.record WHERE {conditions}"
    rows = execute(
        f"""SELECT id FROM (
                SELECT * FROM (
                    SELECT c.record FROM (
                        SELECT rowid AS record FROM terms WHERE terms MATCH ?) found
                    {listed} ORDER BY found.record DESC LIMIT ?)
                UNION
                SELECT c.record FROM (
                    SELECT record FROM (
                        SELECT record FROM catalog INDEXED BY catalog_about_files
                        WHERE principal = ? AND status = 'active' AND about_files
                        ORDER BY at, record LIMIT {EARLY_RECORDS})
                    CROSS JOIN contents USING (record)
                    WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE instr(attachments, value))) found
                {listed}) page
            CROSS JOIN records r ON r.n = page.record ORDER BY page.record DESC LIMIT ?""",
        (" OR ".join(codes), *values, limit, values[0], json.dumps(attached), *values, limit),
    )
    return [record_id for (record_id,) in rows]


def peek(
    folder: str,
    reader: tuple[str, str, Sequence[str]],
    terms: Sequence[str],
    attached: Sequence[str],
    limit: int,
) -> list[str] | None:
    """Return the ids of the records about some files that a session might be shown.

    Args:
        reader: The session's principal, name and project packs.

    Returns:
        None if the ledger cannot be read like this, as before its migration.
    """
    principal, session, projects = reader
    try:
        path = os.path.join(folder, LEDGER_FILE)
        with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READWRITE)) as connection:
            connection.set_busy_timeout(_BUSY_MILLISECONDS)
            connection.execute("PRAGMA query_only = 1; PRAGMA trusted_schema = 0")
            if not isinstance(key := connection.execute("SELECT key FROM index_key").get, bytes):
                return None
            codes = Codebook(key, principal).terms(terms)
            selected = _SHOWABLE, [principal, session, json.dumps(projects)]
            return about_files(connection.execute, codes, attached, selected, limit)
    except apsw.Error:
        return None
