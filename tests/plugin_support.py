"""A copy of what the hosts read of this repository, and their records of having installed it."""

import json
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
MANIFESTS = {"claude-code": "plugin/.claude-plugin/plugin.json", "gemini": "gemini-extension.json"}
HOOK_LISTS = {"claude-code": "plugin/hooks/hooks.json", "gemini": "hooks/hooks.json"}


def shipped(name):
    return json.loads((ROOT / name).read_bytes())


def clone(target):
    """Stands for a clone: Gemini CLI would copy all of a working folder, with its environments."""
    for name in (".claude-plugin", "commands", "hooks", "plugin", "skills"):
        shutil.copytree(ROOT / name, target / name)
    shutil.copy(ROOT / "gemini-extension.json", target)
    (target / "src" / "onrecord").mkdir(parents=True)
    return target


def install(host, home):
    """Leave the files that the real client leaves for a git URL. Return the plugin's folder."""
    if host == "gemini":
        return clone(home / ".gemini" / "extensions" / "onrecord")
    plugins = home / ".claude" / "plugins"
    root = plugins / "cache" / "onrecord" / "onrecord" / "0.1.0"
    shutil.copytree(clone(plugins / "marketplaces" / "onrecord") / "plugin", root)
    version = shipped(MANIFESTS[host])["version"]
    entry = {"scope": "user", "installPath": str(root), "version": version}
    listing = {"version": 2, "plugins": {"onrecord@onrecord": [entry]}}
    (plugins / "installed_plugins.json").write_text(json.dumps(listing), encoding="utf-8")
    path = home / ".claude" / "settings.json"
    settings = json.loads(path.read_bytes()) if path.exists() else {}
    settings["enabledPlugins"] = {"onrecord@onrecord": True}
    path.write_text(json.dumps(settings, indent=2), encoding="utf-8")
    return root
