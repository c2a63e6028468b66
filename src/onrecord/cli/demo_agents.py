"""Plays two made-up agent sessions through the real hooks, for the demo."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from onrecord.hooks.event_handler import HookEventHandler
from onrecord.hooks.local_backend import LocalBackend
from onrecord.hooks.site import HookSite
from onrecord.model.hooks import Briefing, HookEvent, Moment, ToolCall
from onrecord.vault.settings import write_settings

RULE = "no, use uv not pip"
TASK = "the import runs out of memory"
FINDING = (
    "The import crashed because ingest.py loaded the whole file at once. "
    "It now reads 50,000 rows at a time."
)
_CODE = "rows = read_csv(path, chunksize=50_000)\n"


def learn(folder: Path, project: Path) -> None:
    """Play a Claude Code session in which the user corrects it and it fixes a bug."""
    write_settings(str(folder), "capture = true\n")
    (project / ".git").mkdir(parents=True)
    (file := project / "ingest.py").write_text(_CODE, encoding="utf-8")
    edit = ToolCall(name="Write", arguments={"file_path": str(file), "content": _CODE})
    events = [
        {"moment": Moment.PROMPT, "text": RULE},
        {"moment": Moment.STOP, "text": "Understood."},
        {"moment": Moment.PROMPT, "text": TASK},
        {"moment": Moment.BEFORE_TOOL, "call": edit},
        {"moment": Moment.AFTER_TOOL, "call": edit},
        {"moment": Moment.STOP, "text": FINDING},
    ]
    list(_play(folder, project, "claude-code", events))


def know(folder: Path, project: Path) -> str:
    """Play a Codex session in the same project, and return all that it is shown."""
    events = [{"moment": Moment.PROMPT, "text": "make the import faster"}]
    return "\n".join(_play(folder, project, "codex", events))


def _play(folder: Path, project: Path, host: str, events: list[dict[str, Any]]) -> Iterator[str]:
    """Send `events` to the hooks as one session, and yield the memory shown in reply."""
    root = str(project)
    blank = HookEvent(moment=Moment.START, name="", session_id=host, roots=(root,), folder=root)
    for fields in ({"fresh": True}, *events, {"moment": Moment.END}):
        event = blank.replace(**fields)
        site = HookSite(str(folder), "me", host, event)
        with closing(HookEventHandler(site, LocalBackend(site))) as session:
            answer = session.start() if event.moment is Moment.START else session.handle()
        if isinstance(answer, Briefing) and answer.shown:
            yield answer.memory
