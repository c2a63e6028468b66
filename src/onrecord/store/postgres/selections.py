"""Builds PostgreSQL fragments for a `Selection`, and for joins that must use an index."""

import itertools

from onrecord.model.queries import Selection
from onrecord.store.codes import Codebook
from onrecord.store.selections import where

# Always true, but the date index is used only with it. See the first migration's note on indexes.
DATED = "at > ''"


def selected(selection: Selection, codes: Codebook, first: int = 2) -> tuple[str, list[str]]:
    """Return the conditions on the catalog `c`, and the values to bind from `$first` on."""
    numbers = itertools.chain([1], itertools.count(first))
    conditions, (_, *values) = where(selection, "", codes, lambda: f"${next(numbers)}")
    return conditions, values


def by_date(selection: Selection) -> str:
    """Return a condition that lets the planner use the date index, if no narrower one fits."""
    exact = (selection.wording, selection.subject, selection.session, selection.kind)
    narrow = selection.pinned or selection.forget_requested or exact != (None,) * len(exact)
    return "true" if narrow else DATED


def lookup(table: str, condition: str) -> str:
    """Return a LATERAL subquery that looks up the principal's rows once for each outer row.

    The planner's estimates are an average over principals, so it would read all of a large one's
    rows to join a few. OFFSET keeps it from rearranging the join.
    """
    return f"LATERAL (SELECT * FROM {table} WHERE principal = $1 AND {condition} OFFSET 0)"


WANTED = f"unnest($2::text[]) wanted, {lookup('records', 'id = wanted')} r"
