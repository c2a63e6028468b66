"""The `setup` and `doctor` commands, which connect agent hosts and check the result."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from onrecord.cli.model import offer_models
from onrecord.cli.options import (
    Exit,
    agree,
    json_option,
    location,
    principal,
    read_text,
    yes_option,
)
from onrecord.cli.output import print_json
from onrecord.install.launch import COUNT_AS_OBSERVED, Launch
from onrecord.model.display import printable
from onrecord.model.hosts import HOSTS
from onrecord.team.server_link import server_url

if TYPE_CHECKING:
    from onrecord.install.plan import SetupRequest

_HOSTS = (*HOSTS, "claude-desktop")  # Claude Desktop has no hooks, so HOSTS lacks it
_CAPTURE_QUESTION = (
    "Keep the rules that you state, and a few sentences on what each turn found or changed, "
    "for later sessions (recommended)?"
)

_host_option = click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(_HOSTS),
    help="Only this agent; may be repeated.  [default: all that are installed]",
)


@click.command()
@_host_option
@click.option(
    "--server",
    metavar="URL",
    help="Use a team server. Your owner's token is asked for, or read from standard input.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--remove", is_flag=True, help="Take onrecord out again. Your memory stays.")
@click.option(
    "--capture/--no-capture",
    default=None,
    help="Keep your rules, and what each turn found or changed. Recommended.  [default: ask]",
)
@click.option(
    "--strict/--no-strict", default=None, help="Trust no tool's output more than a web page."
)
@click.option(
    "--redirect-memory/--no-redirect-memory",
    default=None,
    help="Point each agent's own memory at this one, so that the two do not compete.",
)
@click.option(
    f"{COUNT_AS_OBSERVED}/--no-count-as-observed",
    "observed",
    default=None,
    help="Let agents act on notes from apps whose reading onrecord cannot see, though a web page "
    "could have planted them.",
)
@click.option(
    "--fetch-model/--no-fetch-model",
    default=None,
    help="Download the models that find records by meaning.  [default: ask]",
)
@yes_option
@json_option
def setup(
    dry_run: bool, yes: bool, as_json: bool, fetch_model: bool | None, **choices: Any
) -> None:
    """Plug this memory into the agents on this machine.

    It shows the changes and asks first. A choice that you leave out stays as it is, and each is
    off to begin with.
    """
    from onrecord.install import plan, report_lines

    request = _request(**choices)
    if request.server and not dry_run:
        request = request.replace(_owner_token=_read_token())
    if asking := sys.stdin.isatty() and not (dry_run or yes or as_json):
        request = _offer_capture(_offer_redirect(request))
    proposed = plan.plan(request)
    if not as_json:
        _print(report_lines.plan_lines(proposed, request))
    if proposed.changes and not (dry_run or yes):
        agree("Make these changes?", as_json=as_json)
    result = proposed if dry_run else plan.apply(request, proposed)
    if as_json:
        print_json(result)
    else:
        _print(report_lines.outcome_lines(result, request))
    if request.launch.vault and not (dry_run or request.remove or result.server):
        offer_models(request.launch.vault, wanted=fetch_model, ask=asking, quiet=as_json)


@click.command()
@_host_option
@json_option
def doctor(hosts: tuple[str, ...], as_json: bool) -> Exit:
    """Check every link between your agents and this memory."""
    from onrecord.install.doctor import diagnose
    from onrecord.install.report_lines import diagnosis_lines

    if sys.stderr.isatty() and not as_json:
        click.echo("Trying each agent's connection takes a few seconds.", err=True)
    diagnosis = diagnose(_launch(), hosts)
    if as_json:
        print_json(diagnosis)
    else:
        _print(diagnosis_lines(diagnosis))
    return Exit.FINE if diagnosis.ok else Exit.FOUND_SOMETHING


def _request(
    hosts: tuple[str, ...], remove: bool, server: str | None, **choices: bool | None
) -> "SetupRequest":
    """Build a `SetupRequest` from the options of `setup`."""
    from onrecord.install import enrolment, plan
    from onrecord.install.hosts import choose

    if remove and any(choice is not None for choice in (server, *choices.values())):
        raise click.UsageError("With --remove there is nothing to choose but --host")
    launch = _launch()
    if server is not None:
        named = location() is not None
        server, launch = server_url(server), enrolment.launch_for_server(launch, named=named)
    return plan.SetupRequest(
        launch=launch,
        server=server,
        hosts=choose(hosts),
        remove=remove,
        redirect_memory=choices.pop("redirect_memory"),
        observed=choices.pop("observed"),
        vault_settings=choices,
    )


def _read_token() -> str:
    """Read the owner's token from a hidden prompt, or from piped standard input.

    It is never an argument, which other users and the shell's history would see.
    """
    if sys.stdin.isatty():
        return str(click.prompt("Your owner's token", hide_input=True, err=True)).strip()
    return read_text("-")


def _offer_redirect(request: "SetupRequest") -> "SetupRequest":
    """Ask whether to redirect the hosts' built-in memory, and return the updated request.

    It asks only on a host's first setup, so that a user who declined is not asked again.
    """
    from onrecord.install import plan, report_lines

    if request.remove or request.redirect_memory is not None or not plan.has_new_host(request):
        return request
    hosts = report_lines.titles(host.name for host in request.hosts if host.instructions_file)
    question = f"Point the memory built into {hosts} at onrecord, so that they do not compete?"
    return request.replace(redirect_memory=click.confirm(question) or None)


def _offer_capture(request: "SetupRequest") -> "SetupRequest":
    """Ask whether to turn capture on, unless already chosen, and return the updated request.

    Either answer is saved in the vault's settings, so the question is asked only once.
    """
    from onrecord.install import plan

    if not plan.is_capture_undecided(request):
        return request
    answer = click.confirm(_CAPTURE_QUESTION, default=True)
    return request.replace(vault_settings={**request.vault_settings, "capture": answer})


def _launch() -> Launch:
    """Return the `Launch` given by the global options, or else by the hosts' settings."""
    from onrecord.install.hosts import launch_in_use

    root = click.get_current_context().find_root()
    named = root.get_parameter_source("principal") is not ParameterSource.DEFAULT
    return launch_in_use(location(), principal() if named else None)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


COMMANDS: tuple[click.Command, ...] = (setup, doctor)
