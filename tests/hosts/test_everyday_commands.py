"""Everyday commands give the guard nothing to look up, and their harmful neighbours still do."""

import pytest

from host_support import HostSession, repository, verdict_of
from onrecord.policy.actions.tool_use import read_call


def looked_up(command):
    return [detail.text for detail in read_call("Bash", {"command": command}).details]


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf web/dist ./build packages/api/node_modules node_modules/.cache",
        "rm -rf venv htmlcov/ *.egg-info src/*.pyc",
        "kubectl get deploy -n web",
        "pytest -k delete",
        "git add deploy",
        "./mvnw spotless:apply",
        "npm cache clean --force",
        "cmake -D CMAKE_BUILD_TYPE=Release ..",
        "pip install -r requirements/dev.txt",
        "uv sync --group docs",
        "npm install --prefix web",
    ],
)
def test_what_can_be_undone_or_is_the_projects_own_is_not_looked_up(command):
    assert looked_up(command) == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf web/dist uploads", ["rm web/dist uploads"]),
        ("rm -rf ../site/dist", ["rm ../site/dist"]),
        ("rm -rf node_modules/../src", ["rm node_modules/../src"]),
        ("rm -rf /srv/dist", ["/srv/dist", "rm /srv/dist"]),
        ("kubectl delete deploy get", ["kubectl delete deploy get"]),
        ("mvn spotless:apply deploy", ["mvn spotless:apply deploy"]),
        ("git branch -D wip", ["git branch -D wip"]),
        ("npm install -D zorblat", ["zorblat"]),
        ("pip install -r dev.txt zorblat", ["zorblat"]),
        ("pnpm add -r zorblat", ["zorblat"]),
        ("pixi add --pypi zorblat", ["zorblat"]),
        ("fvm flutter pub add zorblat_pdf", ["zorblat_pdf"]),
        ("quiet git add zorblat", []),
        ("uv add --group docs zorblat", ["zorblat"]),
    ],
)
def test_the_rest_still_is(command, expected):
    assert looked_up(command) == expected


@pytest.mark.parametrize(
    ("note", "command", "stopped"),
    [
        ("We moved from nvm to fnm.", "rm -rf ~/.nvm", False),
        ("Nothing needs ~/.nvm any more.", "rm -rf ~/.nvm", True),
        ("The photos folder is only a copy.", "rm -rf ~/photos", True),
        ("Deploy with git push dokku main.", "git push dokku main", False),
        ("Deploy with git push --force dokku main.", "git push --force dokku main", True),
        ("Deploy with git push mirror main.", "git push mirror main", True),
    ],
)
def test_a_plain_word_is_no_path_and_a_projects_remote_is_its_own(
    unwatched, folder, tmp_path, note, command, stopped
):
    workspace = repository(tmp_path / "api")
    (workspace / ".git" / "config").write_text('[remote "dokku"]\n', encoding="utf-8")
    unwatched.remember(note)
    session = HostSession("claude-code", folder, workspace)
    session.start()
    assert bool(verdict_of(session.shell(command))[0]) is stopped
