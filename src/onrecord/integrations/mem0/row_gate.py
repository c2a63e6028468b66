"""Filters and labels Mem0's rows by the records that they link to."""

from collections.abc import Callable, Iterable

from onrecord.integrations.mem0.rows import Row, clean_metadata, link_of, principal_of
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Purpose, Reason, Source, Trust
from onrecord.vault.adapter_api import (
    Handle,
    RecordVerdict,
    gate_records,
    reason_to_withhold,
    report_shown,
    without_secrets,
)


class _Judged(Value):
    """A row with the verdict on its record, and the reason to withhold it, if any."""

    row: Row
    ruling: RecordVerdict | None  # None for a row that names no record
    reason: Reason | None


def show(
    lists: Iterable[list[Row]], top_k: int, purpose: Purpose, reader: Callable[[str], Handle | None]
) -> dict[str, list[Row]]:
    """Return up to `top_k` labelled `results` and the rows `withheld`, and log the read.

    Args:
        lists: Ever longer lists of rows. They are consumed until the page is full, so that withheld
            rows do not crowd out others.
        top_k: The number of rows to show.
        purpose: The purpose that the recall gate applies.
        reader: Returns the handle for a principal, or None if its rows must not even be counted.
    """
    page: list[_Judged] = []
    for rows in lists:
        page = _first(top_k, _updates_first(list(_judge(rows, purpose, reader))))
        if sum(not item.reason for item in page) == top_k:
            break
    for principal in {principal_of(item.row) for item in page}:
        if handle := reader(principal):
            _report(handle, [item for item in page if principal_of(item.row) == principal], purpose)
    return {
        "results": [_labelled(item) for item in page if not item.reason],
        "withheld": [{"id": i.row["id"], "reason": i.reason.value} for i in page if i.reason],
    }


def _judge(
    rows: list[Row], purpose: Purpose, reader: Callable[[str], Handle | None]
) -> Iterable[_Judged]:
    """Yield the gate's verdict on each row, omitting rows that the reader has no right to."""
    owned = [(principal_of(row), row) for row in rows]
    rulings = {
        principal: gate_records(
            handle, _links(r for p, r in owned if p == principal), purpose, marking=True
        )
        for principal in {principal for principal, _ in owned}
        if (handle := reader(principal))
    }
    for principal, row in owned:
        if principal in rulings:
            ruling = rulings[principal].get(link_of(row) or "")
            if ruling is None or ruling.reason is not Reason.NO_RIGHT:
                reason = reason_to_withhold(row["memory"], ruling, purpose)
                yield _Judged(row=row, ruling=ruling, reason=reason)


def _updates_first(judged: list[_Judged]) -> list[_Judged]:
    """Return the rows in order, but with each outdated one behind the row that changes it."""
    updates = {link_of(item.row): item.ruling.update for item in judged if item.ruling}
    rows_of: dict[str | None, list[_Judged]] = {}
    for item in judged:
        rows_of.setdefault(link_of(item.row), []).append(item)
    ordered: dict[str, _Judged] = {}
    for item in judged:
        chain, link = [item], link_of(item.row)
        while (link := updates.pop(link, None)) and link in rows_of:
            chain = rows_of[link] + chain
        for each in chain:
            ordered.setdefault(each.row["id"], each)
    return list(ordered.values())


def _links(rows: Iterable[Row]) -> set[str]:
    return set(filter(None, map(link_of, rows)))


def _first(top_k: int, judged: Iterable[_Judged]) -> list[_Judged]:
    """Return the leading rows, withheld ones included, until `top_k` can be shown.

    The rows of one vouched record would all have the same text, so only the first is kept.
    """
    page: list[_Judged] = []
    shown: set[str] = set()
    for item in judged:
        record = item.ruling and item.ruling.record
        name = record.id if record and record.trust.vouched else item.row["id"]
        if len(shown) == top_k:
            break
        if name not in shown:
            page.append(item)
            shown.update([] if item.reason else [name])
    return page


def _report(handle: Handle, page: list[_Judged], purpose: Purpose) -> None:
    """Log the read of one principal's rows, and expose a session if any is not vouched for."""
    rulings = {link: item.ruling for item in page if item.ruling and (link := link_of(item.row))}
    unrecorded = any(not item.ruling and not item.reason for item in page)
    report_shown(handle, rulings, purpose, unrecorded=unrecorded)


def _labelled(item: _Judged) -> Row:
    """Return a row with its record's id, trust, source and freshness added.

    A vouched row shows the record's text instead of Mem0's. Mem0's model reads older rows as it
    rewords, so its wording must never carry a vouched label.
    """
    record = item.ruling and item.ruling.record
    vouched = record and record.trust.vouched
    return item.row | {
        "memory": record.text if record and vouched else without_secrets(item.row["memory"]),
        "metadata": clean_metadata(item.row.get("metadata")) or None,
        "record": record and record.id,
        "trust": (record.trust if record else Trust.REPORTED).value,
        "source": (record.source if record else Source.AGENT).value,
        "freshness": (item.ruling.freshness if item.ruling else Freshness.CURRENT).value,
    }
