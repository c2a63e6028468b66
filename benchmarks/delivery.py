"""Measures what the hooks bring unasked from projects' rules files.

    python benchmarks/delivery.py [--verbose]

Each project's entries are imported and confirmed, and each prompt gets a new session. A task's need
is met if its line was shown at the start or with the prompt. The data is model-written and
model-labelled, and most tasks share no word with their line. The numbers in
`delivery/match_scores.py` were chosen on the odd-numbered projects. It needs the embedding model.
"""

import argparse
import json
import tempfile
import uuid
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from onrecord import Vault
from onrecord.delivery.listener import answering_hooks
from onrecord.hosts.hook import Hook

DATA = Path(__file__).with_name("delivery_data")


def fire(folder, host, payload):
    hook = Hook(host, str(folder), "me")
    try:
        return hook.answer(json.dumps(payload).encode)
    finally:
        hook.close()


def context_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def shown(folder, workspace, prompt):
    """What a new session is given at its start, and with this prompt."""
    session = {"session_id": str(uuid.uuid4()), "cwd": str(workspace)}
    events = (
        {"hook_event_name": "SessionStart", "source": "startup"},
        {"hook_event_name": "UserPromptSubmit", "prompt": prompt},
    )
    return [context_of(fire(folder, "claude-code", session | event)) for event in events]


def fill(vault, scratch, projects, *, pooled):
    """Returns each project's workspace. Pooled, they all have the same one."""
    workspaces = []
    for project in projects:
        workspace = scratch / ("all" if pooled else project["name"])
        (workspace / ".git").mkdir(parents=True, exist_ok=True)
        notes = [{"text": entry, "pack": "project"} for entry in project["entries"]]
        outcomes = vault.session("me", agent="import", workspace=workspace).remember_many(notes)
        owner = vault.owner("me")
        for outcome in outcomes:
            if outcome.status != "active":
                owner.approve(outcome.id)
            owner.confirm(outcome.id)
        workspaces.append(workspace)
    vault.update_index()
    return workspaces


def measure(folder, workspace, project, verbose):
    counts = Counter()
    for task in project["tasks"]:
        start, prompted = shown(folder, workspace, task["prompt"])
        met = task["needs"] in start + prompted
        counts.update(tasks=1, met=met, start=task["needs"] in start, size=len(prompted.encode()))
        if verbose and not met:
            print(f"missed{'' if prompted else ', silent'}: {task['prompt']}")
    for prompt in project["unrelated"]:
        noisy = bool(shown(folder, workspace, prompt)[1])
        counts.update(unrelated=1, noisy=noisy)
        if verbose and noisy:
            print(f"noisy: {prompt}")
    return counts


def row(name, counts):
    met, tasks = counts["met"], counts["tasks"]
    noise = f"{counts['noisy']} of {counts['unrelated']}"
    size = counts["size"] // tasks
    return f"| {name} | {met} of {tasks} | {counts['start']} | {noise} | {size} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="list each miss")
    verbose = parser.parse_args().verbose
    projects = json.loads((DATA / "rules.json").read_bytes())["projects"]
    rows = []
    for layout, pooled in (("A pack each", False), ("One pack", True)):
        with tempfile.TemporaryDirectory() as name, Vault.open(Path(name, "vault")) as vault:
            scratch = Path(name).resolve()
            places = list(zip(fill(vault, scratch, projects, pooled=pooled), projects, strict=True))
            for way in ("meaning", "words"):
                with answering_hooks(vault, "me") if way == "meaning" else nullcontext():
                    shown(scratch / "vault", scratch, "Load the model.")
                    each = [measure(scratch / "vault", *place, verbose) for place in places]
                for half, counts in (("tuned on", each[::2]), ("others", each[1::2])):
                    rows.append(row(f"{layout}, by {way}, {half}", sum(counts, Counter())))
    print("| Projects | Needs met | At the start | Unrelated prompts answered | Bytes a task |")
    print("|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
