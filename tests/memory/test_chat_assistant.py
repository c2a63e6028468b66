"""The example runs, as its reader would run it."""

import subprocess
import sys
from pathlib import Path

from memory_support import chat_server
from support import DEADLINE, files_holding

EXAMPLE = Path(__file__).parents[2] / "examples" / "chat_assistant.py"


def test_it_remembers_a_user_between_runs_until_they_are_forgotten(folder):
    with chat_server(lambda _: "Noted.") as (url, requests):

        def chat(user, typed):
            command = [sys.executable, EXAMPLE, folder, user, url, "small"]
            options = {"capture_output": True, "text": True, "timeout": DEADLINE}
            return subprocess.run(command, input=typed, check=True, **options).stdout

        assert chat("ana", "I live in Lisbon. Any tips?\n") == "Noted.\n"
        assert "deleted" in chat("ana", "Where do I live?\n/forget\n")
    assert "(told, current) 'I live in Lisbon.'" in requests[1]["messages"][0]["content"]
    assert files_holding(folder, "Lisbon") == []
    assert len(EXAMPLE.read_text(encoding="utf-8").splitlines()) < 50
