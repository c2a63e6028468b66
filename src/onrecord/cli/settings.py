"""The `settings` command, which shows a vault's settings and changes them."""

import os
import sys
from contextlib import redirect_stdout

import click

from onrecord import InputError, Vault
from onrecord.admin import settings_file
from onrecord.admin.settings_file import SettingValue
from onrecord.cli.options import json_option, open_vault
from onrecord.cli.output import hint, print_fields, print_json, say, styled
from onrecord.cli.styled_text import Text
from onrecord.vault.settings import NAMES


@click.command()
@click.argument("name", metavar="[NAME|FILE]", required=False)
@click.argument("value", required=False)
@click.option("--unset", is_flag=True, help="Go back to the default, or drop one `exclude` VALUE.")
@json_option
def settings(name: str | None, value: str | None, unset: bool, as_json: bool) -> None:
    """See every setting, or change one.

    \b
    onrecord settings                       each one, with its value and meaning
    onrecord settings capture on            change one
    onrecord settings exclude 'MRN-[0-9]+'  add a pattern
    onrecord settings --unset capture       go back to the default
    onrecord settings FILE                  replace them all with a TOML file's

    A change keeps the file's comments. In a pipe, `onrecord settings` writes the file as it is to
    standard output, ready to edit and hand back, and the list to standard error.
    """
    if name is None and unset:
        raise click.UsageError("With --unset, name the setting.")
    vault, is_alone = open_vault(), value is None and not unset
    if name is None:
        _show_all(vault, as_json)
        return
    is_file = is_alone and (name not in NAMES or os.path.isfile(name))
    if is_file:
        settings_file.replace_settings(vault, name)
    elif not is_alone:
        settings_file.change_setting(vault, name, value, unset=unset)
    values = settings_file.setting_values(vault)
    if as_json:
        print_json({"settings": settings_file.current_settings(vault), "values": values})
        return
    if not is_file:
        _show([each for each in values if each.name == name])
    if is_file or not is_alone:
        say("Saved. The next write follows these settings.")
    if not is_alone and name in ("model", "reranker"):
        hint("Run `onrecord model fetch` to get the model and index your records with it.")
    elif name == "exclude" and not (is_alone or unset):
        hint("What is stored already stays. `onrecord forget ID` erases it.")


def _show_all(vault: Vault, as_json: bool) -> None:
    """Print every setting. A mistake in the file is no error here, so that it can be mended."""
    text, mistake = settings_file.current_settings(vault), None
    try:
        values = settings_file.setting_values(vault)
    except InputError as error:
        values, mistake = [], error.message
    if as_json:
        print_json({"settings": text, "values": values, "mistake": mistake})
        return
    # Programs read the file's own text from a pipe.
    if is_piped := not sys.stdout.isatty():
        click.echo(text, nl=False)
    with redirect_stdout(sys.stderr if is_piped else sys.stdout):
        if mistake:
            say(styled("Nothing is stored until this is mended: ", "red"), mistake)
        _show(values)
        hint("Change one with `onrecord settings NAME VALUE`, or `onrecord settings --unset NAME`.")


def _show(values: list[SettingValue]) -> None:
    print_fields((each.name, _described(each)) for each in values)


def _described(setting: SettingValue) -> Text:
    match setting.value:
        case bool(is_on):
            shown = "on" if is_on else "off"
        case list(patterns):
            shown = "\n".join(patterns) or "none"
        case other:
            shown = str(other)
    default = " (default)" * setting.is_default
    return Text.assemble(styled(shown, "cyan"), default, "\n", styled(setting.meaning, "dim"))


COMMANDS: tuple[click.Command, ...] = (settings,)
