"""Checks that the triggers and policies are still in force."""

from onrecord.store.postgres.connection import PostgresConnection
from onrecord.store.postgres.schema import SHARDS

_TRIGGERS = {
    *((table, "guard") for table in ("events", "records", "reads", "keys")),
    *((f"contents_{shard}", "guard") for shard in range(SHARDS)),
    *(("catalog", f"tally_{when}") for when in ("insert", "before", "after")),
    ("keys", "stay_revoked"),
    ("reads", "index_ids"),
    ("reads", "only_expiry"),
}
_OURS = "relnamespace = 'onrecord'::regnamespace"
_ENABLED = f"""SELECT relname::text, tgname::text FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
    WHERE {_OURS} AND tgenabled IN ('O', 'A')"""
# Permissive policies are joined with OR, so a second one would expose other principals' rows.
_OPEN = f"""SELECT relname::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE {_OURS} AND relkind = 'r' AND attname = 'principal' AND NOT (
        relrowsecurity AND relforcerowsecurity AND ARRAY[true] = ARRAY(
            SELECT pg_get_expr(polqual, polrelid) LIKE 'COALESCE(((principal = current_setting(%'
            FROM pg_policy WHERE polrelid = c.oid AND polpermissive))
    ORDER BY 1"""
# Without the policy `sought`, a search of these tables matches every row.
_SEARCHED = {"read_ids", *(f"terms_{shard}" for shard in range(SHARDS))}
_NARROWED = f"""SELECT relname::text FROM pg_policy JOIN pg_class c ON c.oid = polrelid
    WHERE {_OURS} AND polname = 'sought' AND NOT polpermissive
        AND pg_get_expr(polqual, polrelid) LIKE '%onrecord.sought%'"""


def faults(connection: PostgresConnection) -> list[str]:
    """Return a line for each trigger or row security policy that is missing or altered."""
    lacking = sorted(_TRIGGERS - set(connection.rows(_ENABLED)))
    wide = sorted(_SEARCHED - {table for (table,) in connection.rows(_NARROWED)})
    return [
        *(f"{table}: the trigger {name} is missing or disabled" for table, name in lacking),
        *(f"{table}: row security is off or altered" for (table,) in connection.rows(_OPEN)),
        *(f"{table}: the policy sought is missing or altered" for table in wide),
    ]
