import json

import pytest

from onrecord.importers.home_discovery import discover

DIST = "node_modules/@modelcontextprotocol/server-memory/dist"


def put(path, text="{}"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def found(home, **environment):
    return [s.path for s in discover(home, environment) if s.tool == "MCP memory server"]


@pytest.mark.parametrize(
    "place", [".npm/_npx/1f", "AppData/Local/npm-cache/_npx/1f", "AppData/Roaming/npm", "c/_npx/1f"]
)
def test_the_file_beside_the_server_is_found(home, place):
    path = put(home / place / DIST / "memory.jsonl")
    assert found(home, npm_config_cache=str(home / "c")) == [str(path)]


def test_a_global_install_is_found_by_its_program(home, tmp_path):
    put(tmp_path / DIST / "index.js").chmod(0o755)
    (tmp_path / "mcp-server-memory").symlink_to(tmp_path / DIST / "index.js")
    path = put(tmp_path / DIST / "memory.json")
    assert found(home, PATH=str(tmp_path)) == [str(path)]


@pytest.mark.parametrize(
    "settings",
    [
        ".claude.json",
        ".cursor/mcp.json",
        ".gemini/settings.json",
        "Library/Application Support/Claude/claude_desktop_config.json",
    ],
)
def test_the_file_that_a_hosts_settings_name_is_found(home, tmp_path, settings):
    paths = [put(tmp_path / "graph.jsonl"), put(home / ".npm/_npx/1f" / DIST / "own.jsonl")]
    names = (str(paths[0]), "own.jsonl", str(tmp_path), "gone.jsonl", "a\0", 7)
    servers = {str(name): {"env": {"MEMORY_FILE_PATH": name}} for name in names}
    put(home / settings, json.dumps({"mcpServers": servers | {"odd": 1, "other": {"env": []}}}))
    assert found(home) == list(map(str, paths))


def test_codex_names_it_in_toml_and_a_broken_file_hides_nothing(home):
    path = put(home / "graph.jsonl")
    put(home / ".claude.json", "{")
    put(home / ".codex/config.toml", '[mcp_servers.m.env]\nMEMORY_FILE_PATH = "~/graph.jsonl"')
    assert found(home) == found(home, MEMORY_FILE_PATH=str(path)) == [str(path)]
