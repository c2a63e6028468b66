"""Finds the files under a path and loads them, with limits on size, number and depth."""

import json
import os
import re
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from onrecord.files import paste_cleanup, text_files
from onrecord.files.os_failures import input_file_errors
from onrecord.files.reads import read_bounded
from onrecord.importers import documents, json_values, rules_files
from onrecord.importers.documents import SourceDocument
from onrecord.model.errors import InputError
from onrecord.uamp.bundle_detection import is_bundle

FILE_BYTES = 32 << 20
MOST_FILES = 50_000
DEEPEST = 32

_SUFFIXES = (".md", ".markdown", ".mdc", ".txt", *json_values.SUFFIXES)
_NOT_NOTES = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
_BUILD_FILES = re.compile(r"(?:requirements(?:[-_.]\w+)?|CMakeLists|robots)\.txt|LICEN[CS]E\.\w+")
_TRANSCRIPTS = "conversations.json"
_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b")


def walk(folder: Path) -> list[tuple[Path, str | None]]:
    """List a folder recursively in name order, as (path, reason to skip it or None) pairs.

    Raises:
        InputError: The folder is unreadable, too deep, or has too many files.
    """
    found = []
    for item in _walk(folder, depth=0):
        found.append(item)
        if len(found) > MOST_FILES:
            raise InputError(
                "too_large", f"{folder} has over {MOST_FILES:,} files. Import a part of it."
            )
    return found


def load(path: Path) -> SourceDocument:
    """Read and decode one file, and clean up the artifacts of pasting in its text.

    Raises:
        InputError: The file is unreadable, too large, not a regular file, an archive, or an export
            of conversations.
    """
    if path.name == _TRANSCRIPTS:
        raise InputError(
            "unknown_format",
            f"{path} holds conversations, not memories. Import the export's memories.json, "
            "or a text file with what the assistant lists as saved.",
        )
    with input_file_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("unreadable", f"{path} is not a plain file. Save it as one.")
        with path.open("rb") as file:
            if file.peek(4).startswith(_ARCHIVES):
                message = f"{path} is an archive. Unpack it, and import that."
                raise InputError("unknown_format", message)
            data = read_bounded(
                file, FILE_BYTES, f"{path} is over {FILE_BYTES >> 20} MB. Split it."
            )
    text = paste_cleanup.clean(text_files.decode(data, str(path)))
    return SourceDocument(path, text, datetime.fromtimestamp(status.st_mtime, UTC))


def settings(path: Path) -> dict[str, Any]:
    """Return another tool's JSON settings, or {} if they cannot be read.

    They only add detail, so an error in them does not stop an import.
    """
    try:
        found = json.loads(load(path).text)
    except (InputError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, str | None]]:
    if depth > DEEPEST:
        raise InputError("too_deep", f"{folder} is over {DEEPEST} folders deep. Import it alone.")
    with input_file_errors(folder):
        paths = sorted(folder.iterdir())
    for path in paths:
        with input_file_errors(path):
            why = _reason_to_skip(path, nested=depth > 0)
        if why or not os.path.isdir(path):
            yield path, why
        else:
            yield from _walk(path, depth + 1)


def _belongs_to_a_tool(path: Path, *, nested: bool) -> bool:
    """Return whether a path is hidden or a tool's own. Rules are not, though often hidden."""
    if path.name.startswith("."):
        return not (rules_files.is_tool_folder(path) or path in rules_files.rules_in(path.parent))
    if nested and rules_files.is_tool_folder(path.parent):
        return not rules_files.is_rules_file(path)
    return path.name in _NOT_NOTES or _BUILD_FILES.fullmatch(path.name) is not None


def _reason_to_skip(path: Path, *, nested: bool) -> str | None:
    if _belongs_to_a_tool(path, nested=nested):
        return "it is hidden, or belongs to a tool"
    if path.is_symlink():
        return "it is a symbolic link, which is followed only if named"
    if path.name == _TRANSCRIPTS or documents.is_working_material(path):
        return "it holds conversations or a client's working files, not memories"
    if is_bundle(path):
        return "it is a bundle, which is imported only if named"
    is_text = path.suffix.lower() in _SUFFIXES if path.suffix else rules_files.is_rules_file(path)
    if path.is_dir() or (path.is_file() and is_text):
        return None
    return "it is not Markdown, text or JSON"
