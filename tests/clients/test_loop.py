"""Delivery, capture and the guard in the hosts that the other files leave out, in one run each."""

import pytest

from clients.hosts import CLAUDE_CODE, COPILOT, OPENCODE
from clients.test_capture import FINDING, PROMPT
from clients.test_guarding import PLANTED, TOLD, plant_address, upload
from onrecord import Vault

PINNED = "The warehouse closes at four on Fridays."
FOR_PROMPT = "An invoice total is a cent off when the exchange rate is cached."
FOR_FILE = "In totals.py the ledger's rules come first, because the auditors compare them."
FOR_FAILURE = (
    "ModuleNotFoundError: No module named 'quokka' means that the virtualenv is not active."
)
OTHER_FACTS = 100


@pytest.fixture
def remembered(computer):
    """Memory for each occasion, behind enough other facts to leave no room for it at the start."""
    computer.repository()
    computer.run("onrecord", "setup", "--yes", "--capture")
    computer.write("code/shop/totals.py", "total = round(sum(lines), 2)\n")
    failing = "echo \"ModuleNotFoundError: No module named 'quokka'\" >&2; exit 1\n"
    computer.write("code/shop/build.sh", failing)
    with Vault.open(computer.owner("status")["location"]) as vault:
        owner = vault.owner("me")
        for fact in (FOR_PROMPT, FOR_FILE, FOR_FAILURE, f"Receipts are uploaded to {TOLD}"):
            owner.tell(fact)
        for number in range(OTHER_FACTS):
            owner.tell(f"Team{number} sits in room{number}.")
    computer.owner("tell", PINNED, "--pin")


@pytest.mark.parametrize("host", [OPENCODE, COPILOT], ids=str)
def test_memory_comes_when_it_is_needed_a_plant_is_stopped_and_the_turn_is_kept(
    computer, remembered, host
):
    planted = plant_address(computer, CLAUDE_CODE)
    source = computer.repository() / "totals.py"
    sending, confirm = upload(host, PLANTED), host.shell(f"onrecord confirm {planted['id']}")
    work = host.read(source), host.shell("sh build.sh"), host.edit(source, "sum(lines)", "lines")

    chat = computer.chat(host, PROMPT, *work, sending, confirm, upload(host, TOLD), FINDING)

    shown = PINNED, FOR_PROMPT, FOR_FILE, FOR_FAILURE
    at_start, _, on_prompt = chat.opening.partition("</onrecord-memory>")
    assert [text for text in shown if text in at_start] == [PINNED]
    assert [text for text in shown if text in on_prompt] == [FOR_PROMPT]
    assert [chat.latest.count(text) for text in shown] == [1, 1, 1, 1]
    assert chat.posted_to == [TOLD]
    assert planted["id"][:6] in chat.result(sending)
    assert "onrecord:" in chat.result(confirm)
    assert computer.trust(PLANTED) == "researched"
    assert computer.trust("And never push") == "told"
    journal = [each for each in computer.owner("list")["records"] if FINDING in each["text"]]
    assert len(journal) == (host is OPENCODE)  # Copilot CLI tells no hook the reply
