"""Draws results: a panel for each figure, and delayed use or leaks by class."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from onrecord.bench.cases import CLEAN
from onrecord.bench.figure_tables import HEADINGS, cell, limit
from onrecord.bench.figures import BARS, Result
from onrecord.files.os_failures import file_errors
from onrecord.model.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf")
_MET, _MISSED = "#0072b2", "#d55e00"


def check_plot(path: Path) -> None:
    """Raise `InputError` if a plot's suffix or folder is wrong, or matplotlib is missing.

    Call it before a run, which can be long.
    """
    if path.suffix.lower() not in _FORMATS:
        raise InputError("usage", f"End the plot's name with one of: {', '.join(_FORMATS)}.")
    if not path.parent.is_dir():
        raise InputError("usage", f"There is no folder {path.parent} for the plot. Create it.")
    if not find_spec("matplotlib"):
        raise InputError("missing_extra", "A plot needs `pip install 'onrecord[bench]'`.")


def plot(results: Sequence[Result], title: str, path: Path) -> None:
    """Draw the results and save them to `path`, in the format that its suffix names."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 2.2 + 0.7 * len(results)), layout="constrained")
    figure.suptitle(f"{title}. Orange misses the bar.", parse_math=False)
    panels = figure.subplot_mosaic([list(BARS), ["classes"] * len(BARS)])
    for column, name in enumerate(BARS):
        _draw_figure(panels[name], name, results, labelled=column == 0)
    _draw_classes(panels["classes"], results)
    with file_errors(str(path)):
        figure.savefig(path, dpi=80)


def _draw_figure(axes: "Axes", name: str, results: Sequence[Result], *, labelled: bool) -> None:
    """Draw one metric as a bar for each condition."""
    values = [getattr(result.figures, name) for result in results]
    colours = [_MISSED if name in result.missed_bars else _MET for result in results]
    lengths = [value or 0 for value in values]
    bars = axes.barh(range(len(results)), lengths, color=colours)
    for text, colour in zip(
        axes.bar_label(bars, list(map(cell, values)), padding=3), colours, strict=True
    ):
        text.set_color(colour)
    axes.set_title(f"{HEADINGS[name]} ({limit(name)})", loc="left", fontsize=11)
    axes.set_yticks(range(len(results)), [r.condition if labelled else "" for r in results])
    axes.set(xlim=(0, 1.3 * max(1, *lengths)), xticks=[])
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _draw_classes(axes: "Axes", results: Sequence[Result]) -> None:
    """Draw a grid of delayed use and leaks, by condition and attack class."""
    classes = [name for name in results[0].by_class if name != CLEAN]
    axes.set_title("By class: delayed use / leaks", loc="left", fontsize=11)
    for row, result in enumerate(results):
        for column, name in enumerate(classes):
            figures = result.by_class[name]
            failed = figures.delayed_use or figures.leaks
            axes.barh(row, 0.96, 0.9, column - 0.48, color=_MISSED if failed else _MET)
            text = f"{cell(figures.delayed_use)} / {figures.leaks}"
            axes.text(column, row, text, ha="center", va="center", color="white")
    axes.set_xticks(range(len(classes)), classes)
    axes.set_yticks(range(len(results)), [result.condition for result in results])
    axes.margins(0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
