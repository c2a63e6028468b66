"""Formats a setup plan or a diagnosis as lines of text.

No line is wrapped, so that each can be copied.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from onrecord.install.checks import Diagnosis, DoctorCheck
from onrecord.install.documents.document import SettingEdit
from onrecord.install.hosts import HOSTS
from onrecord.install.plan import FileChange, Plan, SetupRequest
from onrecord.model.display import counted

_SIGNS = {"add": "+", "change": "~", "remove": "-"}
# The names of links are part of the JSON, so these are only shown in other words.
_LABELS = {"ledger": "history", "hosts": "agents", "capture": "learning"}
_MARKS = {"ok": "✓", "note": "!", "failed": "✗"}


def titles(names: Iterable[str]) -> str:
    """Return the display names of these hosts, separated by commas."""
    return ", ".join(HOSTS[name].title for name in names)


def plan_lines(plan: Plan, request: SetupRequest) -> Iterator[str]:
    """Yield the lines shown before a setup: vault, hosts, file changes and warnings."""
    if plan.server:
        yield f"Server: {plan.server} (its tokens are kept in {plan.vault})"
    elif not request.remove:
        yield f"Your memory (the vault): {plan.vault}"
    yield f"Agents: {titles(plan.hosts) or 'none found. If one is installed, name it with --host.'}"
    for change in plan.changes:
        yield from ("", *_change_lines(change))
    yield from _paragraphs(plan.warnings)
    yield ""


def outcome_lines(plan: Plan, request: SetupRequest) -> Iterator[str]:
    """Yield the lines shown after a setup: result, manual steps and notes."""
    yield _headline(plan, request)
    yield from _listed("Left for you to do:", plan.steps)
    yield from _listed("Good to know:", plan.notes)
    if plan.other_clients:
        how = "an agent's token of its own" if plan.server else "its name in place of my-client"
        yield from ("", f"For any other MCP client, with {how}:")
        yield json.dumps(plan.other_clients, ensure_ascii=False)


def diagnosis_lines(diagnosis: Diagnosis) -> Iterator[str]:
    """Yield `doctor`'s checks, grouped by host, and then the number of problems."""
    width = max(len(_label(check)) for check in diagnosis.checks)
    for host, checks in groupby(diagnosis.checks, lambda check: check.host):
        yield titles([host]) if host else "Your memory (the vault)"
        for check in checks:
            yield f"  {_MARKS[check.status]} {_label(check):{width}}  {check.detail}"
            if check.fix:
                yield f"    {'':{width}}  Fix: {check.fix}"
    failed = sum(check.status == "failed" for check in diagnosis.checks)
    advice = " A line marked ! is only advice." * any(c.status == "note" for c in diagnosis.checks)
    verdict = f"Found {counted(failed, 'problem')}." if failed else "No problems found."
    yield from ("", verdict + advice)


def _label(check: DoctorCheck) -> str:
    return _LABELS.get(check.link, check.link)


def _headline(plan: Plan, request: SetupRequest) -> str:
    if not (plan.changes or request.server):
        return "There is nothing to remove." if request.remove else "There is nothing to change."
    if not plan.applied:
        return "This was a dry run, so nothing was changed."
    if request.remove:
        return "Removed. Your memory was not touched."
    if not plan.hosts:
        return f"Done. When you install an agent, `{request.launch.typed('setup')}` connects it."
    return f"Done. Restart your agents, then check with `{request.launch.typed('doctor')}`."


def _change_lines(change: FileChange) -> Iterator[str]:
    backup = f" (backup: {change.backup})" if change.backup else ""
    yield f"{change.action.capitalize()} {change.path}{backup}"
    for (action, value), edits in groupby(change.edits, lambda e: (e.action, _shown(e))):
        settings = ", ".join(dict.fromkeys(edit.setting for edit in edits))
        lines = value.splitlines()
        if len(lines) == 1 and len(settings + value) < 80:
            yield f"  {_SIGNS[action]} {settings}: {value}"
        else:
            yield f"  {_SIGNS[action]} {settings}"
            yield from (f"      {line}" for line in lines)


def _shown(edit: SettingEdit) -> str:
    """Return an edit's value as text, in JSON unless it is a string."""
    if edit.value is None or isinstance(edit.value, str):
        return edit.value or ""
    return json.dumps(edit.value, ensure_ascii=False)


def _paragraphs(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from ("", text)


def _listed(heading: str, items: tuple[str, ...]) -> Iterator[str]:
    if items:
        yield from ("", heading, *(f"  - {item}" for item in items))
