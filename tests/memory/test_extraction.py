"""A model's facts are derived notes, and a bad model loses no message."""

import threading
from pathlib import Path

import pytest

from fake_credentials import fake
from memory_support import ANA, added, chat_server, listed, said, tool, trusts
from onrecord.memory import ChatEndpoint, Memory
from onrecord.promote import torch_import
from support import DEADLINE, files_holding

MESSAGE, FACT = "I swapped my car for a bicycle.", "The user commutes by bike."


def test_an_endpoints_facts_rank_beside_their_source_and_go_with_it(vault, folder):
    secret = fake("github")
    with chat_server(lambda _: f"Here they are:\n- {FACT}") as (url, requests):
        memory = Memory(vault, llm=ChatEndpoint(url, "small", api_key="key"))
        source = added(
            memory, f"My token is {secret} and I swapped my car for a bicycle.", metadata={"a": 1}
        )
        memory.add("I keep bees.", infer=False, **ANA)
    [request] = requests
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "small")
    assert request["key"] == "Bearer key"
    assert "bicycle" in str(request)
    assert secret not in str(request)
    found = memory.search("commutes by bicycle", filters=ANA | {"a": 1})
    assert sorted(trusts(found).values()) == ["reported", "told"]
    assert FACT not in said(memory.search("commutes", filters=ANA, purpose="act"))
    memory.delete(source)
    assert (listed(memory), files_holding(folder, "commutes")) == (["I keep bees."], [])


def test_a_fact_has_no_more_trust_than_its_source(vault):
    reply = Memory(vault, llm=lambda _: [FACT]).add([tool("A bicycle was sold.")], **ANA)
    assert trusts(reply)[FACT] == "researched"


def test_facts_go_when_their_sources_text_is_replaced(vault):
    memory = Memory(vault, llm=lambda _: [FACT])
    source = added(memory, MESSAGE)
    memory.update(source, metadata={"a": 1})
    assert FACT in listed(memory)
    memory.update(source, "I kept my car.")
    assert listed(memory) == ["I kept my car."]


@pytest.mark.parametrize(
    "reply",
    [
        FACT,
        f"<think>- Perhaps.</think>\n1. {FACT}\n2. {MESSAGE}",
        f'```json\n{{"facts": ["{FACT}", 7, ""]}}\n```',
        f'{{"memory": [{{"text": "{FACT}"}}]}}',
    ],
)
def test_a_reply_may_take_any_usual_form(vault, reply):
    assert said(Memory(vault, llm=lambda _: reply).add(MESSAGE, **ANA)) == [MESSAGE, FACT]


@pytest.mark.parametrize("answer", [500, '{"facts": ["cut sho', "hang", "raise"])
def test_a_failing_or_slow_model_loses_no_message(vault, answer):
    released = threading.Event()

    def function(_):
        if answer == "raise":
            raise KeyError("private")
        return released.wait(DEADLINE) and [FACT]

    with chat_server(lambda _: answer) as (url, _):
        llm = function if answer in ("hang", "raise") else ChatEndpoint(url, "small")
        memory = Memory(vault, llm=llm, llm_timeout=0.05 if answer == "hang" else DEADLINE)
        reply = memory.add(MESSAGE, **ANA)
    released.set()
    assert said(reply) == listed(memory) == [MESSAGE]
    assert "private" not in reply["extraction_error"]


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_small_real_model(vault, missing):
    name = f"models--{torch_import.DEFAULT_MODEL.replace('/', '--')}"
    weights = (Path(__file__).parents[2] / ".models" / "hub" / name).glob(
        "snapshots/*/*.safetensors"
    )
    if not torch_import.installed() or not (file := next(weights, None)):
        missing("the promote extra, and the language model in .models (see .ci/run)")
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(file.parent)
    model = AutoModelForCausalLM.from_pretrained(file.parent, dtype=torch.float32)

    def answer(messages):
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(**prompt, max_new_tokens=40, do_sample=False)
        return tokenizer.decode(output[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)

    with chat_server(answer) as (url, _):
        memory = Memory(vault, llm=ChatEndpoint(url, "small"), llm_timeout=300)
        source, *facts = memory.add("I have a dog named Biscuit and I live in Lisbon.", **ANA)[
            "results"
        ]
    assert any("Lisbon" in fact["memory"] for fact in facts)
    assert {fact["trust"] for fact in facts} == {"reported"}
    memory.delete(source["id"])
    assert listed(memory) == []
