"""Computes the layout of the lineage graph and the growth chart, for SVG templates."""

import math
from collections.abc import Iterator
from datetime import date

from onrecord import Trust
from onrecord.admin.record_history import Lineage, LineageNode, LineageRelation
from onrecord.admin.timeline import Timeline
from onrecord.model.value import Value

_BOX_WIDTH, _BOX_HEIGHT, _COLUMN_GAP, _ROW_GAP, _MARGIN = 200, 84, 56, 12, 4
_ARROWHEAD = 3


class Box(Value):
    """The position and size of one record in the lineage graph."""

    node: LineageNode
    x: int
    y: int
    width: int = _BOX_WIDTH
    height: int = _BOX_HEIGHT


class Graph(Value):
    """A laid-out lineage graph: its size, boxes and arrows."""

    width: int
    height: int
    boxes: tuple[Box, ...]
    arrows: tuple[tuple[str, LineageRelation], ...]  # each with its SVG path


class ChartBar(Value):
    """One period's bar in the growth chart, stacked by trust."""

    label: str
    period_start: str
    total: int
    parts: tuple[tuple[Trust, int, float, float], ...]  # with count, top and height in percent


class Chart(Value):
    """The growth chart: its bars, and the value at the top of its axis."""

    top: int
    bars: tuple[ChartBar, ...]


def graph(lineage: Lineage) -> Graph:
    """Lay out a lineage with one column for each generation, from left to right.

    Each column is centred vertically on the tallest.
    """
    columns: dict[int, list[LineageNode]] = {}
    for node in lineage.nodes:
        columns.setdefault(node.generation, []).append(node)
    rows, step = max(map(len, columns.values())), _BOX_HEIGHT + _ROW_GAP
    boxes = {
        node.id: Box(
            node=node,
            x=_MARGIN + column * (_BOX_WIDTH + _COLUMN_GAP),
            y=_MARGIN + row * step + (rows - len(nodes)) * step // 2,
        )
        for column, nodes in enumerate(columns.values())
        for row, node in enumerate(nodes)
    }
    return Graph(
        width=len(columns) * (_BOX_WIDTH + _COLUMN_GAP) - _COLUMN_GAP + 2 * _MARGIN,
        height=rows * step - _ROW_GAP + 2 * _MARGIN,
        boxes=tuple(boxes.values()),
        arrows=tuple((_arrow(boxes[e.earlier], boxes[e.later]), e.relation) for e in lineage.edges),
    )


def _arrow(start: Box, end: Box) -> str:
    """Return the SVG path of a curve from one box to another."""
    y1, y2 = start.y + _BOX_HEIGHT // 2, end.y + _BOX_HEIGHT // 2
    x2, bend = end.x - _ARROWHEAD, _COLUMN_GAP // 2
    if start.x == end.x:
        return f"M{start.x} {y1 + 16}C{x2 - bend} {y1 + 16} {x2 - bend} {y2 - 16} {x2} {y2 - 16}"
    x1 = start.x + _BOX_WIDTH
    return f"M{x1} {y1}C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}"


def chart(timeline: Timeline) -> Chart:
    """Lay out a timeline as stacked bars."""
    top = _round_up(max(sum(period.totals.values()) for period in timeline.periods))
    bars = []
    for period in timeline.periods:
        day = date.fromisoformat(period.start)
        bars.append(
            ChartBar(
                label=f"{day:%b}" if timeline.unit == "month" else f"{day.day} {day:%b}",
                period_start=period.start,
                total=sum(period.totals.values()),
                parts=tuple(_stacked(dict(period.totals), top)),
            )
        )
    return Chart(top=top, bars=tuple(bars))


def _stacked(totals: dict[Trust, int], top: int) -> Iterator[tuple[Trust, int, float, float]]:
    """Yield each trust with its count, and its segment's top and height in percent."""
    below = 0
    for trust, count in totals.items():
        below += count
        yield trust, count, round(100 - 100 * below / top, 2), round(100 * count / top, 2)


def _round_up(number: int) -> int:
    """Round up to a round, even number, so that the axis's midpoint is a whole number."""
    unit: int = 10 ** max(len(str(number // 2)) - 1, 0)
    return max(math.ceil(number / (2 * unit)), 1) * 2 * unit
