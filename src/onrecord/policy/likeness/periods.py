"""Tells the figures of two periods from two versions of one figure.

"Sam owes 612 for January" does not contradict "Sam owes 598 for December". But the period can be
the value itself, as in "The launch is in March", so a difference there is not enough.
"""

import re

from onrecord.policy.phrases import phrase


def cover_other_periods(one: str, other: str) -> bool:
    period, other_period = (phrase("conflicts", "period").search(text) for text in (one, other))
    if not period or not other_period or not _apart(period, other_period):
        return False
    figures, other_figures = _figures(period), _figures(other_period)
    if figures and other_figures and figures != other_figures:
        return True
    return _follows_a_sum(period) and _follows_a_sum(other_period)


def _apart(one: re.Match[str], other: re.Match[str]) -> bool:
    """Only like is compared with like: "March" may lie within "2026"."""
    pairs = zip(one.groups(), other.groups(), strict=True)
    return any(a and b and a.casefold() != b.casefold() for a, b in pairs)


def _figures(period: re.Match[str]) -> list[str]:
    rest = f"{period.string[: period.start()]} {period.string[period.end() :]}"
    return phrase("conflicts", "figure").findall(rest)


def _follows_a_sum(period: re.Match[str]) -> bool:
    return phrase("conflicts", "closing_sum").search(period.string[: period.start()]) is not None
