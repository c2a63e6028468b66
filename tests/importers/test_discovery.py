import json
import re

from host_support import repository
from import_support import save
from onrecord.importers.file_import import find_importable, import_sources
from onrecord.importers.home_discovery import discover


def claude_memory(home, project):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    save(home / ".claude/projects" / slug / "memory/MEMORY.md", "Tea")


def test_each_tools_memory_is_found(home):
    for name in (".claude/CLAUDE.md", ".codex/memories/MEMORY.md", ".gemini/GEMINI.md"):
        save(home / name, "Tea")
    save(home / "moved/a.md", "Tea")
    save(home / ".claude/settings.json", '{"autoMemoryDirectory": "~/moved"}')
    (home / ".codex/AGENTS.md").symlink_to(home / ".claude/CLAUDE.md")
    tools = [source.tool for source in discover(home, {})]
    assert tools == ["Claude Code", "Claude Code", "Codex", "Gemini CLI"]


def test_the_tools_own_variables_move_the_search(home, tmp_path):
    save(home / ".claude/CLAUDE.md", "Tea")
    names = ("a/CLAUDE.md", "b/AGENTS.md", "c/.gemini/GEMINI.md")
    expected = [str(save(tmp_path / name, "Tea")) for name in names]
    variables = {"CLAUDE_CONFIG_DIR": "a", "CODEX_HOME": "b", "GEMINI_CLI_HOME": "c"}
    found = discover(home, {name: str(tmp_path / folder) for name, folder in variables.items()})
    assert [source.path for source in found] == expected


def test_a_projects_folder_is_recovered_only_if_one_fits(home, tmp_path):
    for name in ("a_shop/web.v2-x", "twin/x", "twin-x"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("a_shop/web.v2-x", "gone", "twin-x"):
        claude_memory(home, tmp_path / name)
    folders = [source.project_folder for source in discover(home, {})]
    assert folders == [str(tmp_path / "a_shop/web.v2-x"), None, None]


def test_geminis_projects_are_looked_up(home, tmp_path):
    save(home / ".gemini/tmp/shop/memory/MEMORY.md", "Tea")
    save(home / ".gemini/projects.json", json.dumps({"projects": {str(tmp_path): "shop"}}))
    assert discover(home, {})[0].project_folder == str(tmp_path)
    save(home / ".gemini/projects.json", "{")
    assert discover(home, {})[0].project_folder is None


def test_a_projects_memory_is_filed_with_that_project(vault, owner, home, tmp_path):
    project = repository(tmp_path / "api")
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    save(home / ".claude" / "projects" / slug / "memory" / "redis.md", "The tests need Redis.")
    import_sources(owner, find_importable())
    sessions = (vault.session("ana", workspace=folder) for folder in (project, tmp_path))
    assert [len(session.recall("redis").hits) for session in sessions] == [1, 0]
