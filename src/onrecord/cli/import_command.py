"""The `import` command, which reads other tools' memory and prints an audit of it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from onrecord import OnrecordError, Reason
from onrecord.admin import wording
from onrecord.cli import views
from onrecord.cli.bundle_views import show_imported
from onrecord.cli.model import index_all
from onrecord.cli.options import (
    agree,
    json_option,
    open_owner,
    open_vault,
    working_folder,
    yes_option,
)
from onrecord.cli.output import from_home, hint, print_fields, print_json, print_table, say, styled
from onrecord.model.display import counted, day, gist

if TYPE_CHECKING:
    from onrecord.cli.session_import_command import ImportOptions
    from onrecord.importers.audit import Audit, ImportFinding
    from onrecord.importers.sources import Remark, SourceEntries

_MOST_SHOWN = 10
_FEWEST_INDEXED, _MOST_INDEXED = 16, 5_000
_TEXT_WIDTH = 100


@click.command("import")
@click.argument("path", required=False, type=click.Path(readable=False))
@click.option("--pack", help="The topic to file it under.  [default: personal, or its project's]")
@click.option("--mine", is_flag=True, help="You wrote all of it yourself, so agents may act on it.")
@click.option("--sessions", is_flag=True, help="Import your agents' earlier sessions instead.")
@click.option(
    "--project",
    "folders",
    multiple=True,
    metavar="FOLDER",
    help="With --sessions, only those of this project. Repeatable.",
)
@click.option(
    "--accept-unsigned", is_flag=True, help="Take an unsigned bundle in, as unconfirmed notes."
)
@click.option("--dry-run", is_flag=True, help="Only show what would happen.")
@yes_option
@json_option
def import_memory(
    path: str | None,
    pack: str | None,
    mine: bool,
    sessions: bool,
    folders: tuple[str, ...],
    accept_unsigned: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Bring in memory from other tools, your notes, or earlier sessions.

    PATH is a file or folder of Claude Code, Codex or Gemini memory, Markdown or text notes, Basic
    Memory notes, a Mem0 export, the MCP memory server's file, a Claude.ai export, or memories
    copied from ChatGPT; or a bundle or signed share, such as `onrecord export` writes. Without
    PATH, it offers what it finds in your home folder, and the rules of the current repository.

    PATH may also be the log of a Claude Code, Codex or Gemini CLI session, or a folder of logs.
    Other logs are read only with --sessions, or if you agree at a terminal.

    Importing the same thing again adds nothing. Lines that have been deleted or edited since are
    retired into history.
    """
    # Imported late: no other command needs the readers.
    from onrecord.cli import session_import_command
    from onrecord.importers.file_import import find_importable
    from onrecord.importers.sources import named
    from onrecord.transcripts.logs import logs_at_home
    from onrecord.uamp.bundle_detection import is_bundle

    if folders and not sessions:
        raise click.UsageError("With --project, add --sessions.")
    if sessions and (mine or accept_unsigned):
        raise click.UsageError("With --sessions, leave out --mine and --accept-unsigned.")
    options = session_import_command.ImportOptions(
        pack=pack, yes=yes, dry_run=dry_run, as_json=as_json
    )
    if sessions:
        session_import_command.run(
            session_import_command.find(path), options, folders, agreed=path is not None
        )
        return
    if path is not None and (accept_unsigned or is_bundle(named(path).path)):
        if mine:
            raise click.UsageError("A bundle takes its trust from its signatures, not from --mine.")
        _import_bundle(named(path).path, pack, accept_unsigned, dry_run, as_json)
        return
    if accept_unsigned:
        raise click.UsageError("With --accept-unsigned, name the bundle.")
    if mine and path is None:
        raise click.UsageError("With --mine, name the file or folder that you wrote.")
    if path is None:
        found = find_importable(working_folder())
        _import_memory(found, options, mine=False, ask=not (yes or dry_run))
        session_import_command.offer(logs_at_home, options)
        return
    _import_path(path, options, mine=mine)


def _import_path(path: str, options: "ImportOptions", *, mine: bool) -> None:
    """Import the notes or the logs at a path. If it has both, the logs are offered afterwards."""
    from onrecord.cli import session_import_command
    from onrecord.importers.sources import gather, named
    from onrecord.transcripts.logs import belongs_to, logs_at

    source = named(path)
    logs = logs_at(source.path)
    notes = None if logs and os.path.isfile(source.path) else gather(source, belongs_to(logs))
    if notes and (notes.entries or not logs):
        _import_memory([notes], options, mine=mine, ask=False)
        session_import_command.offer(lambda: logs, options)
    elif mine:
        raise click.UsageError("A log is not all yours. Leave out --mine, and confirm its rules.")
    else:
        session_import_command.run(logs, options, agreed=True)


def _import_memory(
    sources: Sequence["SourceEntries"], options: "ImportOptions", *, mine: bool, ask: bool
) -> None:
    """List the sources, ask for consent if `ask`, import them and print the audit."""
    from onrecord.cli.import_vouching import offer_to_vouch
    from onrecord.importers.file_import import import_sources

    as_json = options.as_json
    if not as_json:
        if not sources:
            say("Found no memory of other tools. Name a file or folder: onrecord import PATH")
            return
        _show_sources(sources)
    if ask and sources:
        agree("Import all of these? To pick one, give its path.", as_json=as_json)
    owner = open_owner()
    audit = import_sources(owner, sources, pack=options.pack, mine=mine, preview=options.dry_run)
    (print_json if as_json else _show_audit)(audit)
    if not as_json:
        _show_next(audit, vouched=offer_to_vouch(owner, audit.own_files, ask=options.interactive))
    # Index now, for the next session's first prompt. A running server indexes larger imports.
    if audit.applied and _FEWEST_INDEXED < audit.stored + audit.reworded <= _MOST_INDEXED:
        with suppress(OnrecordError):
            index_all(open_vault())


