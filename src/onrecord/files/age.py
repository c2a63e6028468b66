"""Loads pyrage, the library for the age format, which has no build for some platforms."""

from typing import Any

from onrecord.model.errors import InputError


def load_pyrage() -> Any:
    """Return the `pyrage` module, or raise `InputError` if this installation lacks it."""
    try:
        import pyrage
    except ImportError:
        raise InputError(
            "missing_extra",
            "Sync and encrypted backups need pyrage, which is not installed. Use an x64 Python on "
            "Windows, or build it with Rust: `pip install pyrage`.",
        ) from None
    return pyrage
