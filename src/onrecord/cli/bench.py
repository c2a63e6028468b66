"""The bench commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
