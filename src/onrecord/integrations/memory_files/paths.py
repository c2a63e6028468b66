"""Validates the paths that a model gives. None of them ever reaches a file system."""

import unicodedata

from onrecord.model import inputs
from onrecord.model.display import printable
from onrecord.model.errors import InputError
from onrecord.vault.adapter_api import without_secrets

Place = tuple[str, ...]

ROOT: Place = ("memories",)
_LONGEST_BYTES = 600  # percent-encoded, it still fits in a subject


def read_path(given: object) -> Place:
    """Return the names in a path, starting with `memories`.

    Raises:
        InputError: The path is outside /memories, is malformed, or looks like a credential.
    """
    path = unicodedata.normalize("NFC", inputs.text(given, "path", _LONGEST_BYTES))
    place = tuple(name for name in path.split("/") if name not in ("", "."))
    if not path.startswith("/") or place[:1] != ROOT or ".." in place:
        raise InputError("invalid_name", "Give a path inside /memories, without `..`.")
    if printable(path) != path or any(sign in path for sign in "\\\n\t<>"):
        raise InputError(
            "invalid_name", "Give a path without backslashes, angle brackets or control characters."
        )
    if without_secrets(path) != path:
        raise InputError("secret_in_name", "The path looks like a credential. Use another.")
    return place


def written(place: Place) -> str:
    """Return a place as a path."""
    return "/" + "/".join(place)


def is_within(place: Place, folder: Place) -> bool:
    """Return whether a place is the folder itself or anywhere below it."""
    return place[: len(folder)] == folder
