"""What `onrecord` prints without a command: how things stand, and the next step."""

from onrecord.cli import status
from onrecord.cli.options import location, principal, working_folder
from onrecord.cli.output import from_home, hint, print_fields, say, styled
from onrecord.install.standing import Installation, inspect, next_step
from onrecord.model.display import counted


def show_home() -> None:
    """Print the state of the selected vault and of the agents, and the one thing to do next."""
    found = inspect(location(), principal(), working_folder())
    summary = found.summary
    off = found.off_at and f"memory is off in {from_home(found.off_at)}; `onrecord on` undoes that"
    print_fields(
        [
            ("Memory", _memory(found)),
            ("Agents", ", ".join(found.agents) or _no_agents(found)),
            ("This week", status.describe_week(found.week) if found.week else None),
            ("Learning", status.describe_capture(summary) if summary else None),
            ("Search", status.describe_search(summary) if summary else None),
            ("Review", status.describe_review(summary) if summary and summary.pending else None),
            ("Sync", status.describe_sync(found.sync) if found.sync else None),
            ("Here", off),
            ("Problem", "\n".join(filter(None, (found.fault, *found.obstacles)))),
        ]
    )
    say()
    if step := next_step(found):
        say("Next: ", styled(step.command, "bold"))
        say(f"It {step.purpose}.")
    elif found.server:
        say("Nothing is left to set up. `onrecord doctor` tries the connection to the server.")
    elif not found.agents:
        say("Nothing is left to set up. `onrecord simulate` tries the memory without an agent.")
    else:
        say("All is well, and there is nothing to do. Use your agents as usual.")
    is_new = not (summary or found.agents or found.fault)
    demo = "`onrecord demo` shows it at work, and changes nothing. " * is_new
    hint(f"{demo}`onrecord --help` lists the commands.")


def _memory(found: Installation) -> str:
    place = from_home(found.launch.location)
    if found.server:
        return f"on your team's server, {found.server}"
    if found.summary:
        return f"{counted(found.summary.records, 'record')} in {place}"
    return f"cannot be read in {place}" if found.fault else f"none yet; it will be kept in {place}"


def _no_agents(found: Installation) -> str:
    if found.other_vault:
        return f"set up for another memory, in {from_home(found.other_vault.location)}"
    if found.has_host:
        return "none is set up"
    return f"none found; when you install one, `{found.launch.typed('setup')}` connects it"
