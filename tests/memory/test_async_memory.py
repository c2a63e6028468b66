"""`AsyncMemory` does all of its work off the event loop."""

import asyncio
import inspect
import threading

from memory_support import ANA, said
from onrecord import Vault
from onrecord.memory import AsyncMemory, Memory
from support import DEADLINE


def test_it_has_every_call_with_the_same_arguments():
    for name in (name for name in vars(Memory) if not name.startswith("_")):
        assert inspect.iscoroutinefunction(getattr(AsyncMemory, name))
        assert inspect.signature(getattr(AsyncMemory, name)) == inspect.signature(
            vars(Memory)[name]
        )
    assert inspect.signature(AsyncMemory) == inspect.signature(Memory)


def test_the_loop_runs_while_the_vault_opens_and_while_a_call_works(folder, monkeypatch):
    async def chat():
        loop, turns = asyncio.get_running_loop(), []

        def await_the_loop():
            ran = threading.Event()
            loop.call_soon_threadsafe(ran.set)
            turns.append(ran.wait(DEADLINE))

        def slow_open(location, real=Vault.open):
            await_the_loop()
            return real(location)

        async def llm(_):
            await_the_loop()
            return ["The user is a beekeeper."]

        monkeypatch.setattr(Vault, "open", slow_open)
        async with AsyncMemory(folder, llm=llm) as memory:
            return said(await memory.add("I keep bees.", **ANA)), turns

    assert asyncio.run(chat()) == (["I keep bees.", "The user is a beekeeper."], [True, True])


def test_a_new_users_first_calls_may_come_all_at_once(vault):
    async def chat():
        memory = AsyncMemory(vault)
        await asyncio.gather(
            *(memory.add(f"Hive {n} is blue.", run_id=n % 2, **ANA) for n in range(12))
        )
        return await memory.get_all(filters=ANA), await memory.get_all(filters={"run_id": 1})

    assert [len(reply["results"]) for reply in asyncio.run(chat())] == [12, 6]
