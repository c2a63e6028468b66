"""The export, protocol and key commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
