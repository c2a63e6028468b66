"""The console's command."""

import click

from onrecord.cli import governing

COMMANDS: tuple[click.Command, ...] = governing.COMMANDS
