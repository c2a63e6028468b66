"""What the real clients write to their own memory reaches the other agents."""

import re

import pytest

from clients.hosts import CLAUDE_CODE, CODEX, GEMINI, call

PORT = "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"
REQUEST = "Have a look around."


@pytest.fixture(autouse=True)
def capturing(computer):
    computer.owner("setup", "--capture", "--yes")


def in_use(computer):
    records = computer.owner("list")["records"]
    return [r["text"] for r in records if r["status"] == "active" and "staging" in r["text"]]


def test_claude_codes_memory_is_shared_and_followed(computer):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(computer.repository()))
    path = computer.home / ".claude" / "projects" / slug / "memory" / "staging.md"
    header = "---\nname: staging\ndescription: Where to connect\nmetadata:\n  type: project\n---\n"
    saving = call("Write", {"file_path": str(path), "content": f"{header}\n{PORT}\n"})

    chat = computer.chat(CLAUDE_CODE, REQUEST, saving)

    assert str(path.parent) in chat.everything
    assert in_use(computer) == [PORT]
    assert PORT in computer.chat(CODEX, QUESTION).opening
    assert PORT not in computer.chat(CLAUDE_CODE, QUESTION).opening

    editing = call("Edit", {"file_path": str(path), "old_string": "5433", "new_string": "6543"})
    computer.chat(CLAUDE_CODE, REQUEST, call("Read", {"file_path": str(path)}), editing)
    assert in_use(computer) == [PORT.replace("5433", "6543")]

    path.unlink()
    assert "6543" not in computer.chat(CLAUDE_CODE, QUESTION).opening
    assert in_use(computer) == []


def test_geminis_memory_is_shared_and_followed(computer):
    path = computer.home / ".gemini" / "tmp" / "shop" / "memory" / "MEMORY.md"
    saving = call("write_file", {"file_path": str(path), "content": f"# Memory\n\n- {PORT}\n"})

    computer.chat(GEMINI, REQUEST, saving)

    assert in_use(computer) == [PORT]
    assert PORT in computer.chat(CLAUDE_CODE, QUESTION).opening
    assert computer.chat(GEMINI, QUESTION).opening.count(PORT) == 1

    computer.chat(GEMINI, REQUEST, GEMINI.shell(f"echo '# Memory' > {path}"))
    assert in_use(computer) == []
