"""Gates and labels Mem0's rows by the records that they name."""

from collections.abc import Callable, Iterable

from onrecord.integrations.mem0.rows import Row, clean_metadata, link_of, principal_of
from onrecord.model.value import Value
from onrecord.model.vocabulary import Freshness, Purpose, Reason, Source, Trust
from onrecord.vault.adapter_api import (
    Handle,
    RecordVerdict,
    reason_to_withhold,
    report_shown,
    rule_on,
    without_secrets,
)


class _Judged(Value):
    row: Row
    ruling: RecordVerdict | None  # None for a row that names no record
    reason: Reason | None


def show(
    lists: Iterable[list[Row]], top_k: int, purpose: Purpose, reader: Callable[[str], Handle | None]
) -> dict[str, list[Row]]:
    """Takes longer `lists` until the page is full, so that withheld rows crowd out nothing.

    `reader` gives no handle for a principal whose rows must not even be counted.
    """
    page: list[_Judged] = []
    for rows in lists:
        page = _first(top_k, _judge(rows, purpose, reader))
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
    owned = [(principal_of(row), row) for row in rows]
    rulings = {
        principal: rule_on(handle, _links(r for p, r in owned if p == principal), purpose)
        for principal in {principal for principal, _ in owned}
        if (handle := reader(principal))
    }
    for principal, row in owned:
        if principal in rulings:
            ruling = rulings[principal].get(link_of(row) or "")
            if ruling is None or ruling.reason is not Reason.NO_RIGHT:
                reason = reason_to_withhold(row["memory"], ruling, purpose)
                yield _Judged(row=row, ruling=ruling, reason=reason)


def _links(rows: Iterable[Row]) -> set[str]:
    return set(filter(None, map(link_of, rows)))


def _first(top_k: int, judged: Iterable[_Judged]) -> list[_Judged]:
    """The rows of one vouched record would all read the same, and so count as one."""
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
    rulings = {link: item.ruling for item in page if item.ruling and (link := link_of(item.row))}
    unrecorded = any(not item.ruling and not item.reason for item in page)
    report_shown(handle, rulings, purpose, unrecorded=unrecorded)


def _labelled(item: _Judged) -> Row:
    """Mem0's model reads older rows as it rewords, so its words never bear a vouched label."""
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
