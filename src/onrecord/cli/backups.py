"""Backups and staged updates."""

import click

COMMANDS: tuple[click.Command, ...] = ()
