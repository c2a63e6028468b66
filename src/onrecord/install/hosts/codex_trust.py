"""Reads whether the user has trusted a hook in Codex. Recording that trust is left to Codex."""

import hashlib
import json
import re
from typing import Any

from onrecord.install.documents.nested_settings import Keys, Settings

_HASHED_FIELDS = {"type", "command", "timeout"}


def is_trusted(config: Settings, hooks: Settings, keys: Keys) -> bool:
    _, event, group, _, index = keys
    label = re.sub(r"\B([A-Z])", r"_\1", str(event)).lower()
    path = hooks.file.path
    for spelling in (path.parent.resolve() / path.name, path):
        state = ("hooks", "state", f"{spelling}:{label}:{group}:{index}")
        if trusted := config.get((*state, "trusted_hash")):
            enabled = config.get((*state, "enabled")) is not False
            return enabled and _is_current(trusted, label, hooks.get(keys))
    return False


def _is_current(trusted: object, event: str, handler: dict[str, Any]) -> bool:
    """Trust lapses when a hook changes. We cannot tell for one with fields of the user's own."""
    if handler.keys() != _HASHED_FIELDS:
        return True
    identity = {"event_name": event, "hooks": [handler | {"async": False}]}
    written = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return trusted == f"sha256:{hashlib.sha256(written.encode(errors='replace')).hexdigest()}"
