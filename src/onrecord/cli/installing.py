"""Commands that plug onrecord into agent hosts."""

import click

from onrecord.cli.output import print_json
from onrecord.cli.shared import DEFAULT_PRINCIPAL, agree, json_option, principal, yes_option
from onrecord.install import clients, plan
from onrecord.install.launch import launch_for


@click.command()
@click.option(
    "--host", "hosts", multiple=True, type=click.Choice(list(clients.HOSTS)), help="Only this host."
)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--remove", is_flag=True, help="Take onrecord out again. Your memory stays.")
@click.option("--capture/--no-capture", default=None, help="Save each prompt and final reply.")
@click.option(
    "--strict/--no-strict", default=None, help="Count every tool result as outside content."
)
@yes_option
@json_option
def setup(
    hosts: tuple[str, ...],
    dry_run: bool,
    remove: bool,
    yes: bool,
    as_json: bool,
    **settings: bool | None,
) -> None:
    """Plug this memory into the agents on this machine."""
    vault = click.get_current_context().find_root().params["vault"]
    launch = launch_for(vault, None if principal() == DEFAULT_PRINCIPAL else principal())
    request = plan.Request(
        launch=launch, hosts=clients.choose(hosts), remove=remove, vault_settings=settings
    )
    shown = plan.plan(request)
    if not dry_run:
        if not yes:
            print_json(shown)
            agree("Make these changes?", as_json=as_json)
        shown = plan.apply(request, shown)
    print_json(shown)


COMMANDS: tuple[click.Command, ...] = (setup,)
