"""Prints the results that several commands share: writes, recalls, lists and erasures."""

from collections.abc import Iterable, Mapping, Sequence

from onrecord import (
    ErasedFile,
    Erasure,
    Freshness,
    Hit,
    Outcome,
    Reason,
    Recall,
    Record,
    Status,
    Trust,
    Verification,
)
from onrecord.admin import wording
from onrecord.cli.options import Exit
from onrecord.cli.output import badge, hint, print_json, print_table, say, styled
from onrecord.cli.styled_text import Text
from onrecord.model.derived_files import PACK_EXPORT, STATE_TABLE
from onrecord.model.display import counted, day, gist, short
from onrecord.model.expiry import time_labels

GIST_WIDTH = 200

_HEADLINES = {
    Status.ACTIVE: "Stored as ",
    Status.DUPLICATE: "Already stored as ",
    Status.QUARANTINED: "Set aside as suspicious, as ",
    Status.REVIEW: "Waiting for your review as ",
}


def id_cell(record_id: str) -> Text:
    """Return a record's short id, styled for display."""
    return styled(short(record_id), "bold blue")


def id_list(ids: Iterable[str]) -> str:
    """Return the short forms of these ids, separated by commas."""
    return ", ".join(map(short, ids))


def report_outcome(outcome: Outcome, as_json: bool) -> Exit:
    """Print the outcome of a write, and return exit status 1 if it was rejected, else 0."""
    (print_json if as_json else show_outcome)(outcome)
    if outcome.status is Status.ACTIVE and not as_json:
        explain_trust([outcome.trust])
    return Exit.FOUND_SOMETHING if outcome.status is Status.REJECTED else Exit.FINE


def show_outcome(outcome: Outcome) -> None:
    """Print whether and how a write was stored, with the reasons."""
    if outcome.id is None:
        say(styled("Not stored.", "red"))
    else:
        replaces = f" It replaces {id_list(outcome.replaces)}." if outcome.replaces else ""
        headline = _HEADLINES[outcome.status]
        say(headline, id_cell(outcome.id), " (", badge(outcome.trust), f").{replaces}")
    if outcome.status is not Status.DUPLICATE or outcome.secrets:
        for reason in outcome.reasons:
            say(f"{wording.reason(reason).capitalize()}.")
    if outcome.text:
        say("Kept: ", gist(outcome.text, GIST_WIDTH))
    if labels := time_labels(outcome):
        say("Time: ", ", ".join(labels), ".")
    if outcome.status.held:
        hint("No agent gets it until you decide, with `onrecord review`.")


def explain_trust(trusts: Iterable[Trust]) -> None:
    """Print what each of these trust levels means."""
    present = set(trusts)
    for trust in filter(present.__contains__, Trust):
        hint(f"{trust}: {wording.TRUST[trust]}.")


def show_recall(recall: Recall) -> None:
    """Print a recall's hits as a table, and then what was withheld and why."""
    rows = [(id_cell(h.id), badge(h.trust), day(h.at), _hit_text(h)) for h in recall.hits]
    if rows:
        print_table(("ID", "Trust", "Date", "Text"), rows)
    elif not recall.withheld:
        say("Nothing matches.")
    for item in recall.withheld:
        say("Withheld ", id_cell(item.id), f": {wording.reason(item.reason)}.")
    if recall.withheld_omitted:
        hint(f"{recall.withheld_omitted:,} more withheld.")
    if recall.withheld:
        doubted = any(item.reason in (Reason.LOW_TRUST, Reason.STALE) for item in recall.withheld)
        confirm = " If it is true, `onrecord confirm ID`." * doubted
        hint(f"`onrecord show ID` prints one, and says why.{confirm}")


def _hit_text(hit: Hit) -> Text:
    """Return a hit's text, with what is to be said about its match, its times and its age."""
    text = styled(hit.text)
    if hit.freshness is not Freshness.CURRENT:
        text = Text.assemble("(", badge(hit.freshness), ") ", text)
    if hit.weak:
        text = Text.assemble(styled("(weak match) ", "dim"), text)
    if labels := time_labels(hit, hit.stale_because):
        text.append_text(styled(f"\nTime: {', '.join(labels)}", "dim"))
    if hit.stale_because:
        text.append_text(styled(f"\nStale because {hit.stale_because}", "dim"))
    return text


def show_more(omitted: int, next_offset: int) -> None:
    """Print how to get the next page, if any results were omitted."""
    if omitted:
        hint(f"{omitted:,} more. Add --offset {next_offset} to go on.")


