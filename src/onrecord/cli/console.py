"""The console's command."""

import click

COMMANDS: tuple[click.Command, ...] = ()
