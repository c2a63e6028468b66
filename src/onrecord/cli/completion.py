"""The `completion` command, which prints a shell's completion script."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for your shell.

    For bash, put this in ~/.bashrc: eval "$(onrecord completion bash)"
    """
    if script := get_completion_class(shell):
        app = click.get_current_context().find_root().command
        click.echo(script(app, {}, "onrecord", "_ONRECORD_COMPLETE").source())


COMMANDS: tuple[click.Command, ...] = (completion,)
