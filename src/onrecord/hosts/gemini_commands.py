"""Recognises the expansion of a custom command of Gemini CLI, and what it spliced in.

A hook gets only the expanded text, so that is matched against the commands' files.
"""

import os
import re
from collections.abc import Iterator, Sequence

from onrecord.hooks import splices
from onrecord.hooks.splices import UNKNOWN, Splice, combined, read_file
from onrecord.hosts import payloads
from onrecord.model.hooks import HookEvent

_ARGUMENTS = "{{args}}"
_INIT = "You are an AI agent that brings the power of Gemini directly into the terminal."


def read_expansion(prompt: str, typed: str, event: HookEvent) -> Splice | None:
    """Return what a command spliced into the prompt, or None if the user typed the prompt.

    `typed` is the session's latest input, or empty if the host does not list it.
    """
    command, arguments = [*typed.split(maxsplit=1), "", ""][:2]
    if typed and prompt.strip() in (typed.strip(), arguments.strip()):
        return None
    is_command = re.fullmatch(r"/[\w.:-]+", command) and not os.path.exists(command)
    found = [
        splice
        for path, template in _templates(event)
        for splice in _spliced(path, template, prompt, arguments if is_command else None, event)
    ]
    if found:
        return combined(found)
    if prompt.lstrip().startswith((_INIT, "Use the skill ")) and (is_command or _INIT in prompt):
        return Splice()
    # An MCP server's prompt arrives as a JSON string.
    from_server = prompt.lstrip().startswith('"') and isinstance(payloads.decoded(prompt), str)
    return UNKNOWN if is_command or from_server else None


def _spliced(
    path: str, template: str, prompt: str, arguments: str | None, event: HookEvent
) -> Iterator[Splice]:
    """Yield a template's splices, if the prompt could have come from that template."""
    literals, injections = _parsed(template)
    if set(injections) == {_ARGUMENTS} and not "".join(literals).strip():
        return
    # Without a placeholder, the arguments follow the template, with the command's name.
    bare = prompt.rpartition("\n\n/")[0] if _ARGUMENTS not in template else ""
    if not (_fits(literals, prompt) or (bare and _fits(literals, bare))):
        return
    yield splices.from_definition(path, event)
    for injection in injections:
        inner = injection[2:-1].strip()
        if injection.startswith("@"):
            yield Splice(files=(inner,))
        elif injection.startswith("!"):
            given = _ARGUMENTS if arguments is None else "'" + arguments.replace("'", "") + "'"
            splice = splices.from_shell(inner.replace(_ARGUMENTS, given))
            yield UNKNOWN if any(_ARGUMENTS in name for name in splice.files) else splice


def _parsed(template: str) -> tuple[list[str], list[str]]:
    """Return the fixed texts, and the `!{...}`, `@{...}` or `{{args}}` between each two."""
    literals, injections = [], []
    start = opened = depth = 0
    for token in re.finditer(r"\{\{args\}\}|[!@]?\{|\}", template):
        if depth == 0 and token[0] in ("{", "}"):
            continue
        opened = token.start() if depth == 0 else opened
        depth += token[0].count("{") - token[0].count("}")
        if depth == 0:
            literals.append(template[start:opened])
            injections.append(template[opened : token.end()])
            start = token.end()
    return [*literals, template[start:]], injections


def _fits(literals: Sequence[str], prompt: str) -> bool:
    """Return whether a prompt is these fixed texts in order, with anything between them."""
    first, *others = (literal.strip() for literal in literals)
    prompt, place = prompt.strip(), len(first)
    if not others or not prompt.startswith(first):
        return prompt == first
    for literal in others:
        if (place := prompt.find(literal, place)) < 0:
            return False
        place += len(literal)
    return prompt.endswith(others[-1])


def _templates(event: HookEvent) -> Iterator[tuple[str, str]]:
    """Yield the path and prompt of each command: the user's, the project's and extensions'."""
    projects = (os.path.join(root, ".gemini") for root in (event.folder, *event.roots) if root)
    user = splices.host_folder("gemini")
    for base in dict.fromkeys([user, *projects, *_extensions(user)]):
        for folder, _, names in os.walk(os.path.join(base, "commands"), followlinks=True):
            paths = (os.path.join(folder, name) for name in names if name.endswith(".toml"))
            yield from ((path, prompt) for path in paths if (prompt := _prompt_in(path)))


def _extensions(user: str) -> Iterator[str]:
    """Yield each installed extension's folder, and also the source folder of a linked one."""
    folder = os.path.join(user, "extensions")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        yield (installed := os.path.join(folder, name))
        written = read_file(os.path.join(installed, ".gemini-extension-install.json"))
        record = payloads.decoded(written or "")
        if isinstance(record, dict) and record.get("type") == "link":
            yield payloads.absolute(payloads.text(record, "source")) or installed


def _prompt_in(path: str) -> str:
    """Return the prompt in a command's TOML file, or an empty string if the file is invalid."""
    import tomllib

    try:
        return payloads.text(tomllib.loads(read_file(path) or ""), "prompt")
    except (tomllib.TOMLDecodeError, RecursionError):
        return ""  # Gemini CLI skips such a file too
