"""The `pack` commands, which list and describe packs and set agents' access to them."""

import shlex
from typing import Any

import click

from onrecord import Access, Manifest, Owner, Purpose, Right
from onrecord.admin.agent_access import unknown_names
from onrecord.cli import views
from onrecord.cli.options import Exit, json_option, one_of, open_owner
from onrecord.cli.output import hint, print_json, print_table, say, styled
from onrecord.cli.pack_files import export_command, import_command, unregister_command
from onrecord.model.display import gist
from onrecord.model.rights import EVERY

_MAY = {
    Access.WRITE: "may read and write",
    Access.READ: "may read, but not write,",
    Access.NONE: "may neither read nor write",
}


@click.group()
def pack() -> None:
    """List, describe, share out and export packs.

    A pack is a named group of records, such as mail, money or a project.
    """


@pack.command("list")
@click.option("--task", help="Only those that this task needs, best first.")
@json_option
def list_packs(task: str | None, as_json: bool) -> None:
    """List the packs, and the rights that you have set."""
    owner = open_owner()
    index, rights = owner.packs(task), owner.rights()
    if as_json:
        return print_json({"packs": index.packs, "rights": rights})
    rows = [
        (p.name, f"{p.records:,}", gist((p.manifest or Manifest()).description, views.GIST_WIDTH))
        for p in index.packs
    ]
    if rows:
        print_table(("Pack", "Records", "Description"), rows)
    else:
        say("There are no packs yet." if task is None else "No pack bears on that.")
    if rights and task is None:
        say()
        print_table(("Agent", "Pack", "Access"), ((r.agent, r.pack, r.access) for r in rights))
    return None


@pack.command()
@click.argument("name", metavar="PACK")
@click.option("--topic", help="One of its topics, or archive.")
@click.option(
    "--for", "purpose", type=one_of(Purpose), default=Purpose.ANSWER.value, help="As for a recall."
)
@json_option
def show(name: str, as_json: bool, **request: Any) -> None:
    """Show a pack as an agent would load it."""
    loaded = open_owner().load(name, **request)
    if as_json:
        return print_json(loaded)
    if loaded.manifest and not loaded.topic:
        say(loaded.manifest.text)
        say()
    if loaded.hits or loaded.withheld or loaded.withheld_omitted:
        views.show_recall(loaded)
    elif not loaded.topics or loaded.topic:
        say("It holds no records.")
    if loaded.omitted:
        hint(f"{loaded.omitted:,} more. `onrecord list --pack {loaded.name}` has them all.")
    if loaded.topics and not loaded.topic:
        hint(f"With --topic: {', '.join(f'{t} ({n:,})' for t, n in loaded.topics.items())}.")
    return None


@pack.command()
@click.argument("name", metavar="PACK")
@click.argument("description", required=False)
@click.option("--keywords", metavar="A,B", multiple=True, help="Words that call for this pack.")
@click.option(
    "--topic",
    "topics",
    metavar="NAME=A,B",
    multiple=True,
    help="Records with these words are loaded only on demand. Give every topic at once.",
)
@click.option(
    "--precedence",
    metavar="PHRASE",
    multiple=True,
    help='A phrase, such as "my bicycle", that means what this pack says.',
)
@json_option
def describe(name: str, description: str | None, as_json: bool, **lists: tuple[str, ...]) -> Exit:
    """Say what a pack is about, and when agents need it. What you leave out stays as it is."""
    if description is None and not any(lists.values()):
        raise click.UsageError("Give a description, or one of the options")
    pairs = (topic.partition("=") for topic in lists["topics"] if topic)
    outcome = open_owner().describe_pack(
        name,
        description=description,
        keywords=lists["keywords"] or None,
        topics={topic.strip(): [words] for topic, _, words in pairs} if lists["topics"] else None,
        precedence=lists["precedence"] or None,
    )
    return views.report_outcome(outcome, as_json)


@pack.command()
@click.argument("agent")
@click.argument("name", metavar="PACK")
@click.option("--read-only", is_flag=True, help="Let it read, and no more.")
@json_option
def grant(agent: str, name: str, read_only: bool, as_json: bool) -> None:
    """Let an agent read and write a pack. Either may be '*', for all."""
    owner = open_owner()
    _report(owner, owner.grant(agent, name, Access.READ if read_only else Access.WRITE), as_json)


@pack.command()
@click.argument("agent")
@click.argument("name", metavar="PACK")
@json_option
def revoke(agent: str, name: str, as_json: bool) -> None:
    """Keep an agent out of a pack. Either may be '*', for all.

    To take away writing alone, use `grant --read-only`.
    """
    owner = open_owner()
    _report(owner, owner.revoke(agent, name), as_json)


@pack.command("remove-right")
@click.argument("agent")
@click.argument("name", metavar="PACK")
@json_option
def remove_right(agent: str, name: str, as_json: bool) -> None:
    """Remove a right that `grant` or `revoke` set, so that the others apply."""
    right = open_owner().remove_right(agent, name)
    if as_json:
        return print_json(right)
    return say(f"Removed the right of {right.agent} on {right.pack}, which was {right.access}.")


def _report(owner: Owner, right: Right, as_json: bool) -> None:
    """Print a right that was just set, and point out an unknown agent or pack."""
    if as_json:
        return print_json(right)
    who = "Any agent" if right.agent == EVERY else right.agent
    what = "any pack" if right.pack == EVERY else right.pack
    general = EVERY in (right.agent, right.pack)
    say(f"{who} {_MAY[right.access]} {what}{', unless another right says otherwise' * general}.")
    if unknown := unknown_names(owner, right.agent, right.pack):
        say(styled(" ".join(unknown), "yellow"))
        names = shlex.join((right.agent, right.pack))
        hint(f"If that is a mistake, run `onrecord pack remove-right {names}`.")
    return None


pack.add_command(export_command)
pack.add_command(import_command)
pack.add_command(unregister_command)

COMMANDS: tuple[click.Command, ...] = (pack,)
