"""Detects a failed command from its output, and picks the lines that say what went wrong.

Only Claude Code reports a failure as such, and a pipe into `tail` hides it there too.
"""

import re

_ERROR = (
    r"(?i:\b(?:errors?|fatal|panic(?:ked)?|exception|fail(?:ed|ure|ures)?|denied|refused|rejected"
    r"|timed out|not found|no such|cannot|can't|could ?n[o']t|unable to|segmentation fault|killed"
    r"|aborted|deadlock|undefined reference|not recognized|out of memory|already in use"
    r"|unexpected|invalid|mismatch|violates|unresolved|unauthori[sz]ed|forbidden)\b)"
    r"|[a-z](?:Error|Exception)\b(?!\()|\bERR\b|ERR_|\bE(?:CONN|ADDR|NO|ACCES|PERM|MFILE|RESOLVE)"
    r"|^E {2,}\S"
)
_NO_ERROR = (
    r"(?i)\b(?:0|no|without) (?:errors?|fail\w+)|\b(?:errors?|fail\w+)[:=] ?(?:0\b|\(none\))"
    r"|^\W*(?:ok|pass(?:ed)?)\b.*|^\s*[✓✔].*|.*\bPASSED\b.*"
)
_EXIT_STATUS = r"(?i)^(?:process |command )?exit(?:ed with)?[ _](?:code|status):? ?(-?\d+)\s*$"
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_FOLDERS = r"[\w.~@-]*/(?=[\w.])"
_QUOTED = r"""(?<!\w)["'`“„](.{8,200}?)["'`”“](?!\w)"""
_WORD = r"\w+"
_RUN = 3
_ENDS = 6_000  # so many characters are read at each end of an output
_LINES_AT_EACH_END = 3
_LINE_ENDS = 140


def error_lines(output: str, *, failed: bool) -> str:
    """Return what an output says went wrong, or nothing if the command seems to have worked.

    Args:
        failed: The host says that the command failed.
    """
    if len(output) > 2 * _ENDS:
        output = f"{output[:_ENDS]}\n{output[-_ENDS:]}"
    if "\x1b" in output:
        output = re.sub(_COLOUR, "", output)
    lines = []
    for line in dict.fromkeys(_shortened(line.strip()) for line in output.splitlines()):
        if status := re.compile(_EXIT_STATUS).match(line):
            failed = failed or status[1] != "0"
        elif line:
            lines.append(line)
    errors = [line for line in lines if reads_as_error(line)] or lines * failed
    first, last = errors[:_LINES_AT_EACH_END], errors[_LINES_AT_EACH_END:][-_LINES_AT_EACH_END:]
    # The folders in a path would match every note on the same part of the project.
    return re.sub(_FOLDERS, "", "\n".join(first + last)) if errors else ""


def reads_as_error(text: str) -> bool:
    """Return whether a line has the words of an error message, other than to deny one."""
    error = re.compile(_ERROR)
    return bool(error.search(text) and error.search(re.compile(_NO_ERROR).sub("", text)))


def quotes_error(lines: str, note: str) -> bool:
    """Return whether a note has, in quotation marks, a few words in a row of the error lines."""
    said = f" {' '.join(re.findall(_WORD, lines.lower()))} "
    for quoted in re.findall(_QUOTED, note.lower()):
        words = re.findall(_WORD, quoted)
        runs = (words[start : start + _RUN] for start in range(len(words) - _RUN + 1))
        if any(f" {' '.join(run)} " in said for run in runs):
            return True
    return False


def _shortened(line: str) -> str:
    """Return both ends of a long line, since a wrapped error has its cause last."""
    return line if len(line) <= 2 * _LINE_ENDS else f"{line[:_LINE_ENDS]} {line[-_LINE_ENDS:]}"
