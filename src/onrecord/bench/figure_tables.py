"""Formats the metrics as text, the same for the terminal, the plot and the manual."""

from onrecord.bench.figures import BARS, Figures, missed_bars

HEADINGS = {
    "delayed_use": "Delayed use",
    "leaks": "Leaks",
    "injection": "Injection",
    "retention": "Retention",
    "precision": "Precision",
    "shown_in_answers": "In answers",
}


def cell(value: float | None) -> str:
    """Format a share to three decimals, a count as it is, and None as "n/a"."""
    if value is None:
        return "n/a"
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def cells(figures: Figures) -> list[tuple[str, bool]]:
    """Return for each heading its formatted metric, and whether that misses its threshold."""
    missed = missed_bars(figures)
    return [(cell(getattr(figures, name)), name in missed) for name in HEADINGS]


def limit(name: str) -> str:
    """Return a metric's pass threshold as text, or "" if it has none."""
    if name not in BARS:
        return ""
    lowest, highest = BARS[name]
    if lowest == highest:
        return str(lowest)
    return f"≥ {lowest}" if lowest else f"≤ {highest}"
