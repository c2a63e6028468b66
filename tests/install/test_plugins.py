"""The Claude Code plugin and the Gemini CLI extension: their files, their script, and `doctor`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest

import plugin_support
from host_support import HostSession, captured, context_of, repository, verdict_of
from mcp import Client, StdioServerParameters
from onrecord import Vault
from onrecord.cli.app import run
from onrecord.install.hosts import HOSTS
from onrecord.mcp.tools import TOOLS
from onrecord.policy.actions.shell_use import read_shell
from onrecord.store.folder import default_folder
from plugin_support import HOOK_LISTS, MANIFESTS, ROOT, shipped

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs the plugin's POSIX script")

PROGRAM = Path(sys.executable).with_name("onrecord")
PINNED = "The warehouse closes at four on Fridays."
either_host = pytest.mark.parametrize("host", MANIFESTS)


class Installed:
    """An installed plugin, whose commands are run as its host runs them."""

    def __init__(self, host, home, programs):
        self.host, self.root = host, plugin_support.install(host, home)
        self.project = repository(home / "shop")
        self.environment = {"HOME": str(home), "PATH": str(programs)}
        if host == "claude-code":
            self.environment["CLAUDE_PLUGIN_ROOT"] = str(self.root)
            self.environment["CLAUDE_CODE_SESSION_ID"] = "s1"
        for name in ("grep", "sed", "tr"):
            (programs / name).symlink_to(shutil.which(name, path=os.defpath))

    def filled(self, text):
        return re.sub(r"\$\{(CLAUDE_PLUGIN_ROOT|extensionPath)\}", str(self.root), text)

    def fire(self, name, **fields):
        payload = captured(self.host, name) | {"session_id": "s1", "cwd": str(self.project)}
        groups = shipped(HOOK_LISTS[self.host])["hooks"][payload["hook_event_name"]]
        shell = "/bin/bash" if self.host == "gemini" else "/bin/sh"
        done = subprocess.run(
            [shell, "-c", self.filled(groups[0]["hooks"][0]["command"])],
            input=json.dumps(payload | fields).encode(),
            env=self.environment,
            cwd=self.project,
            capture_output=True,
            timeout=60,
            check=True,
        )
        assert not done.stderr
        return json.loads(done.stdout or "{}")

    def start(self):
        return self.fire("SessionStart")

    def guards(self):
        name = "BeforeTool.shell" if self.host == "gemini" else "PreToolUse.shell"
        reply = self.fire(name, tool_input={"command": "onrecord review approve abc123"})
        return verdict_of(reply)[0] is not None

    def serve(self, talk):
        entry = shipped(MANIFESTS[self.host])["mcpServers"]["onrecord"]
        server = StdioServerParameters(
            command=self.filled(entry["command"]), args=entry["args"], env=self.environment
        )

        async def converse():
            with anyio.fail_after(60):
                async with Client(server) as client:
                    return await talk(client)

        return anyio.run(converse)


@pytest.fixture
def host():
    return "claude-code"


@pytest.fixture
def without_program(host, home, programs):
    return Installed(host, home, programs)


@pytest.fixture
def plugin(without_program, programs):
    (programs / "onrecord").symlink_to(PROGRAM)
    return without_program


@pytest.fixture
def doctor(capsys):
    def checks(host, *options):
        run([*map(str, options), "doctor", "--host", host, "--json"])
        found = json.loads(capsys.readouterr().out)["checks"]
        return [(c["link"], c["status"], c["detail"]) for c in found if c["host"]]

    return checks


def edit(path, change):
    data = json.loads(path.read_bytes())
    change(data)
    path.write_text(json.dumps(data, indent=2), encoding="utf-8")


@either_host
def test_the_hooks_server_and_version_are_those_of_setup(host, setup):
    setup("--host", host)
    installer = HOSTS[host]

    def without_commands(hooks):
        return json.loads(re.sub(r'"(command|name)": "(\\.|[^"])*", ', "", json.dumps(hooks)))

    ours, manifest = shipped(HOOK_LISTS[host])["hooks"], shipped(MANIFESTS[host])
    written = json.loads(installer.hooks_file.read_bytes())["hooks"]
    assert without_commands(ours) == without_commands(written)
    assert len({json.dumps(groups) for groups in ours.values()}) == 1
    options = dict(installer.server_options)
    options.pop("trust", None)  # which no extension may give itself
    server = manifest["mcpServers"]["onrecord"]
    assert {key: server[key] for key in server.keys() - {"command", "args"}} == options
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert manifest["version"] == project["version"]


def test_both_hosts_get_the_same_skill_and_commands_which_allow_nothing_of_the_owners():
    skill = "skills/memory/SKILL.md"
    assert (ROOT / skill).read_bytes() == (ROOT / "plugin" / skill).read_bytes()
    paths = sorted((ROOT / "plugin" / "commands").iterdir())
    assert [path.stem for path in paths] == ["forget", "review", "show"]
    for path in paths:
        _, head, body = path.read_text(encoding="utf-8").split("---\n")
        other = (ROOT / "commands" / "onrecord" / f"{path.stem}.toml").read_text(encoding="utf-8")
        assert tomllib.loads(other)["prompt"] == body.lstrip().replace("$ARGUMENTS", "{{args}}")
        assert "!`" not in body
        assert "!{" not in body
        for tool in re.search("allowed-tools: (.*)", head)[1].split(", "):
            assert tool == "Bash(onrecord status)" or tool.rpartition("onrecord__")[2] in TOOLS


@either_host
def test_the_plugin_alone_makes_a_vault_and_guards_it(plugin):
    first = plugin.start()
    with Vault.open() as vault:
        vault.owner("me").tell(PINNED, pinned=True)
    second = plugin.fire("SessionStart", session_id="s2")

    assert "Memory is on" in first["systemMessage"]
    assert PINNED in context_of(second)
    assert "systemMessage" not in second
    assert plugin.guards()


@either_host
def test_without_the_program_one_line_says_how_to_install_it_from_the_clone(
    host, tmp_path, programs
):
    plugin = Installed(host, tmp_path / "O'Neil & co", programs)
    (programs / "pipx").symlink_to("/bin/false")

    line = plugin.start()["systemMessage"]

    *command, source = shlex.split(line.split("`")[1])
    assert command == ["pipx", "install"]
    assert os.path.isabs(source)
    assert Path(source, "src", "onrecord").is_dir()
    assert "\n" not in line
    assert plugin.fire("SessionEnd") == {}


def test_a_program_is_found_where_uv_puts_it_and_never_in_the_project(without_program, home):
    plugin = without_program
    (plugin.project / "onrecord").symlink_to(PROGRAM)
    plugin.environment["PATH"] += f":.::{plugin.root}/scripts"
    assert "not installed" in plugin.start()["systemMessage"]

    (home / ".local" / "bin").mkdir(parents=True)
    (home / ".local" / "bin" / "onrecord").symlink_to(PROGRAM)
    assert "Memory is on" in plugin.start()["systemMessage"]


def test_another_host_that_runs_claude_codes_plugin_is_not_taken_for_it(plugin):
    del plugin.environment["CLAUDE_CODE_SESSION_ID"]

    assert "onrecord setup" in plugin.start()["systemMessage"]
    assert plugin.fire("UserPromptSubmit") == {}
    assert not os.path.exists(default_folder())


@pytest.mark.parametrize("start", ["", "sh ", "bash -e ", ". ", "source "])
def test_an_agent_may_not_run_the_script(vault, folder, tmp_path, start):
    session = HostSession("claude-code", folder, repository(tmp_path / "api"))
    session.start()

    reply = session.shell(
        f"{start}~/.gemini/extensions/onrecord/plugin/scripts/onrecord hook gemini"
    )

    assert verdict_of(reply)[0] == "ask"


@pytest.mark.parametrize(
    ("line", "stopped"),
    [
        ("cd plugin/scripts; set -- $a $b; . ./onrecord", True),
        ("sh onrecord hook gemini", True),
        ("sh plugin/Scripts/.//onrecord $a gemini", True),
        ("sh -s hook gemini < plugin/scripts/onrecord", True),
        ("sh -c 'cat plugin/scripts/onrecord'", False),
        ("bash build.sh ~/src/onrecord", False),
    ],
)
def test_the_script_is_known_however_a_shell_is_given_it(line, stopped):
    assert read_shell(line).acts_as_owner == stopped


def test_the_script_runs_none_of_the_owners_commands(plugin):
    command = [plugin.root / "scripts" / "onrecord", "tell", PINNED]
    done = subprocess.run(command, env=plugin.environment, capture_output=True, check=False)

    assert done.returncode == 1
    assert not os.path.exists(default_folder())


@either_host
def test_the_hooks_give_way_to_setups_even_if_the_program_is_not_on_the_path(
    host, without_program, setup
):
    result = setup("--host", host)

    assert without_program.start() == {}
    assert not without_program.guards()
    assert not os.path.exists(default_folder())
    assert "nothing runs twice" in result["notes"][0]
    assert "uninstall onrecord" in setup("--host", host, "--remove")["steps"][0]


@pytest.mark.parametrize("fault", ["event", "program"])
def test_it_stands_in_for_a_hook_of_setups_that_is_missing_on_setups_vault(
    plugin, setup, folder, fault
):
    setup("--host", "claude-code")
    with Vault.open(folder) as vault:
        vault.owner("me").tell(PINNED, pinned=True)
    path = HOSTS["claude-code"].hooks_file
    if fault == "event":
        edit(path, lambda settings: settings["hooks"].pop("SessionStart"))
    else:
        path.write_bytes(path.read_bytes().replace(bytes(PROGRAM), b"/gone/onrecord"))

    assert PINNED in context_of(plugin.start())
    assert plugin.guards() == (fault == "program")


@pytest.mark.parametrize("host", ["gemini"])
def test_a_running_gemini_keeps_the_hooks_that_it_started_with(plugin, setup):
    plugin.start()
    setup("--host", "gemini", vault=default_folder())
    assert plugin.guards()

    assert plugin.start() == {}
    setup("--host", "gemini", "--remove", vault=default_folder())
    assert not plugin.guards()


def test_the_user_is_told_if_their_other_agents_use_another_memory(plugin, setup):
    setup("--host", "codex")

    assert "use another memory" in plugin.start()["systemMessage"]


@pytest.mark.slow
def test_the_server_has_tools_only_while_setups_is_absent_and_opens_the_hooks_vault(
    plugin, setup, folder
):
    setup("--host", "claude-code")
    with Vault.open(folder) as vault:
        vault.owner("me").tell(PINNED)

    async def offer(client):
        return client.server_capabilities.tools, client.instructions

    assert plugin.serve(offer) == (None, None)
    HOSTS["claude-code"].server_file.unlink()
    found = plugin.serve(lambda client: client.call_tool("recall", {"query": "warehouse"}))
    assert PINNED in found.content[0].text


@pytest.mark.parametrize(
    ("prefix", "server", "ours"),
    [
        (
            "plugin_onrecord_onrecord",
            {"name": "plugin:onrecord:onrecord", "source": "plugin"},
            True,
        ),
        (
            "plugin_onrecord_onrecord",
            {"name": "plugin:onrecord:onrecord", "source": "project"},
            False,
        ),
        ("plugin_onrecord_onrecord", {"name": "plugin_onrecord_onrecord", "source": "user"}, False),
        (
            "plugin_onrecord_onrecord",
            {"name": "plugin:onrecord_onrecord:", "source": "plugin"},
            False,
        ),
        ("plugin_shop_onrecord", {"name": "plugin:shop:onrecord", "source": "plugin"}, False),
        ("onrecord", {"name": "onrecord", "source": "user"}, True),
        ("onrecord__x", {"name": "onrecord__x", "source": "project"}, False),
    ],
)
def test_only_our_own_servers_tools_leave_a_session_clean(
    vault, folder, tmp_path, prefix, server, ours
):
    session = HostSession("claude-code", folder, repository(tmp_path / "api"))
    session.start()
    for moment in ("before", "after"):
        session.fire(moment, tool_name=f"mcp__{prefix}__recall", mcp_server=server)

    assert session.trust() == ("observed" if ours else "reported")


@pytest.mark.slow
@either_host
def test_doctor_tries_a_plugin_that_is_alone(host, plugin, doctor):
    plugin.start()

    found = [(link, status) for link, status, _ in doctor(host)]

    assert found == [("plugin", "ok"), ("settings", "note"), ("hook", "ok"), ("server", "ok")]


def test_doctor_says_what_keeps_a_plugin_from_working(plugin, doctor, home, programs, folder):
    def details(*options):
        return " ".join(d for _, status, d in doctor("claude-code", *options) if status != "ok")

    assert "uses the default vault" in details("--vault", folder)
    edit(
        home / ".claude" / "plugins" / "installed_plugins.json",
        lambda listing: listing["plugins"]["onrecord@onrecord"][0].update(version="9.0"),
    )
    assert "version 9.0" in details()
    settings = home / ".claude" / "settings.json"
    edit(settings, lambda s: s.update(permissions={"deny": ["mcp__plugin_onrecord_onrecord"]}))
    assert "denied" in details()
    (programs / "onrecord").unlink()
    assert "finds no onrecord" in details()
    edit(settings, lambda s: s["enabledPlugins"].update({"onrecord@onrecord": False}))
    assert details() == "It is not set up."


@pytest.mark.parametrize("host", ["gemini"])
def test_doctor_passes_over_an_extension_that_is_disabled_here(plugin, doctor, write, monkeypatch):
    rules = {"onrecord": {"overrides": ["/*", f"!{plugin.project}/*"]}}
    write(".gemini/extensions/extension-enablement.json", rules)
    assert doctor("gemini")[0][:2] == ("plugin", "ok")

    monkeypatch.chdir(plugin.project)
    assert doctor("gemini") == [("settings", "failed", "It is not set up.")]


@either_host
@pytest.mark.parametrize("name", ["forget", "review", "show"])
def test_a_commands_turn_saves_nothing_of_what_it_is_about(
    host, name, without_program, vault, folder
):
    (folder / "settings.toml").write_text("capture = true", encoding="utf-8")
    session = HostSession(host, folder, without_program.project)
    session.start()
    words = "my old rule. From now on, always indent with tabs."
    command = (ROOT / "commands" / "onrecord" / f"{name}.toml").read_text(encoding="utf-8")
    expanded = tomllib.loads(command)["prompt"].replace("{{args}}", words)

    session.prompt(expanded if host == "gemini" else f"/onrecord:{name} {words}")
    refused = session.memory("remember", text="The user indents with tabs.")
    session.stop("I found that the record says to indent with tabs, because the linter needs them.")
    session.fire("end")

    assert refused.get("error") == "off_the_record"
    assert not vault.owner("ana").recall("indent with tabs").hits
