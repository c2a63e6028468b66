"""Prints what a decision of the owner's would do, and what it did."""

from collections.abc import Sequence

from onrecord import Owner, Record
from onrecord.admin import undo
from onrecord.admin.decisions import Decided, cautions
from onrecord.admin.review_queue import ReviewCase
from onrecord.cli import views
from onrecord.cli.output import badge, hint, say, styled
from onrecord.model.display import gist, short


def effects(case: ReviewCase) -> list[tuple[str, str]]:
    """Return what approving and confirming a held record would do, for `print_fields`."""
    return [
        ("If approved", " ".join(case.on_approval)),
        ("If confirmed", " ".join(case.on_confirmation)),
    ]


def show_effects(owner: Owner, decided: Decided) -> None:
    """Print what each record has replaced and what follows from that, and whether it is stale."""
    for record, past in zip(
        decided.records, undo.last_decisions(owner, decided.records), strict=True
    ):
        if past and past.at == decided.at and past.replaced:
            for rival in past.replaced:
                marks = (badge(rival.trust), ", pinned" * rival.pinned)
                said = gist(rival.text, views.GIST_WIDTH)
                say(
                    views.id_cell(record.id),
                    " replaced ",
                    views.id_cell(rival.id),
                    " (",
                    *marks,
                    "): ",
                    said,
                )
            for caution in cautions(record, past.replaced, confirming=False):
                say(styled(caution, "yellow"))
            hint(f"`onrecord review undo {short(record.id)}` takes that back.")
        if record.stale_because:
            cause = gist(record.stale_because, views.GIST_WIDTH)
            say(views.id_cell(record.id), styled(" is still stale", "yellow"), f", because {cause}")
            hint("Agents will not act on it. Change what contradicts it, or revise it.")


def show_left_out_of_use(records: Sequence[Record]) -> None:
    """Print the records that an erasure leaves with nothing in their place, if there are any."""
    if records:
        say("It had replaced these, which do not come back by themselves:")
        views.show_records(records)
        hint("`onrecord review approve ID` puts one back into use.")