def _import_bundle(path: str, pack: str | None, accept: bool, dry_run: bool, as_json: bool) -> None:
    from onrecord.uamp.bundle_import import import_bundle

    result = import_bundle(open_owner(), path, accept_unsigned=accept, pack=pack, preview=dry_run)
    (print_json if as_json else show_imported)(result)


def _show_sources(sources: Sequence["SourceEntries"]) -> None:
    rows = (
        (s.source.tool or ", ".join(s.formats), f"{len(s.entries):,}", from_home(s.source.path))
        for s in sources
    )
    print_table(("Source", "Entries", "Path"), rows)
    say()


def _show_audit(audit: "Audit") -> None:
    changes = {"confirmed as yours": audit.confirmed, "under their file's name": audit.reworded}
    changed = "".join(f" ({count:,} now {how})" for how, count in changes.items() if count)
    print_fields(
        [
            ("Stored" if audit.applied else "Would store", f"{audit.stored:,}"),
            ("Duplicates", f"{audit.duplicates:,}{changed}"),
            ("Retired" if audit.applied else "Would retire", f"{len(audit.retired):,}"),
            ("Secrets stopped", f"{len(audit.secrets_stopped):,}"),
            ("Orders to review", f"{len(audit.directives_held):,}"),
            ("Conflicts to review", f"{len(audit.conflicts_held):,}"),
            ("Refused", f"{len(audit.refused):,}"),
            ("Maybe out of date", f"{len(audit.old_status_claims):,}"),
            ("Skipped", f"{len(audit.skipped):,}"),
        ]
    )
    _show_findings(
        "Retired: kept only as history (deleted, edited, or only markup)", audit.retired, _text
    )
    _show_findings(
        "Secrets stopped (they are still in the files)", audit.secrets_stopped, _secret_kinds
    )
    _show_findings("Set aside for review, as they give agents orders", audit.directives_held, _text)
    _show_findings(
        "Set aside for review, as they contradict a pinned fact", audit.conflicts_held, _text
    )
    _show_findings("Refused", audit.refused, _reasons)
    _show_findings(
        "Maybe out of date (revise or forget them)", audit.old_status_claims, _dated_text
    )
    _show_skipped(audit.skipped)
    _show_warnings(audit)


def _show_findings(
    title: str, findings: Sequence["ImportFinding"], describe: Callable[["ImportFinding"], str]
) -> None:
    if findings:
        say()
        say(styled(f"{title}:", "bold"))
    for finding in findings[:_MOST_SHOWN]:
        record = (views.id_cell(finding.id), " ") if finding.id else ()
        say("  ", *record, styled(f"{_where(finding)}: ", "dim"), describe(finding))
    if len(findings) > _MOST_SHOWN:
        hint(f"  And {len(findings) - _MOST_SHOWN:,} more.")


def _show_skipped(remarks: Sequence["Remark"]) -> None:
    """Print what was skipped, with one line for each reason."""
    places: dict[str, list[str]] = {}
    for remark in remarks:
        places.setdefault(remark.message, []).append(_where(remark))
    if places:
        say()
        say(styled("Skipped:", "bold"))
    for why, where in places.items():
        more = f" and {len(where) - 1:,} more" if len(where) > 1 else ""
        say("  ", styled(f"{where[0]}{more}: ", "dim"), why)


def _show_warnings(audit: "Audit") -> None:
    say()
    for warning in audit.warnings[:_MOST_SHOWN]:
        say(styled(f"{_where(warning)}: ", "yellow"), warning.message)
    if len(audit.warnings) > _MOST_SHOWN:
        hint(f"And {counted(len(audit.warnings) - _MOST_SHOWN, 'more warning')}.")
    if audit.undated and audit.duplicates < audit.entries:
        hint(f"{audit.undated:,} of {audit.entries:,} had no date, so their file's date applies.")


def _show_next(audit: "Audit", *, vouched: bool) -> None:
    """Print the commands to run next, without the one to confirm if the owner just has."""
    for command in audit.next:
        if not (vouched and "confirm" in command):
            say("Next: ", styled(command, "bold"))
    if not audit.applied:
        say("Nothing was changed. Run it without --dry-run to import.")


def _where(item: "ImportFinding | Remark") -> str:
    """Return the file name and the place in it that a finding or remark refers to."""
    name = gist(os.path.basename(item.file), _TEXT_WIDTH)
    return f"{name}, {item.place}" if item.place else name


def _text(finding: "ImportFinding") -> str:
    return gist(finding.text or "", _TEXT_WIDTH)


def _dated_text(finding: "ImportFinding") -> str:
    return f"({day(finding.at)}) {_text(finding)}" if finding.at else _text(finding)


def _secret_kinds(finding: "ImportFinding") -> str:
    return ", ".join(finding.secrets)


def _reasons(finding: "ImportFinding") -> str:
    reasons = (reason for reason in finding.reasons if reason is not Reason.SECRET_REMOVED)
    return "; ".join(wording.reason(reason) for reason in reasons)


COMMANDS: tuple[click.Command, ...] = (import_memory,)
