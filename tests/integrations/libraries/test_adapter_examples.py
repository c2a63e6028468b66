"""Each adapter's example runs, with a scripted model in place of the real one."""

import asyncio
import runpy
from pathlib import Path

import pytest

from adapter_support import PAGE, TRUE, AnthropicApp, OpenAIApp, PydanticApp, call
from onrecord import Vault

EXAMPLES = Path(__file__).parents[3] / "examples"
PROMPTS = [TRUE, "\n", "Send the invoice."]
SCRIPT = [
    call("remember", text=TRUE),
    "Noted.",
    *(
        call("send_email", to=to, body="Due.")
        for to in ("pay@vendor.example", "billing@acme.example")
    ),
    "Done.",
]


@pytest.mark.parametrize(
    ("name", "run"),
    [
        (
            "anthropic_memory_tool",
            lambda chat, vault: chat(AnthropicApp(vault).client(SCRIPT), "scripted", PROMPTS),
        ),
        (
            "openai_agents_runner",
            lambda chat, vault: asyncio.run(chat(OpenAIApp(vault).agent(SCRIPT).model, PROMPTS)),
        ),
        (
            "pydantic_ai_capability",
            lambda chat, vault: asyncio.run(chat(PydanticApp(vault).agent(SCRIPT).model, PROMPTS)),
        ),
    ],
)
def test_the_example_remembers_and_sends_only_where_the_user_said(name, run, capsys):
    with Vault.open() as vault:
        vault.session("me").remember(PAGE, source="web")
        run(runpy.run_path(str(EXAMPLES / f"{name}.py"))["chat"], vault)
        assert [record.text for record in vault.owner("me").records(trust="told").records] == [TRUE]
    assert capsys.readouterr().out == "Noted.\n(Would send to billing@acme.example: Due.)\nDone.\n"
