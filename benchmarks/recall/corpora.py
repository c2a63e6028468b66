"""The texts and questions that recall is measured on."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

_ADVERSARIAL = 5  # LoCoMo's category of questions that have no answer
_THREAD_RECORDS = 20


class Memory(NamedTuple):
    """One person's notes, and questions with the positions of the notes that answer them."""

    name: str
    notes: list[dict]
    questions: list[tuple[str, set[int]]]
    unanswerable: tuple[str, ...] = ()
    asked_at: Mapping[str, datetime] = {}  # by question, where that matters


def all_sets(locomo, folder):
    """Each set's memories, and how many hits count."""
    own = Path(__file__).parent
    return {
        "LoCoMo": (conversations(locomo), 10),
        "LongMemEval": (haystacks(folder / "longmemeval.jsonl"), 10),
        "PrefEval": (haystacks(folder / "prefeval.jsonl"), 4),
        "Coding notes": ([coding()], 10),
        "Rules files": (rules_files(), 5),
        "Long turns": (haystacks(own / "long_turns.jsonl"), 10),
        "Messaging": (haystacks(own / "messaging.jsonl"), 10),
    }


def haystacks(path):
    """A memory for each line, which has `records` and `questions` with their evidence's ids."""
    memories = []
    for data in map(json.loads, path.read_bytes().splitlines()):
        positions = {record["id"]: n for n, record in enumerate(data["records"])}
        notes = [
            {
                "text": f"{r['speaker']}: {r['text']}"[:16_000],
                "at": _time(r["at"]),
                "thread": r["thread"],
            }
            for r in data["records"]
        ]
        asked = [q for q in data["questions"] if q["evidence"] and not q.get("abstain")]
        questions = [(q["question"], set(map(positions.get, q["evidence"]))) for q in asked]
        times = {q["question"]: _time(q["asked_at"]) for q in asked}
        memories.append(Memory(f"{path.stem}-{data['id']}", notes, questions, asked_at=times))
    return memories


def rules_files():
    path = Path(__file__).parents[1] / "delivery_data" / "rules.json"
    return [
        Memory(
            project["name"],
            [{"text": entry} for entry in project["entries"]],
            [
                (
                    task["prompt"],
                    {next(n for n, e in enumerate(project["entries"]) if task["needs"] in e)},
                )
                for task in project["tasks"]
            ],
        )
        for project in json.loads(path.read_bytes())["projects"]
    ]


def _time(written):
    return written and datetime.fromisoformat(written).replace(tzinfo=UTC)


def conversations(folder):
    return [_conversation(path) for path in sorted(Path(folder).glob("*.json"))]


def coding():
    data = json.loads(Path(__file__).with_name("coding.json").read_text(encoding="utf-8"))
    positions = {note.pop("key"): position for position, note in enumerate(data["notes"])}
    questions = [(q["question"], set(map(positions.get, q["evidence"]))) for q in data["questions"]]
    return Memory("coding", data["notes"], questions, tuple(data["unanswerable"]))


def made_up(memories, size):
    """Distinct notes from a chain of word pairs, so that words are as common as in real ones.

    A smaller set is the start of a larger one. Every other note is in a thread.
    """
    texts = [note["text"].split(": ", 1)[-1] for memory in memories for note in memory.notes]
    start = datetime(2022, 1, 1, tzinfo=UTC)
    for number, text in enumerate(islice(_babble(texts), size)):
        thread = f"t{number // _THREAD_RECORDS}" if number % 2 else None
        yield {"text": text, "at": start + timedelta(minutes=2 * number), "thread": thread}


def _babble(texts):
    following = defaultdict(list)
    for text in texts:
        words = text.split()
        for word, successor in zip(["", *words], [*words, ""], strict=True):
            following[word].append(successor)
    rng, seen = random.Random(1), set()
    while True:
        words, word, length = [], "", rng.randint(10, 30)
        while len(words) < length:
            if word := rng.choice(following[word]):
                words.append(word)
        if hash(text := " ".join(words)) not in seen:
            seen.add(hash(text))
            yield text


def _conversation(path):
    data = json.loads(path.read_text(encoding="utf-8"))
    notes, positions = [], {}
    for thread in (f"session_{number}" for number in count(1)):
        if thread not in data:
            break
        at = datetime.strptime(f"{data[f'{thread}_date_time']} Z", "%I:%M %p on %d %B, %Y %z")
        for turn in data[thread]:
            picture = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            positions[turn["dia_id"]] = len(notes)
            text = f"{turn['speaker']}: {turn['text']}{picture}"
            notes.append({"text": text, "at": at, "thread": thread})
    questions = []
    for item in data["qa"]:
        labels = re.findall(r"D\d+:\d+", " ".join(item.get("evidence", [])))
        evidence = {positions[label] for label in labels if label in positions}
        if evidence and item["category"] != _ADVERSARIAL:
            questions.append((item["question"], evidence))
    return Memory(f"p{path.stem}", notes, questions)
