"""Moves a vault between stores."""

import click

COMMANDS: tuple[click.Command, ...] = ()
