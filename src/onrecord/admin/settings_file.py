"""Shows, changes and replaces the owner's settings, wherever the vault keeps them."""

from contextlib import suppress
from typing import Any

from onrecord.files import text_files
from onrecord.files.reads import SETTINGS_BYTES, read_bounded
from onrecord.model import inputs
from onrecord.model.errors import InputError, StoreError
from onrecord.model.nesting import parse_toml
from onrecord.model.value import Value
from onrecord.search.model_files import DEFAULT_MODEL, DEFAULT_RERANKER
from onrecord.vault.context import READ_LOG_DAYS
from onrecord.vault.handles import context_of
from onrecord.vault.settings import NAMES, SETTINGS_FILE, parse_settings
from onrecord.vault.vault import Vault

# Each setting's default and meaning, the most used first.
_SETTINGS: dict[str, tuple[object, str]] = {
    "capture": (
        False,
        "Learn from sessions: keep the rules that you state, and what each turn found or changed.",
    ),
    "strict": (
        False,
        "Treat all tool output like a web page, and offer agents only what they may act on.",
    ),
    "exclude": ([], "Text that is never stored: regular expressions (RE2), in any letter case."),
    "model": (
        DEFAULT_MODEL,
        "The model that searches by meaning: a Hugging Face name or a folder.",
    ),
    "reranker": (DEFAULT_RERANKER, "The model that `recall --rerank` sorts the best hits with."),
    "read_log_days": (READ_LOG_DAYS, "Days to keep the log of who read what. inf is for ever."),
}
_SWITCH_WORDS = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}
_LOCK_SECONDS = 10


class SettingValue(Value):
    """One setting as it is in force."""

    name: str
    value: object  # an infinite number is "inf", which JSON has no number for
    is_default: bool
    meaning: str


def current_settings(vault: Vault) -> str:
    """Return the vault's settings as TOML text."""
    return context_of(vault).settings_text()


def chosen_settings(vault: Vault) -> dict[str, Any]:
    """Return the settings that the owner has set. Raises `InputError` if they are invalid."""
    context = context_of(vault)
    context.settings()
    return parse_toml(context.settings_text())


def setting_values(vault: Vault) -> list[SettingValue]:
    """Return every setting with its value. Raises `InputError` if they are invalid."""
    chosen = chosen_settings(vault)
    return [
        SettingValue(
            name=name,
            value="inf" if chosen.get(name) == float("inf") else chosen.get(name, default),
            is_default=name not in chosen,
            meaning=meaning,
        )
        for name, (default, meaning) in _SETTINGS.items()
    ]


def change_setting(vault: Vault, name: str, typed: str | None, *, unset: bool) -> None:
    """Set or unset one setting, leaving the rest of the text as it is.

    A pattern is added to `exclude` or taken out of it, so that no other is lost by accident.

    Raises:
        InputError: The name or the value is wrong, or the settings would have another mistake.
    """
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    context = context_of(vault)
    with context.exclusive_lock("settings", _LOCK_SECONDS) as is_alone:
        if not is_alone:
            raise StoreError("busy", "The settings are being changed elsewhere. Try again.")
        try:
            document = tomlkit.parse(context.settings_text())
        except (TOMLKitError, ValueError, RecursionError):
            context.settings()  # which says where the mistake is
            raise _mistake("The settings cannot be edited. Replace them with a file's.") from None
        _edit(document, inputs.text(name, "name"), typed and inputs.text(typed, "value"), unset)
        text = tomlkit.dumps(document)
        parse_settings(text.encode(), f"Nothing was changed in {SETTINGS_FILE}")
        context.save_settings(text)


def _edit(document: Any, name: str, typed: str | None, unset: bool) -> None:
    # A misspelt name in the file can be unset too.
    if name not in NAMES and not (unset and name in document):
        raise _mistake(f"{name[:64]!r} is not a setting. Use one of: {', '.join(_SETTINGS)}.")
    if typed is None:
        document.pop(name, None)
    elif name == "exclude":
        if not isinstance(document.get(name), list):
            # A lone pattern that was written without its brackets is kept.
            document[name] = [str(document[name])] if name in document else []
        _edit_patterns(document[name], typed, unset)
    elif unset:
        raise _mistake(f"With --unset, give no value for {name}.")
    else:
        document[name] = _parsed(name, typed)


def _edit_patterns(patterns: list[str], pattern: str, unset: bool) -> None:
    if unset and pattern not in patterns:
        raise _mistake("`exclude` has no such pattern. `onrecord settings exclude` lists them.")
    if unset:
        patterns.remove(pattern)
    elif pattern.startswith(("['", '["', "[]")):
        # As a pattern, a list would be a class of characters that nearly every text matches.
        raise _mistake("Give one pattern at a time, without a list's brackets and quotes.")
    elif pattern not in patterns:
        patterns.append(pattern)


def _parsed(name: str, typed: str) -> object:
    """Return a typed value as the type of its setting."""
    default = _SETTINGS[name][0]
    if isinstance(default, bool):
        if typed.lower() not in _SWITCH_WORDS:
            raise _mistake(f"Set {name} to on or off.")
        return _SWITCH_WORDS[typed.lower()]
    if isinstance(default, int):
        for number in (int, float):
            with suppress(ValueError):
                return number(typed)
    if not typed.strip():
        raise _mistake(f"Give a value for {name}, or --unset for its default.")
    return typed


def _mistake(message: str) -> InputError:
    return InputError("invalid_settings", message)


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
        advice = f"Give a TOML file, or a setting and its value: {', '.join(_SETTINGS)}."
        raise InputError("not_found", f"Cannot read {path}: {error.strerror}. {advice}") from None
    parse_settings(data, path)
    context_of(vault).save_settings(text_files.decode(data, path))
