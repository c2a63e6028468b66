"""Commands start quickly because of what they do not import. benchmarks/startup.py times them."""

import json
import pkgutil
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from onrecord import cli
from onrecord.cli.command_table import MODULES
from support import DEADLINE

# `-X importtime` would miss what `import_module` loads.
LISTING_MODULES = """
import sys
from onrecord.__main__ import main
try:
    main()
finally:
    print(*sys.modules, file=sys.stderr)
"""
LEAVING_WORK = """
import atexit, threading
from onrecord.__main__ import main
from onrecord.cli import app
def finish():
    threading.main_thread().join()
    print("thread", end=" ")
def run(arguments):
    threading.Thread(target=finish).start()
    atexit.register(print, "handler", end="")
    return 3
app.run = run
main()
"""
MODEL = {"numpy", "onnxruntime", "tokenizers"}
NEVER = {"huggingface_hub", "jinja2", "markdown_it", "onnx", "psycopg", "rich.console", "yaml"}
HEAVY = NEVER | MODEL | {"asyncio", "logging", "mcp", "subprocess"}
AGENTS = {"onrecord.vault.session", "onrecord.vault.erasure.record_erasure"}
WRITES = {"cryptography", "onrecord.vault.writes.pipeline"}


@pytest.fixture
def imported_by(folder):
    def run(*arguments, stdin="", prints=""):
        command = [sys.executable, "-c", LISTING_MODULES, "--vault", folder, *arguments]
        result = subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=DEADLINE, check=True
        )
        assert prints in result.stdout
        modules = set(result.stderr.split())
        assert "onrecord.cli.app" in modules
        return modules

    return run


@pytest.fixture
def record(vault):
    return vault.owner("me").tell("Logs are kept for 30 days.").id


def test_the_table_names_every_command():
    modules = (import_module(f"onrecord.cli.{m.name}") for m in pkgutil.iter_modules(cli.__path__))
    defined = {
        module.__name__.rpartition(".")[2]: {command.name for command in module.COMMANDS}
        for module in modules
        if hasattr(module, "COMMANDS")
    }
    assert defined == {module: set(names) for module, names in MODULES.items()}


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--version", {"onrecord.vault"}),
        ("list", AGENTS | WRITES),
        ("show {}", AGENTS | WRITES),
        ("audit", AGENTS | WRITES),
        ("review", {"onrecord.vault.session"}),
        ("tell Tabs.", AGENTS),
    ],
)
def test_a_command_imports_only_what_it_uses(imported_by, record, command, unused):
    assert not imported_by(*command.format(record).split()) & (HEAVY | unused)


def test_help_is_cached_until_a_command_changes(imported_by, tmp_path, monkeypatch):
    package = tmp_path / "installed" / "onrecord"
    shutil.copytree(Path(cli.__file__).parents[1], package)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    module = package / "cli" / "recall.py"
    module.write_text(module.read_text("utf-8").replace("List records", "List it all"), "utf-8")
    assert not imported_by("--help", prints="List it all") & HEAVY
    assert "onrecord.vault" not in imported_by("--help", prints="List it all")


def test_the_quick_exit_waits_for_threads_and_handlers_and_keeps_the_status():
    result = subprocess.run(
        [sys.executable, "-c", LEAVING_WORK],
        capture_output=True,
        text=True,
        timeout=DEADLINE,
        check=False,
    )
    assert (result.returncode, result.stdout) == (3, "thread handler")


def test_status_names_the_model_without_loading_it(imported_by, model, record):
    assert not imported_by("status", prints="by words and meaning") & (HEAVY | AGENTS | WRITES)


def test_recall_imports_little_besides_the_model(imported_by, model, record):
    modules = imported_by("recall", "retention period of log files", prints="30 days")
    assert modules >= MODEL
    assert not modules & (NEVER | AGENTS | {"mcp", "numpy.ma"})


def test_an_mcp_server_starts_without_the_search_libraries(imported_by, record):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    modules = imported_by("mcp", stdin=f"{request}\n")
    assert "mcp.server" in modules
    assert not modules & (NEVER | MODEL)
