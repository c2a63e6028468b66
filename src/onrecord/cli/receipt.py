"""The receipt commands."""

from typing import BinaryIO

import click

from onrecord.cli.options import Exit, json_option, open_owner
from onrecord.cli.output import hint, print_json, say, styled
from onrecord.model.display import counted, gist
from onrecord.receipts import format_rules
from onrecord.receipts.markdown import as_markdown
from onrecord.receipts.receipt_check import check_against_ledger, is_ours, read_receipt

_FAULT_WIDTH = 200


@click.group()
def receipt() -> None:
    """Show or check a receipt: the account of what one search gave an agent."""


@receipt.command()
@click.argument("id")
@click.option("--markdown", is_flag=True, help="Print it as Markdown, for a pull request.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON, which is the default.")
def show(id: str, markdown: bool, as_json: bool) -> None:
    """Print what a read showed, withheld and rested on.

    A recall ends with its receipt's ID, and `onrecord audit` lists them all.
    """
    if markdown and as_json:
        raise click.UsageError("Choose either --markdown or --json.")
    issued = open_owner().receipt(id)
    if markdown:
        click.echo(as_markdown(issued))
    else:
        print_json(issued)


@receipt.command()
@click.argument("file", type=click.File("rb"))
@click.option("--ledger", is_flag=True, help="Also compare it with this vault, which issued it.")
@json_option
def check(file: BinaryIO, ledger: bool, as_json: bool) -> Exit:
    """Check a receipt in the Pluribus format, whoever made it.

    With - as FILE, it is read from standard input.
    """
    document = read_receipt(file, getattr(file, "name", "standard input"))
    report = (
        check_against_ledger(document, open_owner()) if ledger else format_rules.check(document)
    )
    if as_json:
        print_json(report)
    else:
        _show_report(report, ledger)
        if report.ok and not ledger and is_ours(document):
            hint("Only its form was checked. --ledger also compares it with the vault.")
    return Exit.FINE if report.ok else Exit.FOUND_SOMETHING


def _show_report(report: format_rules.CheckReport, ledger: bool) -> None:
    for error in report.errors:
        say(styled("✗ ", "red"), gist(error, _FAULT_WIDTH))
    for warning in report.warnings:
        say(styled("! ", "yellow"), gist(warning, _FAULT_WIDTH))
    if not report.ok:
        say(f"The receipt is refused: {counted(len(report.errors), 'error')}.")
        return
    say(
        styled("✓ ", "green"),
        f"The receipt is valid{' and matches this vault' * ledger}: "
        f"{report.used_as_authority_count:,} relied on, {report.suppressed_count:,} set aside.",
    )


COMMANDS: tuple[click.Command, ...] = (receipt,)
