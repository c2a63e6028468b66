"""Translates a `Selection` into SQL conditions on the catalog, which must be aliased `c`."""

from collections.abc import Callable, Sequence

from onrecord.model.canonical import timestamp
from onrecord.model.packs import PROJECT_PREFIX
from onrecord.model.queries import Selection
from onrecord.store.codes import Codebook

_IS_PERSONAL = f"substr(c.pack, 1, {len(PROJECT_PREFIX)}) <> '{PROJECT_PREFIX}'"


def where(
    selection: Selection,
    principal: str,
    codes: Codebook,
    parameter: Callable[[], str] = lambda: "?",
) -> tuple[str, list[str]]:
    """Return the conditions, and the values to bind to them.

    Args:
        parameter: Returns the placeholder for the next value.
    """
    conditions, values = [f"c.principal = {parameter()}"], [principal]

    def among(column: str, allowed: Sequence[str]) -> str:
        values.extend(allowed)
        return f"{column} IN ({','.join(parameter() for _ in allowed)})" if allowed else "false"

    if selection.statuses is not None:
        conditions.append(among("c.status", selection.statuses))
    if selection.trusts is not None:
        conditions.append(among("c.trust", selection.trusts))
    if selection.projects is not None:
        conditions.append(f"({_IS_PERSONAL} OR {among('c.pack', selection.projects)})")
    if packs := selection.readable:
        conditions.append("NOT " * packs.others + among("c.pack", packs.named))
    as_of = timestamp(selection.as_of) if selection.as_of else None
    for condition, value in (
        ("c.pack = {}", selection.pack),
        ("c.kind = {}", selection.kind),
        ("c.kind <> {}", selection.without_kind),
        ("c.writer = {}", selection.writer),
        ("c.writer <> {}", selection.without_writer),
        ("c.session >= {}", selection.session),
        ("c.session < {}", selection.session and f"{selection.session}~"),
        ("c.wording = {}", codes.phrase(selection.wording)),
        ("c.subject = {}", codes.phrase(selection.subject)),
        ("c.at >= {}", timestamp(selection.since) if selection.since else None),
        ("c.at <= {}", timestamp(selection.until) if selection.until else None),
        ("c.at <= {}", as_of),
        ("coalesce(c.replaced_at > {}, true)", as_of),
    ):
        if value is not None:
            conditions.append(condition.format(parameter()))
            values.append(value)
    conditions += ["c.subject IS NULL"] * selection.without_subject
    conditions += ["(c.grounded OR c.trust IN ('told', 'observed'))"] * selection.unasked
    conditions += ["c.pinned"] * selection.pinned
    conditions += ["c.forget_requested"] * selection.forget_requested
    return " AND ".join(conditions), values


def is_tallied(selection: Selection) -> bool:
    """Return whether the `tally` table has every column needed to count this selection."""
    return (
        selection.replace(statuses=None, trusts=None, pack=None, projects=None, readable=None)
        == Selection()
    )
