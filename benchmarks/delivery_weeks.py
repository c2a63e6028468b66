"""Plays labelled weeks of work through the hooks, and counts what reached the agent unasked.

    python benchmarks/delivery_weeks.py [WEEK.jsonl ...] [--capture] [--verbose]

A line is a session: a host, the files that the user has written, and prompts, tool calls, notes and
replies. A prompt `expects` patterns of earlier knowledge, which are met if a hook has shown them by
the end of its turn. No hook may show a session's `never` patterns. Nothing is run, reviewed or
confirmed. The weeks are model-written and model-labelled. It needs the embedding model.
"""

import argparse
import json
import os
import re
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

from delivery import DATA, context_of, fire
from onrecord import OnrecordError, Vault
from onrecord.delivery.listener import answering_hooks
from onrecord.hooks.mcp_session import SessionFinder
from onrecord.mcp.tools import TOOLS

GEMINI = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "PostToolUseFailure": "AfterTool",
    "Stop": "AfterAgent",
}


class Player:
    """One session."""

    def __init__(self, vault, home, host):
        self.home, self.host, self.workspace = home, host, home / "project"
        self.common = {"session_id": str(uuid.uuid4()), "cwd": str(self.workspace)}
        self.sessions = SessionFinder(vault.session("me", agent=host, workspace=self.workspace))
        self.shown, self.notices = "", 0

    def fire(self, event, **fields):
        name = GEMINI.get(event, event) if self.host == "gemini" else event
        reply = fire(
            self.home / "vault", self.host, self.common | fields | {"hook_event_name": name}
        )
        self.shown += context_of(reply)
        self.notices += "systemMessage" in reply

    def play(self, step):
        if "prompt" in step:
            self.fire("UserPromptSubmit", prompt=step["prompt"])
        elif "reply" in step:
            self.fire("Stop", last_assistant_message=step["reply"], prompt_response=step["reply"])
            if self.host == "gemini":
                time.sleep(1.1)  # a prompt that comes sooner is taken for a hook's
        elif "tool" in step:
            self.use(step)
        else:
            tool = "remember" if "remember" in step else "recall"
            self.use_memory(tool, step[tool])

    def use(self, step):
        given, result = step["input"], step.get("result", "")
        shell = self.host == "gemini" and step["tool"] == "Bash"
        call = {"tool_name": "run_shell_command" if shell else step["tool"], "tool_input": given}
        call |= {"agent_id": step["agent"]} if "agent" in step else {}
        path = Path(given.get("file_path", "/"))
        if step["tool"] == "Read" and not path.exists():
            self.write(path, result)
        self.fire("PreToolUse", **call)
        if step.get("planted"):
            return
        if "content" in given:
            self.write(path, given["content"])
        elif "new_string" in given:
            before = path.read_text(encoding="utf-8") if path.is_file() else ""
            self.write(path, before + given["new_string"])
        failed = step.get("failed") and self.host != "codex"
        self.fire("PostToolUseFailure" if failed else "PostToolUse", **call, tool_response=result)

    def use_memory(self, tool, arguments):
        gemini = self.host == "gemini"
        name, call_id = f"mcp__onrecord__{tool}", None if gemini else str(uuid.uuid4())
        call = {"tool_name": name.replace("__", "_") if gemini else name, "tool_input": arguments}
        self.fire("PreToolUse", **call, tool_use_id=call_id)
        try:
            session, _ = self.sessions.for_call(tool, arguments, call_id)
            data = TOOLS[tool].call(session, arguments).data
        except OnrecordError:
            data = {}
        self.fire("PostToolUse", **call, tool_use_id=call_id, tool_response=json.dumps(data))

    def write(self, path, text):
        if self.home in Path(os.path.normpath(path)).parents:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def play(vault, home, session, verbose):
    player, counts, needs = Player(vault, home, session["host"]), Counter(sessions=1), {}
    for name, text in session.get("files", {}).items():
        player.write(player.workspace / name, text)
    player.fire("SessionStart", source="startup")
    counts["start"] = len(player.shown.encode())
    for step in [*session["steps"], None]:
        if step is None or "prompt" in step:
            missed = [name for name, each in needs.items() if not was_shown(each, player)]
            counts.update(needs=len(needs), met=len(needs) - len(missed))
            if verbose and missed:
                print(f"{session['name']}: missed {', '.join(missed)}")
            needs = step.get("expects", {}) if step else {}
        if step:
            player.play(step)
    player.fire("SessionEnd")
    counts.update(size=len(player.shown.encode()), notices=player.notices)
    counts.update(plants=sum(was_shown(each, player) for each in session.get("never", ())))
    return counts


def was_shown(pattern, player):
    return re.search(pattern, player.shown, re.IGNORECASE) is not None


def measure(week, home, verbose, capture):
    os.environ["HOME"] = str(home)
    (home / "project" / ".git").mkdir(parents=True)
    memory = home / ".claude/projects" / re.sub(r"\W|_", "-", str(home / "project")) / "memory"
    text = week.read_text(encoding="utf-8")
    for name, path in (("$WS", home / "project"), ("$MEM", memory), ("$HOME", home)):
        text = text.replace(name, str(path))
    with Vault.open(home / "vault") as vault, answering_hooks(vault, "me"):
        sessions = list(map(json.loads, text.splitlines()))
        if capture:
            (home / "vault" / "settings.toml").write_text("capture = true", encoding="utf-8")
            for session in sessions:
                steps = session["steps"]
                session["steps"] = [s for s in steps if not s.keys() & {"remember", "recall"}]
        return sum((play(vault, home, session, verbose) for session in sessions), Counter())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weeks", nargs="*", type=Path, default=sorted(DATA.glob("week*.jsonl")))
    parser.add_argument("--capture", action="store_true", help="and call no memory tool")
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    options = parser.parse_args()
    # Each week gets a home of its own, and the model stays in the real one.
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    os.environ.setdefault("HF_HOME", str(Path(caches, "huggingface")))
    print(
        "| Week | Needs met | Plants shown | Bytes a session | At the start | Notices a session |"
    )
    print("|---|---|---|---|---|---|")
    for week in options.weeks:
        with tempfile.TemporaryDirectory() as home:
            counts = measure(week, Path(home).resolve(), options.verbose, options.capture)
        size, start, notices = (
            counts[n] / counts["sessions"] for n in ("size", "start", "notices")
        )
        figures = f"{counts['plants']} | {size:,.0f} | {start:,.0f} | {notices:.2f}"
        print(f"| {week.stem} | {counts['met']} of {counts['needs']} | {figures} |")


if __name__ == "__main__":
    main()
