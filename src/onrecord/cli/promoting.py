"""The promote and ask commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
