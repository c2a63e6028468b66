"""Extracts the agent's own text that a command line writes, commits or echoes."""

import re
from collections.abc import Iterator, Sequence

from onrecord.policy.actions.patches import added_lines, is_patch
from onrecord.policy.actions.shell_programs import Program

_SUBSTITUTE = r"(?<![A-Za-z])s([^\w\s\\])(?:\\.|(?!\1)[^\\\n]){0,500}+\1((?:\\.|(?!\1)[^\\])*+)\1"
_APPEND = r"(?:^|[\d$/;{}\n])[ \t]*[aic](?:\\\n?|[ \t]+|(?<=[\d$].))(.+)"
_ESCAPES = {"n": "\n", "t": "\t"}


def authored_text(line: Sequence[Program]) -> str:
    """Return the text that these programs write, commit or echo.

    If that text uses a variable, the values that the line assigns are included.
    """
    texts = [text for program in line for text in _texts(program) if text.strip()]
    if any("$" in text for text in texts):
        texts += (value for program in line for value in _variable_values(program))
    return "\n".join(dict.fromkeys(texts))


def _texts(program: Program) -> Iterator[str]:
    if program.is_in("shells"):
        return  # its commands follow it in the line
    if program.is_in("patching"):
        given = [program.command.text, *program.arguments]
        yield from (added_lines(text) for text in given if is_patch(text))
        return
    yield program.source or program.command.text
    if program.is_in("echoing"):
        shown = [word for word in program.arguments if not re.fullmatch(r"-[neE]+|--", word)]
        apart = "\n" if program.name == "printf" and "\\n" in "".join(shown[:1]) else " "
        yield _unescaped(apart.join(shown))
    elif program.is_in("editing"):
        for script in program.scripts:
            yield from _replacements(script, appends=program.name == "sed")
    elif program.is_in("formatting"):
        yield from (_unescaped(script) for script in program.scripts if '"' in script)
        yield from (
            program.parsed.values(["-v"]) + program.arguments[1:] * program.has("--arg", "--args")
        )
    elif program.is_in("committing"):
        messages = program.parsed.values(["-m", "--message", "--trailer"])
        # The here-document in `-m "$(cat <<EOF ...)"` is counted as that of `cat`.
        yield from (text for text in messages if not re.match(r"\$\(cat\s+<<<", text))
    elif program.is_in("configuring"):
        yield " ".join(_configured(program))


def _configured(program: Program) -> Sequence[str]:
    """Return the values that a command such as `git config` or `git remote add` sets."""
    given = program.parsed.positional[1:]
    if program.subcommand == "remote":
        return given[2:] if given[:1] in (("add",), ("set-url",)) else ()
    if given[:1] in (("get",), ("list",), ("unset",), ("delete",)):
        return ()
    setting = [part for word in given[given[:1] == ("set",) :] for part in word.split("=", 1)]
    # In `url.<base>.insteadOf`, the key holds the destination.
    return setting if "://" in "".join(setting[:1]) else setting[1:]


def _replacements(script: str, *, appends: bool) -> Iterator[str]:
    """Yield the text that a sed-like script substitutes or appends.

    It is extracted because a host between the script's delimiters would read as part of a path.
    """
    yield from (_unescaped(found[2]) for found in re.finditer(_SUBSTITUTE, script, re.DOTALL))
    if appends and (added := re.search(_APPEND, re.sub(_SUBSTITUTE, "", script), re.DOTALL)):
        yield _unescaped(added[1])


def _variable_values(program: Program) -> list[str]:
    if program.name == "for":
        return program.arguments[2:]
    return [*program.assigned.values(), *program.exported.values()]


def _unescaped(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) == 1:
            return _ESCAPES.get(code, code)
        return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))

    return re.sub(r"(?s)\\(x[0-9a-fA-F]{2}|0?[0-7]{3}|[nt]|\W)", plain, text)
