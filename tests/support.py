"""Ways of looking at a vault from outside."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import apsw
import pytest

from onrecord import OnrecordError

DEADLINE = 120
SHARED = Path(__file__).parents[2] / "shared"

_SEARCH = """
import pathlib, sys
needle = sys.stdin.buffer.read().lower()
for path in pathlib.Path(sys.argv[1]).rglob("*"):
    if path.is_file() and needle in path.read_bytes().lower():
        print(path.name)
"""


def files_holding(folder, text):
    """Searched by another process: opening the files here would drop SQLite's locks."""
    command = [sys.executable, "-c", _SEARCH, str(folder)]
    found = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return sorted(found.stdout.decode().split())


@contextmanager
def database(folder, name="ledger.db"):
    connection = apsw.Connection(str(folder / name))
    try:
        yield connection
    finally:
        connection.close()


def tamper(folder, sql, values=None):
    """Change the ledger as another program could, with the triggers out of the way."""
    with database(folder) as connection:
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        connection.execute(sql, values).fetchall()


def texts(recall):
    return [hit.text for hit in recall.hits]


@contextmanager
def refused(code):
    """Expect an error with this code, on one line."""
    with pytest.raises(OnrecordError) as caught:
        yield caught
    assert caught.value.code == code
    assert "\n" not in str(caught.value)


def python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options)


def output_of(process):
    output, _ = process.communicate(timeout=DEADLINE)
    assert process.returncode == 0
    return output


def onrecord(*arguments, stdin="", **options):
    """Run the real command, in the emptied environment that every test has."""
    return subprocess.run(
        [sys.executable, "-m", "onrecord", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=DEADLINE,
        check=False,
        **options,
    )


def onrecord_json(*arguments, **options):
    result = onrecord(*arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
