"""The store on PostgreSQL. It needs the `postgres` extra, and is imported only for a URL.

Every table of memory has a row-level policy, which is forced on its owner too. A superuser, or a
role with `BYPASSRLS`, works as `pg_database_owner`. Work that spans principals sets
`onrecord.everyone` for its transaction. A write takes an advisory lock on its principal, and is
acknowledged only after a synchronous commit. Reads take no lock.

The schema is meant for sharding, though it has never run on Citus. That would take three steps:

1. Add `principal` to each unique key that lacks it, distribute those tables by it, colocated, and
   make the others reference tables. A request and a chain then stay on one node.
2. Check that the append-only triggers, row security and the setting that names the principal reach
   the workers, and that a principal's write lock is taken on one coordinator.
3. Run `verify`, expiry and the last step of `forget` on each worker, since they span principals.

Routing by principal at the load balancer would keep each process's in-memory indexes small.
"""
