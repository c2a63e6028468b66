"""The `pin`, `unpin` and `lineage` commands, which mirror features of the console."""

import click

from onrecord.admin import decisions, record_history
from onrecord.admin.decisions import Decision
from onrecord.cli import decision_views, views
from onrecord.cli.options import complete_id, json_option, open_owner
from onrecord.cli.output import Cell, badge, hint, print_json, print_table, say, styled
from onrecord.model.display import gist

_RELATIVES = 50
_VERBS = {
    record_history.LineageRelation.DERIVED: "derived from",
    record_history.LineageRelation.REPLACES: "replaces",
    record_history.LineageRelation.PROPOSED: "would replace",
}


@click.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def pin(id: str, as_json: bool) -> None:
    """Confirm a record, put it first, and let no agent replace it."""
    _decide(Decision.PIN, id, as_json)


@click.command()
@click.argument("id", shell_complete=complete_id)
@json_option
def unpin(id: str, as_json: bool) -> None:
    """Take a record's pin away. Its trust stays as it is."""
    _decide(Decision.UNPIN, id, as_json)


@click.command()
@click.argument("id", shell_complete=complete_id)
@click.option("--offset", type=int, default=0, help="How many direct relatives to skip.")
@json_option
def lineage(id: str, offset: int, as_json: bool) -> None:
    """Show what a record came from, and what came from it."""
    found = record_history.lineage(open_owner(), id, offset, _RELATIVES)
    if as_json:
        return print_json(found)
    print_table(("Step", "ID", "Trust", "Links", "Text"), (_row(n, found) for n in found.nodes))
    if any(node.continues for node in found.nodes):
        hint("… marks a record with further relatives. Ask for its lineage to see them.")
    return views.show_more(found.omitted, offset + _RELATIVES)


def _row(node: record_history.LineageNode, found: record_history.Lineage) -> tuple[Cell, ...]:
    links = (edge for edge in found.edges if edge.later == node.id)
    record = node.record
    return (
        (f"{node.generation:+}" if node.generation else "this") + " …" * node.continues,
        views.id_cell(node.id),
        badge(record.trust) if record else "",
        "\n".join(f"{_VERBS[edge.relation]} {views.id_list([edge.earlier])}" for edge in links),
        gist(record.text, views.GIST_WIDTH) if record else styled("(forgotten)", "dim"),
    )


def _decide(decision: Decision, id: str, as_json: bool) -> None:
    owner = open_owner()
    decided = decisions.decide(owner, decision, {id: None})
    [record] = decided.records
    if as_json:
        print_json(record)
    else:
        state = " is pinned (" if record.pinned else " is not pinned ("
        say(views.id_cell(record.id), state, badge(record.trust), ").")
        decision_views.show_effects(owner, decided)


COMMANDS: tuple[click.Command, ...] = (pin, unpin, lineage)
