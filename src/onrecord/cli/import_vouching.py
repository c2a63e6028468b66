"""The end of an import: says what is withheld, and offers to vouch for the user's own files."""

from collections.abc import Sequence

from onrecord import Owner
from onrecord.admin import review_queue
from onrecord.cli import views
from onrecord.cli.output import from_home, hint, print_table, say, styled
from onrecord.cli.session_import_command import ask_which
from onrecord.importers.own_files import OwnFile
from onrecord.model.display import counted
from onrecord.model.imports import IMPORT_AGENT

_MOST_QUOTED = 20


def offer_to_vouch(owner: Owner, files: Sequence[OwnFile], *, ask: bool) -> bool:
    """Say that these files' notes are withheld, and confirm those that the user picks if `ask`.

    Returns:
        Whether any was confirmed.
    """
    if not files:
        return False
    say(
        styled(f"You have not confirmed {counted(_count(files), 'note')} yet. ", "bold"),
        "Agents get them only by searching, and may not act on them.",
    )
    for file in files:
        if file.tainted:
            hint(f"Text from the web may have reached {from_home(file.path)}. Read it first.")
    offered = [file for file in files if not file.tainted]
    if not (ask and offered):
        hint("To confirm a file that you wrote: onrecord import PATH --mine")
        return False
    if _count(offered) <= _MOST_QUOTED:
        views.show_records((record for file in offered for record in file.records), whole=True)
        say()
    rows = ((str(n), f"{len(f.records):,}", from_home(f.path)) for n, f in enumerate(offered, 1))
    print_table(("", "Notes", "From"), rows)
    question = "Confirm these? Say yes only for what you wrote, or have read and agree with."
    picked = [offered[n] for n in ask_which(question, len(offered))]
    if picked:
        _confirm(owner, {record.id for file in picked for record in file.records})
    return bool(picked)


def _confirm(owner: Owner, ids: set[str]) -> None:
    """Confirm these records, except any that contradicts a pinned fact."""
    _, clashing = review_queue.confirmable(owner, agent=IMPORT_AGENT, pack=None, session=None)
    apart = sorted(ids.intersection(record.id for record in clashing))
    say(f"Confirmed {counted(len(owner.confirm_many(ids.difference(apart))), 'note')}.")
    if apart:
        hint(f"Left out for contradicting a pinned fact: {views.id_list(apart)}.")


def _count(files: Sequence[OwnFile]) -> int:
    return len({record.id for file in files for record in file.records})
