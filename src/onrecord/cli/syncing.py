"""Sync between a person's devices."""

import click

COMMANDS: tuple[click.Command, ...] = ()
