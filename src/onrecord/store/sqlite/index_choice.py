"""Chooses the catalog's index for a `Selection`."""

from onrecord.model.queries import Selection


def index_for(selection: Selection) -> str:
    """Return the `INDEXED BY` clause for a selection, or "" to let the planner choose.

    Left alone, the planner would walk the date index to save a sort of one or two rows.
    """
    for narrows, index in (
        (selection.wording is not None, "catalog_by_wording"),
        (selection.subject is not None, "catalog_by_subject"),
        (selection.pinned, "catalog_pinned"),
        (selection.forget_requested, "catalog_forget_requested"),
        (selection.session is not None, "catalog_by_session"),
        (selection.kind is not None, "catalog_by_kind"),
    ):
        if narrows:
            return f"INDEXED BY {index}"
    return ""
