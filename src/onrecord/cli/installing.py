"""Commands that plug onrecord into agent hosts."""

import click

COMMANDS: tuple[click.Command, ...] = ()
