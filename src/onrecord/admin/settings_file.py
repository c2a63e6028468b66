"""Shows and replaces the owner's settings, wherever the vault keeps them."""

from onrecord.files import text_files
from onrecord.files.reads import SETTINGS_BYTES, read_bounded
from onrecord.model import inputs
from onrecord.model.errors import InputError
from onrecord.vault.handles import context_of
from onrecord.vault.settings import parse_settings
from onrecord.vault.vault import Vault


def current_settings(vault: Vault) -> str:
    """Return the vault's settings as TOML text."""
    return context_of(vault).settings_text()


def replace_settings(vault: Vault, path: str) -> None:
    """Replace the vault's settings with those in the TOML file at `path`.

    Raises:
        InputError: If the file is unreadable, too large or invalid. Invalid settings would stop
            every write.
    """
    try:
        with open(inputs.text(path, "path"), "rb") as file:
            data = read_bounded(
                file, SETTINGS_BYTES, f"{path} is too large for settings. Check the path."
            )
    except OSError as error:
        raise InputError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    parse_settings(data, path)
    context_of(vault).save_settings(text_files.decode(data, path))
