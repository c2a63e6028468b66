"""A `Selection` with PostgreSQL's numbered parameters."""

import itertools

from onrecord.model.queries import Selection
from onrecord.store.codes import Codebook
from onrecord.store.selections import where

# Always true. See the note on indexes in the first migration.
DATED = "at > ''"


def selected(selection: Selection, codes: Codebook, first: int = 2) -> tuple[str, list[str]]:
    """The conditions on the catalog `c`, and the values to bind from `$first` on."""
    numbers = itertools.chain([1], itertools.count(first))
    conditions, (_, *values) = where(selection, "", codes, lambda: f"${next(numbers)}")
    return conditions, values


def by_date(selection: Selection) -> str:
    """The condition that admits the date index, unless a narrower one will serve."""
    exact = (selection.wording, selection.subject, selection.session, selection.kind)
    narrow = selection.pinned or selection.forget_requested or exact != (None,) * len(exact)
    return "true" if narrow else DATED


def lookup(table: str, condition: str) -> str:
    """The principal's rows of a table, found anew for each row to the left of it.

    The planner's estimates are an average over principals, and it would read all of a large one's
    rows to join a few. OFFSET keeps it from rearranging.
    """
    return f"LATERAL (SELECT * FROM {table} WHERE principal = $1 AND {condition} OFFSET 0)"


WANTED = f"unnest($2::text[]) wanted, {lookup('records', 'id = wanted')} r"
