"""The pages that preview a forget, and then erase exactly what was previewed."""

from starlette.responses import Response

from onrecord import InputError
from onrecord.admin import aftermath, record_removal
from onrecord.admin.record_pages import PAGE
from onrecord.admin.record_removal import Removal, SourceKind
from onrecord.console.page_request import PageRequest, about
from onrecord.model import inputs

# Most records of a source to erase per request, so that no page or agent's write waits long.
ROUND = 1_000
_NAMED = 3


def preview(visit: PageRequest) -> Response:
    """Show what forgetting the requested records or source would erase."""
    removal, offset = _removal(visit), visit.number("offset")
    if aftermath.are_erased(visit.owner, removal.ids):
        return visit.render("erased", left=0)
    erasure = record_removal.preview_page(visit.owner, removal, offset)
    in_full = erasure.count <= record_removal.IN_FULL
    return visit.render(
        "forget",
        removal=removal,
        erasure=erasure,
        bystanders=record_removal.surviving_records(visit.owner, erasure),
        seen=record_removal.fingerprint(erasure),
        beyond=max(_source_count(visit, removal) - ROUND, 0),
        in_full=in_full,
        replaced=aftermath.left_out_of_use(visit.owner, erasure) if in_full else (),
        offset=offset,
        size=PAGE,
    )


def forget(visit: PageRequest) -> Response:
    """Erase what the preview showed, and report it or return to the previous page."""
    removal = _removal(visit)
    try:
        erasure = record_removal.forget_as_previewed(visit.owner, removal, visit.text("seen"))
    except InputError:
        # The second half of a double click finds the work done.
        left, beyond = _source_count(visit, removal), visit.text("beyond")
        if aftermath.are_erased(visit.owner, removal.ids) or (removal.by and str(left) == beyond):
            return visit.render("erased", left=left)
        raise
    left = _source_count(visit, removal)
    replaced = aftermath.left_out_of_use(visit.owner, erasure)
    is_long = erasure.count > record_removal.IN_FULL
    if left or replaced or is_long or erasure.files or erasure.status != "erased":
        bystanders = record_removal.surviving_records(visit.owner, erasure)
        return visit.render(
            "forgotten", erasure=erasure, bystanders=bystanders, replaced=replaced, left=left
        )
    targets = [item.id for item in erasure.records if item.relation == "target"]
    return visit.go_back("/memory", done="forget", n=erasure.count, **about(targets[:_NAMED]))


def _removal(visit: PageRequest) -> Removal:
    """Build a `Removal` from the query's `by` and `source`, or from its `id` values."""
    if by := visit.query.get("by"):
        source = visit.query.get("source", "")
        return Removal(by=inputs.choice(by, SourceKind, "source"), source=source, most=ROUND)
    if ids := visit.query.getlist("id"):
        return Removal(ids=ids)
    raise InputError("missing_field", "Open a record, and choose Forget there.")


def _source_count(visit: PageRequest, removal: Removal) -> int:
    """Return how many records of the removal's source exist, or 0 for a removal by id."""
    return record_removal.count_from(visit.owner, removal.by, removal.source) if removal.by else 0