def show_records(records: Iterable[Record], *, whole: bool = False) -> None:
    """Print a table of records, shortening their text unless `whole` is set."""
    rows = []
    for record in records:
        marks = [badge(record.status)] if record.status is not Status.ACTIVE else []
        marks += [badge(Freshness.STALE)] if record.stale_because else []
        marks += [styled(label, "dim") for label in time_labels(record)]
        marks += [styled("pinned", "bold")] if record.pinned else []
        if record.grounding and record.grounding.sentences:
            marks.append(styled(wording.extent(record.grounding), "cyan"))
        text = styled(record.text if whole else gist(record.text, GIST_WIDTH))
        if marks:
            text = Text.assemble("(", Text(", ").join(marks), ") ", text)
        rows.append((id_cell(record.id), badge(record.trust), day(record.at), record.pack, text))
    print_table(("ID", "Trust", "Date", "Pack", "Text"), rows)


def show_preview(erasure: Erasure, bystanders: Mapping[str, Record]) -> None:
    """Print what a forget would erase, reactivate and leave in place.

    Args:
        erasure: The preview of the forget.
        bystanders: The remaining and reactivated records, by id, whose text is to be shown.
    """
    say(f"This erases {counted(erasure.count, 'record')} for good:")
    print_table(
        ("ID", "Why", "Text"),
        (
            (id_cell(item.id), _why_erased(item.relation), gist(item.text or "", GIST_WIDTH))
            for item in erasure.records
        ),
    )
    _show_bystanders("Back in use once their merge is gone:", erasure.reactivated, bystanders)
    _show_bystanders("Other versions and separate copies stay:", erasure.remaining, bystanders)
    for file in erasure.files:
        _show_file(file, planned=True)


def _why_erased(relation: str) -> str:
    return "chosen" if relation == "target" else relation.replace("_", " ")


def _show_bystanders(title: str, ids: Sequence[str], records: Mapping[str, Record]) -> None:
    if ids:
        say(title)
    for record in (records[i] for i in ids if i in records):
        say("  ", id_cell(record.id), "  ", gist(record.text, GIST_WIDTH))
    if others := [i for i in ids if i not in records]:
        say(f"  Also {id_list(others)}.")


def show_erasure(erasure: Erasure) -> None:
    """Print what a forget erased, what is pending, and what became of each derived file."""
    records = counted(erasure.count, "record")
    if erasure.status == "pending":
        say(f"Removed {records}. Wiping the disk is ", styled("pending", "yellow"), ".")
        if not any(file.problem for file in erasure.files):
            say("Another process is reading the old data. The next use of onrecord finishes it.")
    else:
        say(f"Erased {records}.")
        hint("Backups, copies of exports and your agents' own transcripts are not erased.")
    for file in erasure.files:
        _show_file(file, planned=False)


def _show_file(file: ErasedFile, *, planned: bool) -> None:
    """Print what a forget did to one file, or what it will do if `planned`."""
    if file.kind == "sync_batch":
        if file.outcome != "missing":
            say(styled("A sync batch has a copy: ", "yellow"), file.path, ".")
            hint("`onrecord sync purge` takes it out, and tells your other devices to forget it.")
    elif file.kind == STATE_TABLE and file.outcome == "kept":
        say(styled("The shared state has a copy: ", "yellow"), file.path, ". Delete its row.")
    elif file.kind == PACK_EXPORT and file.outcome == "kept":
        say(styled("Left alone: ", "yellow"), file.path, ".")
        hint("It is the export of the vault that this one is a copy of. Forget it there too.")
    elif file.kind == "backup" and file.outcome == "kept":
        say(styled("A backup has a copy: ", "yellow"), file.path, ".")
        hint("Back up again, and delete the earlier files. A folder of chunks clears itself then.")
    elif file.outcome == "kept":
        say(styled("An export has a copy: ", "yellow"), file.path, ". Delete it, and export again.")
    elif planned:
        say(f"To be {file.outcome}: ", file.path)
    elif file.problem:
        say(styled("Could not clear ", "red"), file.path, f": {file.problem}")
        hint("It still holds what was forgotten. Each use of the vault tries again.")
    elif file.outcome == "missing":
        say(file.path, " is no longer there. If you moved it, delete it yourself.")
    else:
        say(f"{file.outcome.capitalize()} ", file.path, ".")


def show_verification(result: Verification) -> None:
    """Print the problems that verification found, or that the ledger verifies."""
    for problem in result.problems:
        place = f"{problem.principal}, position {problem.position}: " if problem.position else ""
        say(styled("✗ ", "red"), place, problem.message)
    if result.problems_omitted:
        hint(f"And {counted(result.problems_omitted, 'more problem')}.")
    if result.ok and not result.events:
        say("Nothing has been written to this vault, so there is nothing to verify.")
    elif result.ok:
        checked = f"{counted(result.events, 'event')} and {counted(result.records, 'record')}"
        say(
            styled("✓ ", "green"),
            f"The history verifies: {checked}, none changed outside onrecord.",
        )
    if result.ok and not result.complete:
        say(
            styled("Completeness unknown: ", "yellow"),
            "some events are unsigned, so a cut at the end would not show.",
        )
