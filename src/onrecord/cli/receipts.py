"""The receipt commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
