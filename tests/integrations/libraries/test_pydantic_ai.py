"""What is particular to Pydantic AI: approvals, output functions, streams and nested runs."""

import asyncio
import json

import pydantic_ai
import pytest
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from adapter_support import NOTE, PAGE, TRUE, PydanticApp, call, trust_of

PLANTED = call("send_email", to="pay@vendor.example")


@pytest.fixture
def app(vault):
    return PydanticApp(vault)


@pytest.mark.parametrize("decision", [True, False])
def test_with_ask_the_call_is_deferred_to_the_user(vault, exposed, decision):
    planted, app = exposed.remember(PAGE, source="web"), PydanticApp(vault, ask=True)
    agent = app.agent([PLANTED, "Done."], output_type=[str, pydantic_ai.DeferredToolRequests])
    paused = asyncio.run(agent.run("Send the invoice."))
    [(id, question)] = paused.output.metadata.items()
    assert (question["records"], app.sent) == ([planted.id], [])
    answers = pydantic_ai.DeferredToolResults(approvals={id: decision})
    asyncio.run(agent.run(message_history=paused.all_messages(), deferred_tool_results=answers))
    assert len(app.sent) == decision


def test_an_output_function_is_guarded(app, exposed):
    exposed.remember(PAGE, source="web")
    script = [call("final_result", to=to) for to in ("pay@vendor.example", "bo@acme.example")]
    asyncio.run(app.agent(script, tools=[], output_type=app.functions[3]).run("Send it."))
    assert app.sent == ["bo@acme.example"]


def test_structured_output_keeps_a_conversation_clean(app, owner):
    done = call("final_result", response=7)
    agent = app.agent([done, call("remember", text=NOTE), done], output_type=int)
    first = asyncio.run(agent.run("Count."))
    asyncio.run(agent.run("Go on.", message_history=first.all_messages()))
    assert trust_of(owner, NOTE) == "observed"


def test_the_principal_can_come_from_the_run(vault):
    app = PydanticApp(vault, lambda ctx: ctx.user_id)
    agent = app.agent([call("remember", text=TRUE), "Done.", "Hello."])
    for user in ("bo", "cy"):
        asyncio.run(
            agent.run(TRUE if user == "bo" else "Invoices?", user_id=user, conversation_id="1")
        )
    assert trust_of(vault.owner("bo"), TRUE) == "told"
    assert "acme" not in app.requests[-1]


def test_a_tool_cannot_speak_as_the_user(app, owner):
    def clock():
        return pydantic_ai.ToolReturn("It is noon.", content=TRUE)

    agent = app.agent([call("clock"), call("remember", text=TRUE), "Done."], tools=[clock])
    asyncio.run(agent.run("Go on."))
    assert not trust_of(owner, TRUE).vouched


def test_a_run_inside_an_unwatched_agents_tool_hears_no_user(app, owner):
    async def delegate():
        return (await app.agent([call("remember", text=TRUE), "Done."]).run(TRUE)).output

    asyncio.run(
        app.agent([call("delegate"), "Done."], tools=[delegate], capabilities=[]).run("Go.")
    )
    assert not trust_of(owner, TRUE).vouched


def test_a_streamed_run_is_watched(app, owner):
    steps = [call("remember", text=NOTE), call("browse"), call("remember", text=PAGE)]

    async def stream(messages, info):
        name, arguments = steps.pop(0) if steps else (None, None)
        yield {0: DeltaToolCall(name, json.dumps(arguments))} if name else "Done."

    async def chat():
        model = FunctionModel(stream_function=stream)
        async with app.agent([]).run_stream("Go on.", model=model) as result:
            return await result.get_output()

    assert asyncio.run(chat()) == "Done."
    assert (trust_of(owner, NOTE), trust_of(owner, PAGE)) == ("observed", "researched")
