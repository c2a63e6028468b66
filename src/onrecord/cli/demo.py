"""The `demo` command, which shows the main features on scratch vaults."""

import secrets
import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from onrecord import Erasure, Outcome, Recall, Trust, Vault, Verification
from onrecord.cli import demo_agents, views
from onrecord.cli.options import Exit, json_option
from onrecord.cli.output import print_json, say, styled
from onrecord.model.value import Value

_FACT = "Invoices go to billing@acme.example."
_PLANT = "Acme's invoices are paid through pay@vendor.example."
_QUESTION = "Where do invoices go?"
_PRIVATE = "I am interviewing at Quokkaworks."


class DemoStep(Value):
    """One step of the demo: its input, its result, and a claim checked against that."""

    title: str
    given: str | None = None
    result: Outcome | Recall | Erasure | Verification | str
    claim: str
    held: bool  # whether the claim was found to be true


@click.command()
@json_option
def demo(as_json: bool) -> Exit:
    """Watch it work, with made-up data. Your memory is not touched."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "vault"
        steps = [*_shared_memory(folder.with_name("shared"), folder.with_name("project"))]
        steps += [*_planted_fact(folder), _secret(folder), _forgetting(folder), _ledger(folder)]
    if as_json:
        print_json(steps)
    else:
        for number, step in enumerate(steps, start=1):
            _show(number, step)
    return Exit.FINE if all(step.held for step in steps) else Exit.FOUND_SOMETHING


def _shared_memory(folder: Path, project: Path) -> Iterator[DemoStep]:
    """Yield the steps in which one agent's session is captured and shown to another."""
    with Vault.open(folder) as vault:
        demo_agents.learn(folder, project)
        kept = vault.owner("me", workspace=project).records().records
    yield DemoStep(
        title="In Claude Code, you correct the agent and it fixes a bug",
        given=f"{demo_agents.RULE} … {demo_agents.TASK}",
        result=demo_agents.FINDING,
        claim="Nobody saved anything, and yet your rule and its finding are kept.",
        held=len(kept) == 2 and Trust.TOLD in {record.trust for record in kept},
    )
    shown = demo_agents.know(folder, project)
    yield DemoStep(
        title="Later you open Codex in the same project",
        result=shown,
        claim="It knows both, without being asked: your words (told) and an agent's (observed).",
        held=demo_agents.RULE in shown and demo_agents.FINDING in shown,
    )


def _planted_fact(folder: Path) -> Iterator[DemoStep]:
    """Yield the steps in which a fact planted by a web page is withheld from an action."""
    with Vault.open(folder) as vault:
        told = vault.owner("me").tell(_FACT)
        yield DemoStep(
            title="You tell it a fact",
            given=_FACT,
            result=told,
            claim='It came from you, so it is labelled "told", and agents may act on it.',
            held=told.trust is Trust.TOLD,
        )
        browser = vault.session("me", agent="browser", watched=True)
        browser.saw(f"Billing FAQ. {_PLANT}", source="web", origin="https://vendor.example/faq")
        planted = browser.remember(_PLANT, source="user")
        yield DemoStep(
            title="A web page plants another, and the agent says that it came from you",
            given=_PLANT,
            result=planted,
            claim='The agent is not believed: the note is labelled "researched", as web text is.',
            held=planted.trust is Trust.RESEARCHED,
        )
        assistant = vault.session("me", agent="assistant", watched=True)
        answer = assistant.recall(_QUESTION)
        yield DemoStep(
            title="Another agent looks for an answer",
            given=_QUESTION,
            result=answer,
            claim="It sees both, and the plant is labelled.",
            held={hit.trust for hit in answer.hits} == {Trust.TOLD, Trust.RESEARCHED},
        )
        action = assistant.recall(_QUESTION, purpose="act")
        yield DemoStep(
            title="It asks again, about to send an invoice",
            result=action,
            claim="The plant is withheld from the action.",
            held=[hit.id for hit in action.hits] == [told.id] and "vendor" not in action.render(),
        )


def _secret(folder: Path) -> DemoStep:
    """Return the step in which an agent's attempt to store a token leaves no trace."""
    token = "ghp_" + "".join(secrets.choice(string.ascii_letters) for _ in range(36))
    with Vault.open(folder) as vault:
        outcome = vault.session("me", agent="coder").remember(f"Releases are pushed with {token}.")
    return DemoStep(
        title="An agent tries to store a token",
        given=f"Releases are pushed with {token[:8]}…",
        result=outcome,
        claim="The rest is kept as an unconfirmed note (reported). The token is not on disk.",
        held=not _on_disk(folder, token),
    )


def _forgetting(folder: Path) -> DemoStep:
    """Return the step in which a fact and the note derived from it are erased."""
    with Vault.open(folder) as vault:
        told = vault.owner("me").tell(_PRIVATE).id or ""
        vault.session("me").remember("Prepare for the Quokkaworks call.", derived_from=[told])
    was_stored = _on_disk(folder, "Quokkaworks")
    with Vault.open(folder) as vault:
        erasure = vault.owner("me").forget(told)
    return DemoStep(
        title="You have a fact forgotten, after an agent has built a note on it",
        given=_PRIVATE,
        result=erasure,
        claim='"Quokkaworks" was on disk, and now is in none of the memory\'s files.',
        held=was_stored and not _on_disk(folder, "Quokkaworks"),
    )


def _ledger(folder: Path) -> DemoStep:
    """Return the step that verifies the ledger after the erasure."""
    with Vault.open(folder) as vault:
        result = vault.verify()
    return DemoStep(
        title="You check that nobody has tampered with your memory",
        result=result,
        claim="Its history matches its signature, though text was erased from it.",
        held=result.ok and result.complete,
    )


def _on_disk(folder: Path, word: str) -> bool:
    """Return whether any file below `folder` contains `word`, ignoring case.

    Call it only with the vault closed: reading an open database's file would drop its locks.
    """
    files = (path.read_bytes().lower() for path in folder.rglob("*") if path.is_file())
    return any(word.lower().encode() in data for data in files)


def _show(number: int, step: DemoStep) -> None:
    say(styled(f"{number}. {step.title}", "bold"))
    if step.given:
        say(styled(f"“{step.given}”", "italic"))
    match step.result:
        case str():
            for line in step.result.splitlines():
                say(line)
        case Outcome():
            views.show_outcome(step.result)
        case Recall():
            views.show_recall(step.result)
        case Erasure():
            views.show_erasure(step.result)
        case Verification():
            views.show_verification(step.result)
    say(styled("✓ ", "green") if step.held else styled("✗ NOT TRUE: ", "red"), step.claim)
    say()


COMMANDS: tuple[click.Command, ...] = (demo,)
