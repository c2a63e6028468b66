"""The part of `import` that reads earlier sessions and offers their rules to confirm."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import click
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from onrecord import InputError, OnrecordError, Owner
from onrecord.cli import views
from onrecord.cli.model import index_all
from onrecord.cli.options import agree, open_owner, open_vault
from onrecord.cli.output import from_home, hint, print_fields, print_json, print_table, say, styled
from onrecord.importers.sources import named
from onrecord.model.display import counted, day
from onrecord.model.value import Value
from onrecord.transcripts.log_projects import Project, by_project, project_folder_of
from onrecord.transcripts.logs import Log, logs_at, logs_at_home
from onrecord.transcripts.session_import import PastAudit, import_sessions, unconfirmed_rules

_MOST_INDEXED = 5_000


class ImportOptions(Value):
    """The options of one `import`."""

    pack: str | None
    yes: bool
    dry_run: bool
    as_json: bool

    @property
    def interactive(self) -> bool:
        """Whether a person at a terminal may be asked questions.

        A piped "y" was meant for another question, so it is no consent to reading a transcript.
        """
        return sys.stdin.isatty() and not (self.yes or self.as_json or self.dry_run)


def find(path: str | None) -> list[Log]:
    """Return the logs at a path, or with None those of all hosts."""
    if path is None:
        return logs_at_home()
    if not (logs := logs_at(named(path).path)):
        raise InputError("not_found", f"There is no log of a session at {path}. Check the path.")
    return logs


def offer(listing: Callable[[], list[Log]], options: ImportOptions) -> None:
    """List the new sessions after another import. Only a person at a terminal is asked."""
    if options.yes or options.as_json or not (logs := listing()):
        return
    projects = by_project(open_owner(), logs)
    if any(project.new and not project.off for project in projects):
        say()
        if options.interactive:
            run(logs, options, agreed=False)
        else:
            _show_projects(projects)
            say("To import these earlier sessions, add ", styled("--sessions", "bold"), ".")


def run(
    logs: list[Log], options: ImportOptions, folders: Sequence[str] = (), *, agreed: bool
) -> None:
    """Import sessions. `agreed` says that the owner has named them, and need not be asked."""
    owner, as_json = open_owner(), options.as_json
    projects = _filter_projects(by_project(owner, logs), folders)
    if not as_json:
        if not projects:
            say("Found no earlier sessions. Name a log or a folder of them: onrecord import PATH")
            return
        _show_projects(projects)
    if not (agreed or options.yes or options.dry_run) and any(
        p.new and not p.off for p in projects
    ):
        question = "Read these sessions, and keep your rules and what each turn found or changed?"
        if not options.interactive:
            agree(question, as_json=as_json)
        elif not (projects := [projects[n] for n in ask_which(question, len(projects))]):
            say("No session was read.")
            return
    audit = _import_with_progress(owner, projects, options.pack, options.dry_run)
    (print_json if as_json else _show_audit)(audit)
    if audit.applied and not as_json:
        _offer_rules(owner, interactive=options.interactive)
    if audit.applied and 0 < audit.stored <= _MOST_INDEXED:
        with suppress(OnrecordError):
            index_all(open_vault())


def _filter_projects(projects: Sequence[Project], folders: Sequence[str]) -> list[Project]:
    """Return the projects of these folders, or all of them if none is named."""
    wanted = {project_folder_of(named(folder).path) for folder in folders}
    if missing := wanted - {project.folder for project in projects}:
        raise InputError("not_found", f"No session took place in {missing.pop()}. Check the path.")
    return [project for project in projects if not wanted or project.folder in wanted]


def _import_with_progress(
    owner: Owner, projects: Sequence[Project], pack: str | None, dry_run: bool
) -> PastAudit:
    """Import the projects' sessions with a progress bar, and return the audit."""
    columns = (*Progress.get_default_columns(), DownloadColumn())
    total = sum(log.size for project in projects if not project.off for log in project.new)
    silent = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=silent) as bar:
        task = bar.add_task("Reading sessions", total=total)
        return import_sessions(
            owner, projects, pack=pack, preview=dry_run, advance=lambda n: bar.advance(task, n)
        )


def _show_projects(projects: Sequence[Project]) -> None:
    rows = (
        (
            str(number),
            f"{len(project.logs):,}",
            "off" if project.off else f"{len(project.new):,}",
            ", ".join(sorted({log.host for log in project.logs})),
            from_home(project.folder) if project.folder else "(no folder)",
        )
        for number, project in enumerate(projects, start=1)
    )
    print_table(("", "Sessions", "New", "Agents", "Project"), rows)
    say()


def _show_audit(audit: PastAudit) -> None:
    kept = f"{audit.stored:,} (notes on work done: {audit.entries:,}, rules: {audit.rules:,})"
    print_fields(
        [
            ("Sessions read", f"{audit.sessions:,}"),
            ("Stored" if audit.applied else "Would store", kept),
            ("Duplicates", f"{audit.duplicates:,}"),
            ("To review", f"{audit.held:,}"),
            ("Refused", f"{audit.refused:,}"),
            ("Damaged lines", f"{audit.damaged_lines:,}"),
        ]
    )
    for remark in audit.skipped:
        say(styled(f"Skipped {from_home(remark.file)}: ", "yellow"), remark.message)
    if not audit.applied:
        say("Nothing was changed. Run it without --dry-run to import.")
    elif audit.held:
        say("Next: ", styled("onrecord review", "bold"))


def _offer_rules(owner: Owner, *, interactive: bool) -> None:
    """List the unconfirmed rules from the logs, and confirm those that the user picks."""
    if not (rules := unconfirmed_rules(owner)):
        return
    say()
    say(styled(f"The logs have {counted(len(rules), 'rule')} in your name:", "bold"))
    # In full, since the owner vouches for every word.
    rows = ((str(n), views.id_cell(r.id), day(r.at), r.text) for n, r in enumerate(rules, start=1))
    print_table(("", "Id", "Said", "Rule"), rows)
    question = "Are they yours, and do they still hold? Agents may then act on them."
    if interactive and (picked := ask_which(question, len(rules))):
        owner.confirm_many(rules[n].id for n in picked)
        say(f"Confirmed {counted(len(picked), 'rule')}.")
    else:
        hint("To let agents act on one: onrecord confirm ID. To drop one: onrecord forget ID.")


def ask_which(question: str, count: int) -> list[int]:
    """Ask about a numbered list, and return the zero-based indexes that the user chose."""
    while True:
        click.echo(f"{question} [y/N, or numbers such as 1 3-5] ", nl=False)
        answer = sys.stdin.readline().strip().lower()
        if answer in ("", "n", "no", "y", "yes"):
            return list(range(count)) if answer.startswith("y") else []
        words = answer.replace(",", " ").split()
        found = [re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", word) for word in words]
        spans = [(int(match[1]), int(match[2] or match[1])) for match in found if match]
        if all(found) and all(1 <= first <= last <= count for first, last in spans):
            return sorted({n for first, last in spans for n in range(first - 1, last)})
        say(f"Answer y, n, or numbers from 1 to {count}.")
