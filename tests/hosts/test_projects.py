import shutil
import subprocess

import pytest

from host_support import context_of, repository
from onrecord.vault.workspace.projects import project_packs
from support import onrecord_json, refused

NOTE = "The tests need a running Redis."


def knows(session, word):
    return word in context_of(session.briefing)


def test_two_repositories_of_one_name_do_not_mix_but_worktrees_and_subfolders_share(
    begin, tmp_path, missing
):
    if not shutil.which("git"):
        missing("git")
    first, second = tmp_path / "a" / "api", tmp_path / "b" / "api"
    for path in (first, second):
        subprocess.run(["git", "init", "-q", path], check=True)
    git = ["git", "-C", first, "-c", "user.name=Ana", "-c", "user.email=ana@acme.example"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "First"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", tmp_path / "feature"], check=True)
    (first / "src").mkdir()
    begin(where=first).memory("remember", text=NOTE)
    places = (first / "src", tmp_path / "feature", second, tmp_path)
    assert [knows(begin(where=place), "Redis") for place in places] == [True, True, False, False]
    assert begin(where=second).memory("recall", query="redis")["hits"] == []


def test_clones_share_a_pack_that_names_no_credential(tmp_path):
    urls = (
        "git@code.example:Ana/api.git",
        "https://ana:hunter2@code.example/ana/api",
        "ssh://git@code.example:22/ana/api/",
    )
    [pack] = {
        project_packs(str(repository(tmp_path / str(n), url)))[0] for n, url in enumerate(urls)
    }
    assert pack.startswith("project:api-")
    assert (
        project_packs(str(repository(tmp_path / "fork", "git@code.example:bo/api.git")))[0] != pack
    )


def test_notes_from_before_a_repository_had_an_origin_stay(begin, claude, workspace):
    claude.memory("remember", text=NOTE)
    (workspace / ".git" / "config").write_text(
        '[remote "origin"]\nurl = git@code.example:a/b', encoding="utf-8"
    )
    assert knows(begin(), "Redis")


@pytest.mark.parametrize(
    ("arguments", "follows"),
    [
        ({"text": "I prefer Redis."}, True),
        ({"text": "The user likes Redis."}, True),
        ({"text": "I have a Redis allergy."}, True),
        ({"text": "My Redis migration is failing."}, False),
        ({"text": "Redis over Memcached.", "kind": "preference"}, True),
        ({"text": NOTE, "pack": "personal"}, True),
        ({"text": "I prefer Redis in this repo."}, False),
        ({"text": "I prefer Redis.", "pack": "project"}, False),
    ],
)
def test_personal_facts_follow_the_user(begin, claude, tmp_path, arguments, follows):
    claude.memory("remember", **arguments)
    assert knows(begin(where=repository(tmp_path / "web")), "Redis") is follows


@pytest.mark.parametrize(
    ("said", "noted"),
    [
        ("in {name} we always use Redis", "We always use Redis."),
        ("always use Redis", "In this project, always use Redis."),
        ("the Makefile must start Redis", "The Makefile must start Redis."),
        ("{name}では必ずRedisを使う", "{name}では必ずRedisを使う"),
        ("в этом проекте только Redis", "в этом проекте только Redis"),
    ],
)
def test_a_rule_that_either_of_them_ties_to_the_project_stays(
    begin, claude, workspace, tmp_path, said, noted
):
    (workspace / "Makefile").touch()
    claude.prompt(said.format(name=workspace.name))
    claude.memory("remember", text=noted.format(name=workspace.name), kind="preference")
    assert knows(begin(), "Redis")
    assert not knows(begin(where=repository(tmp_path / "web")), "Redis")


def test_the_command_line_knows_its_project(claude, folder, workspace, tmp_path):
    claude.memory("remember", text=NOTE)
    places = (workspace, repository(tmp_path / "web"), tmp_path)
    recalls = (
        onrecord_json("--vault", folder, "--principal", "ana", "recall", "redis", cwd=place)
        for place in places
    )
    assert [len(recall["hits"]) for recall in recalls] == [1, 0, 1]


def test_a_home_folder_of_dotfiles_is_no_project(vault, home):
    (repository(home) / "Documents").mkdir()
    with refused("no_project"):
        vault.session("ana", workspace=home / "Documents").remember(NOTE, pack="project")
