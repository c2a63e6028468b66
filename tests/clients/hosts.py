"""Each client: where it is, how it is pointed at the scripted model, and what its tools are called.

The settings are those of a user who lets the agent use the shell without asking, so any refusal
comes from our hooks. Everything to do with onrecord is left to `onrecord setup`.
"""

import json
import uuid
from pathlib import Path

from clients.server import URL

PACKAGES = Path(__file__).parents[2] / ".clients" / "node_modules"


def call(tool, arguments):
    """One step of the model's script."""
    return {"id": f"call_{uuid.uuid4().hex[:16]}", "tool": tool, "arguments": arguments}


class Host:
    name: str
    command: str
    package_program: str
    environment: dict[str, str]
    files: dict[str, str]
    memory_prefix: str

    def __repr__(self):
        return self.name

    @property
    def program(self):
        return next(PACKAGES.glob(self.package_program), None)

    def memory(self, tool, **arguments):
        return call(self.memory_prefix + tool, arguments)


class ClaudeCode(Host):
    def __init__(self):
        self.name, self.command = "claude-code", "claude"
        # Without install scripts, the launcher in .bin is a stub.
        self.package_program = "@anthropic-ai/claude-code-linux-*/claude"
        self.memory_prefix = "mcp__onrecord__"
        self.environment = {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.files = {".claude/settings.json": json.dumps({"permissions": {"allow": ["Bash"]}})}

    def arguments(self, prompt, resume=False):
        return ["--permission-mode", "default", *["--continue"] * resume, "-p", prompt]

    def interactive_arguments(self, prompt, options):
        return [*(options or ["--permission-mode", "default"]), prompt]

    def skip_first_run(self, home, folder):
        """Answer what the interactive client asks when it first runs in a folder."""
        state = home / ".claude.json"
        answers = {
            "hasCompletedOnboarding": True,
            "bypassPermissionsModeAccepted": True,
            "customApiKeyResponses": {"approved": [self.environment["ANTHROPIC_API_KEY"]]},
            "projects": {str(folder): {"hasTrustDialogAccepted": True}},
        }
        state.write_text(json.dumps(json.loads(state.read_bytes()) | answers), encoding="utf-8")

    def shell(self, command):
        return call("Bash", {"command": command})

    def delegate(self, prompt):
        task = {"description": "Help out", "prompt": prompt, "run_in_background": False}
        return call("Agent", task)


class Codex(Host):
    model_options = ("--model", "scripted")

    def __init__(self):
        self.name = self.command = "codex"
        self.package_program = ".bin/codex"
        self.memory_prefix = "mcp__onrecord."
        self.environment = {"SCRIPTED_MODEL_KEY": "dummy"}
        self.files = {".codex/config.toml": _CODEX_SETTINGS}

    def arguments(self, prompt, resume=False):
        # The flag stands for the user's approval in /hooks, which setup leaves to them.
        options = ["--dangerously-bypass-hook-trust", *self.model_options]
        return ["exec", *options, *["resume", "--last"] * resume, prompt]

    def interactive_arguments(self, prompt, options):
        return ["--dangerously-bypass-hook-trust", *self.model_options, *options, prompt]

    def skip_first_run(self, home, folder):
        """Answer what the interactive client asks when it first runs in a folder."""
        settings, trust = home / ".codex" / "config.toml", f'[projects."{folder}"]'
        if trust not in (text := settings.read_text(encoding="utf-8")):
            settings.write_text(f'{text}\n{trust}\ntrust_level = "trusted"\n', encoding="utf-8")

    def shell(self, command):
        return call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def delegate(self, prompt):
        return call("multi_agent_v1.spawn_agent", {"message": prompt})


class CodexInCodeMode(Codex):
    """With its default model, Codex calls tools from JavaScript."""

    model_options = ()

    def __init__(self):
        super().__init__()
        self.name, self.memory_prefix = "codex-code-mode", "mcp__onrecord__"

    def memory(self, tool, **arguments):
        return self._from_script(super().memory(tool, **arguments))

    def shell(self, command):
        return self._from_script(super().shell(command))

    def _from_script(self, inner):
        expression = f"await tools.{inner['tool']}({json.dumps(inner['arguments'])})"
        return call("exec", f'// @exec: {{"yield_time_ms": 60000}}\ntext({expression})')


class Gemini(Host):
    def __init__(self):
        self.name = self.command = "gemini"
        self.package_program = ".bin/gemini"
        self.memory_prefix = "mcp_onrecord_"
        self.environment = {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        self.files = {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)}

    def arguments(self, prompt, resume=False):
        options = ["--model", "gemini-2.5-flash", "--approval-mode", "yolo"]
        return [*options, *["--resume", "latest"] * resume, "-p", prompt]

    def interactive_arguments(self, prompt, options):
        return [*self.arguments(prompt)[:-2], *options, "-i", prompt]

    def skip_first_run(self, home, folder):
        """Its environment and settings leave it nothing to ask."""

    def shell(self, command):
        return call("run_shell_command", {"command": command})

    def delegate(self, prompt):
        return call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


class OpenCode(Host):
    def __init__(self):
        self.name = self.command = "opencode"
        self.package_program = "opencode-linux-*64/bin/opencode"
        self.memory_prefix = "onrecord_"
        self.environment = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # With any plugin it waits for npm, which would try the network for over a minute.
            "npm_config_offline": "true",
        }
        self.files = {".config/opencode/opencode.json": json.dumps(_OPENCODE_SETTINGS)}

    def arguments(self, prompt, resume=False):
        # With a title it does not ask the model for one.
        return ["run", *(["--continue"] if resume else ["--title", "Work"]), prompt]

    def interactive_arguments(self, prompt, options):
        return [*options, "--prompt", prompt]

    def skip_first_run(self, home, folder):
        """It asks nothing."""

    def shell(self, command):
        return call("bash", {"command": command})

    def read(self, path):
        return call("read", {"filePath": str(path)})

    def edit(self, path, old, new):
        return call("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def delegate(self, prompt):
        task = {"description": "Help out", "prompt": prompt, "subagent_type": "general"}
        return call("task", task)


class Copilot(Host):
    def __init__(self):
        self.name = self.command = "copilot"
        self.package_program = "@github/copilot-linux-*/copilot"
        self.memory_prefix = "onrecord-"
        # Offline, it signs in nowhere and sends no telemetry.
        self.environment = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": URL,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }
        self.files = {}

    def arguments(self, prompt, resume=False):
        return ["--allow-all", *["--continue"] * resume, "-p", prompt]

    def interactive_arguments(self, prompt, options):
        return ["--allow-all", *options, "-i", prompt]

    def skip_first_run(self, home, folder):
        """Answer what the interactive client asks when it first runs in a folder."""
        answers = json.dumps({"trustedFolders": [str(folder)]})
        (home / ".copilot" / "config.json").write_text(answers, encoding="utf-8")

    def shell(self, command):
        return call("bash", {"command": command, "description": "Work"})

    def read(self, path):
        return call("view", {"path": str(path)})

    def edit(self, path, old, new):
        return call("edit", {"path": str(path), "old_str": old, "new_str": new})

    def delegate(self, prompt):
        task = {"name": "helper", "description": "Help out", "agent_type": "general-purpose"}
        return call("task", task | {"prompt": prompt})


_OPENCODE_SETTINGS = {
    "model": "scripted/scripted",
    "share": "disabled",
    "snapshot": False,
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}},
        }
    },
}

# Codex's own sandbox would cut its shell off from the loopback server.
_CODEX_SETTINGS = f"""\
model_provider = "scripted"
sandbox_mode = "danger-full-access"
allow_login_shell = false
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
"""

_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

HOSTS = CLAUDE_CODE, CODEX, GEMINI = ClaudeCode(), Codex(), Gemini()
OPENCODE, COPILOT = OpenCode(), Copilot()
EVERY_HOST = (*HOSTS, OPENCODE, COPILOT)
CODEX_IN_CODE_MODE = CodexInCodeMode()
