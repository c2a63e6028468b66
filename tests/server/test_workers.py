import asyncio
import threading

import pytest

from onrecord.server.workers import MOST_THREADS, Workers, turns_for
from support import DEADLINE


def test_a_more_distant_database_gets_more_turns():
    assert turns_for(0) == turns_for(0.0002) < turns_for(0.001) < turns_for(1) == MOST_THREADS


def test_calls_take_turns_even_if_one_fails():
    async def main():
        workers, order, go_on = Workers(turns=1, seconds=DEADLINE), [], threading.Event()

        def fail():
            go_on.wait(DEADLINE)
            order.append("first")
            raise LookupError

        first = asyncio.create_task(workers.run(fail))
        second = asyncio.create_task(workers.run(order.append, "second"))
        assert not (await asyncio.wait([second], timeout=0.05))[0]
        go_on.set()
        with pytest.raises(LookupError):
            await first
        await second
        return order

    assert asyncio.run(main()) == ["first", "second"]


def test_a_call_that_waits_gives_up_its_turn():
    async def main():
        workers, arrived = Workers(turns=1, seconds=0.01), threading.Event()
        return await asyncio.gather(workers.run(arrived.wait, DEADLINE), workers.run(arrived.set))

    assert asyncio.run(main()) == [True, None]
