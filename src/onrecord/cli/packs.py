"""The pack commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
