"""The state commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
