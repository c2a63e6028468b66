"""Renders one of our own receipts as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from onrecord.model.display import gist
from onrecord.model.grounding import Grounding
from onrecord.model.grounding_summary import summary
from onrecord.receipts.format_rules import Json

_CELL_WIDTH = 300
_HASH_SHOWN = len("sha256:") + 12


def as_markdown(receipt: Json) -> str:
    """Return a receipt that onrecord issued as a Markdown heading, summary and tables."""
    decision, events = receipt["decision"], receipt["memory_events"]
    used = [event for event in events if event["used_as_authority"]]
    aside = [event for event in events if not event["used_as_authority"]]
    parts = [
        f"## Memory receipt {receipt['receipt_id']}",
        f"{_code(receipt['read'])} by {_code(receipt['agent_surface'])} "
        f"at {receipt['generated_at'][:19].replace('T', ' ')} UTC",
        f"**{_code(decision['status'])}** {decision['next_safe_action']}",
        *_table("Relied on", ("Record", "Claim", "Trust", "Authority homes"), map(_used_row, used)),
        *_table("Set aside", ("Record", "Claim", "Shown", "Why"), map(_set_aside_row, aside)),
        *_table(
            "Authority homes",
            ("Home", "Kind", "Path hash", "Lines", "Git ref"),
            map(_home_row, receipt["authority_homes"] if used else ()),
        ),
        *_table(
            "Left out",
            ("What", "Count", "Why"),
            ((o["category"], f"{o['count']:,}", o["reason"]) for o in receipt["privacy_omissions"]),
        ),
    ]
    return "\n\n".join(parts)


def _used_row(event: Json) -> Sequence[str]:
    homes = ", ".join([event["authority_home"], *event.get("other_homes", ())])
    return _code(event["id"]), _code(event["claim"]), event["trust"], homes


def _set_aside_row(event: Json) -> Sequence[str]:
    shown = "yes" if event["crossed"] else "no"
    why = event["suppressed_reason"]
    if "grounding" in event:
        why += f"; {_code(summary(Grounding(**event['grounding'])))}"
    return _code(event["id"]), _code(event["claim"]), shown, why


def _home_row(home: Json) -> Sequence[str]:
    lines = "-".join(map(str, home.get("lines", ())))
    ref = _code(home["git_ref"]) if "git_ref" in home else ""
    return home["id"], home["kind"], _code(home["path_hash"][:_HASH_SHOWN]), lines, ref


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Return a heading and a Markdown table, or nothing if there are no rows."""
    if not (body := list(rows)):
        return []
    lines = (f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *body))
    return [f"### {title}", "\n".join(lines)]


def _code(text: str) -> str:
    """Return the text as a one-line code span that is safe in a table cell.

    Sites such as GitHub leave links, images, tags and @mentions inert only in a code span.
    """
    # Renderers disagree on a backslash before an escaped pipe, so no pipe is left to escape.
    line = gist(text, _CELL_WIDTH).replace("|", "¦")
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{line}{padding}{fence}"
