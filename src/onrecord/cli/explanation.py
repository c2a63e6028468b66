"""Describes one record in full: who wrote it, from what, and what became of it."""

from collections.abc import Iterable

from onrecord import OnrecordError, Owner, Record
from onrecord.admin import wording
from onrecord.cli import views
from onrecord.cli.output import Cell, badge
from onrecord.cli.styled_text import Text
from onrecord.model.display import gist, minute, short
from onrecord.model.expiry import time_labels
from onrecord.model.records import OWNER


def explain(owner: Owner, record: Record) -> list[tuple[str, Cell | None]]:
    """Return a record's details as (label, value) pairs for `print_fields`."""
    marks: list[Cell] = [badge(record.status)]
    marks += ["pinned"] * record.pinned
    marks += ["an agent asks you to forget it"] * record.forget_requested
    replaces = "Replaces" if record.status.admitted else "Would replace"
    return [
        ("Text", record.text),
        ("ID", record.id),
        ("Status", Text(", ").join(Text.assemble(mark) for mark in marks)),
        ("Stale", record.stale_because),
        ("Time", ", ".join(time_labels(record, record.stale_because))),
        ("Trust", Text.assemble(badge(record.trust), f": {wording.basis(record.basis)}")),
        ("When saved", "; ".join(map(wording.reason, record.reasons))),
        (
            "Written",
            f"{minute(record.recorded_at)} by {'you' if record.writer == OWNER else record.writer}",
        ),
        ("Session", record.session and short(record.session)),
        ("Dated", minute(record.at) if record.at != record.recorded_at else None),
        ("Source", f"{record.source}, {record.origin}" if record.origin else record.source),
        ("Filed", f"{record.kind}, in the pack {record.pack}"),
        ("Subject", record.subject),
        ("Thread", record.thread if record.thread != record.session else None),
        *record.provenance.items(),
        *(("Cites", " at ".join(filter(None, (c.place, c.git_ref)))) for c in record.cites),
        ("Derived from", _related(owner, record.derived_from)),
        (replaces, _related(owner, record.replaces)),
        ("Replaced by", _related(owner, record.replaced_by)),
        ("Clashes with", _related(owner, [i for i in record.clashes if i not in record.replaces])),
    ]


def _related(owner: Owner, ids: Iterable[str]) -> Text:
    """Return a line for each of these records, with its id, trust and shortened text."""
    lines = []
    for record_id in ids:
        try:
            other = owner.get(record_id)
            described = Text.assemble(
                badge(other.trust),
                ", pinned" * other.pinned,
                " ",
                gist(other.text, views.GIST_WIDTH),
            )
        except OnrecordError as error:
            described = Text("(forgotten)" if error.code == "not_found" else "(unreadable)", "dim")
        lines.append(Text.assemble(views.id_cell(record_id), " ", described))
    return Text("\n").join(lines)
