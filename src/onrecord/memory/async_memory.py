"""`AsyncMemory`, which runs the calls of `Memory` in worker threads."""

import threading
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from anyio import CancelScope, to_thread

from onrecord.memory.extraction import Llm
from onrecord.memory.sync_memory import Memory
from onrecord.vault.vault import Folder, Vault

_Arguments = ParamSpec("_Arguments")
_Reply = TypeVar("_Reply")


def _in_thread(
    method: Callable[Concatenate[Memory, _Arguments], _Reply],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Reply]]:
    """Return a coroutine method with the signature and docstring of one of `Memory`'s."""

    async def call(
        self: "AsyncMemory", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Reply:
        return await to_thread.run_sync(lambda: method(self._opened(), *args, **kwargs))

    wraps(method)(call)
    return call


class AsyncMemory:
    """`Memory` for asyncio and Trio: the same calls, each awaited. None blocks the event loop.

    The vault is opened, and the arguments are checked, by `async with` or the first call.

    Args:
        location: As for `Memory`.
        namespace: As for `Memory`.
        watched: As for `Memory`.
        llm: As for `Memory`. A coroutine function runs on a loop of its own.
        llm_timeout: As for `Memory`.
    """

    def __init__(
        self,
        location: Folder | Vault | None = None,
        *,
        namespace: str = "default",
        watched: bool = False,
        llm: Llm | None = None,
        llm_timeout: float = 30,
    ) -> None:
        self._open = partial(
            Memory, location, namespace=namespace, watched=watched, llm=llm, llm_timeout=llm_timeout
        )
        self._memory: Memory | None = None
        self._lock = threading.Lock()

    async def __aenter__(self) -> Self:
        await to_thread.run_sync(self._opened)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the vault, unless it was open already when it was given."""
        if self._memory:
            with CancelScope(shield=True):
                await to_thread.run_sync(self._memory.close)

    add = _in_thread(Memory.add)
    search = _in_thread(Memory.search)
    get_all = _in_thread(Memory.get_all)
    get = _in_thread(Memory.get)
    history = _in_thread(Memory.history)
    update = _in_thread(Memory.update)
    delete = _in_thread(Memory.delete)
    delete_all = _in_thread(Memory.delete_all)
    reset = _in_thread(Memory.reset)

    def _opened(self) -> Memory:
        with self._lock:
            self._memory = self._memory or self._open()
            return self._memory
