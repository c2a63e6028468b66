"""Loads two `onrecord serve` processes on one store, and checks what they did.

    python benchmarks/team.py [--seconds 60] [--clients 50] [--principals 200] [--only NAME]

It runs on SQLite, on PostgreSQL, and on PostgreSQL with a crash and restart in the middle. Each
client is the MCP SDK's own. With no pause, it stores a note for a random principal through one
server and recalls it through the other. It exits 1 if any check fails.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import anyio
import httpx2
import psutil
from mcp.client.streamable_http import streamable_http_client

from mcp import Client, MCPError
from onrecord import Vault
from onrecord.model.tokens import TokenKind
from onrecord.team.token_service import Tokens

RETRY_SECONDS = 0.25
DEADLINE = 120
RUNS = SQLITE, POSTGRES, RESTARTED = "SQLite", "PostgreSQL", "PostgreSQL, restarted"


class Load:
    """The clients, and all that they were told."""

    def __init__(self, urls, tokens):
        self.urls, self.tokens = urls, tokens
        self.stored = {}  # the principal and text of each acknowledged id
        self.seconds = {"remember": [], "recall": []}
        self.retried = 0
        self.faults = Counter()
        self.stopping = False

    async def client(self, seed):
        rng = random.Random(seed)
        async with AsyncExitStack() as stack:
            servers = [await self._connect(stack, url) for url in self.urls]
            while not self.stopping:
                await self._round(rng, *rng.sample(servers, 2))

    async def until(self, condition):
        with anyio.fail_after(DEADLINE):
            while not condition():
                await anyio.sleep(0.02)

    async def stores(self, notes):
        enough = len(self.stored) + notes
        await self.until(lambda: len(self.stored) >= enough or self.faults)

    async def health(self):
        return {response.status_code for response in await self._get("/healthz")}

    async def server_cpu(self):
        """Seconds, where the system tells. The database's own are not among them."""
        metrics = "".join(response.text for response in await self._get("/metrics"))
        return sum(map(float, re.findall(r"(?m)^process_cpu_seconds_total (.+)", metrics)))

    async def _get(self, path):
        async with httpx2.AsyncClient(verify=False, timeout=DEADLINE) as http:
            return [await http.get(url + path) for url in self.urls]

    async def _connect(self, stack, url):
        headers = {"Authorization": f"Bearer {next(iter(self.tokens.values()))}"}
        http = httpx2.AsyncClient(headers=headers, verify=False, timeout=DEADLINE)
        transport = streamable_http_client(
            f"{url}/mcp", http_client=await stack.enter_async_context(http)
        )
        return http, await stack.enter_async_context(Client(transport))

    async def _round(self, rng, writer, reader):
        principal = rng.choice(list(self.tokens))
        parcel = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(7))
        text = f"The locker of {principal} holds the parcel {parcel}."
        if not (outcome := await self._call(writer, principal, "remember", text=text)):
            return
        self.stored[outcome["id"]] = (principal, text)
        if recall := await self._call(reader, principal, "recall", query=f"locker {parcel}"):
            found = [hit["text"] for hit in recall["hits"]]
            self.faults.update(["write not recalled"] * (text not in found))
            self.faults.update("crossed record" for hit in found if f" {principal} " not in hit)

    async def _call(self, server, principal, tool, **arguments):
        """Tries again for as long as the server says that it may."""
        http, client = server
        http.headers["Authorization"] = f"Bearer {self.tokens[principal]}"
        while not self.stopping:
            started = time.perf_counter()
            try:
                result = await client.call_tool(tool, arguments)
                answer, failed = result.structured_content, result.is_error
            except MCPError as error:
                answer, failed = error.data or {"error": error.message}, True
            if not failed:
                self.seconds[tool].append(time.perf_counter() - started)
                return answer
            if not answer.get("retryable"):
                self.faults[f"error: {answer.get('error') or answer.get('code')}"] += 1
                return None
            self.retried += 1
            await anyio.sleep(RETRY_SECONDS)
        return None


@contextmanager
def serving(location):
    """The URL of a process with a home of its own, as on another machine. So it has no model."""
    command = [sys.executable, "-m", "onrecord", "serve", "--port", "0"]
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "ONRECORD_VAULT": str(location)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process.stdout.readline().split()[-1]
            finally:
                process.terminate()


def run(location, urls, clients, principals, script):
    """Keeps the clients busy until `script` returns, and then audits the store."""
    with Vault.open(location) as vault:
        names = (f"person{number}" for number in range(principals))
        tokens = {name: Tokens(vault).create(name, TokenKind.AGENT, "load", 1)[0] for name in names}

    async def drive():
        async with anyio.create_task_group() as tasks:
            for seed in range(clients):
                tasks.start_soon(load.client, seed)
            await load.stores(clients)
            await script(load)
            load.stopping = True

    load = Load(urls, tokens)
    anyio.run(drive)
    load.faults.update(audit(location, load))
    return load


def audit(location, load):
    with Vault.open(location) as vault:
        kept = {
            record.id: (principal, record.text)
            for principal in load.tokens
            for record in vault.owner(principal).records(limit=10_000).records
        }
        yield from ("lost write" for id, note in load.stored.items() if kept.get(id) != note)
        yield from ("crossed record" for name, text in kept.values() if f" {name} " not in text)
        yield from (f"verify: {problem.code}" for problem in vault.verify().problems)


async def outage(postgres, load, seconds=0):
    """Crashes the database, and starts it again once the clients and `/healthz` have noticed."""
    await anyio.to_thread.run_sync(partial(postgres.stop, crash=True))
    try:
        await load.until(lambda: load.retried or load.faults)
        await anyio.sleep(seconds)
        load.faults.update(["healthy without a database"] * (await load.health() != {503}))
    finally:
        postgres.start()
    started = time.perf_counter()
    with anyio.fail_after(DEADLINE):
        while await load.health() != {200}:
            await anyio.sleep(0.05)
    return time.perf_counter() - started


def postgres_cpu():
    """Seconds, of the database's processes that this one started."""
    seconds = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.name() == "postgres":
                seconds += sum(process.cpu_times()[:4])  # with its children that have ended
    return seconds


def measure(name, location, options, postgres=None):
    """Whether every check held. With `postgres`, that is restarted halfway."""

    async def script(load):
        cpu, database_cpu = await load.server_cpu(), postgres_cpu()
        load.seconds = {tool: [] for tool in load.seconds}
        started, own_cpu = time.perf_counter(), time.process_time()
        await anyio.sleep(options.seconds / 2)
        if postgres:
            print(f"{name}: healthy {await outage(postgres, load, 3):.1f} s after the database")
            await load.stores(options.clients)
        await anyio.sleep(options.seconds / 2)
        calls = sum(map(len, load.seconds.values()))
        print(f"{name}: {calls / (time.perf_counter() - started):.0f} calls/s")
        spent = {
            "the servers": await load.server_cpu() - cpu,
            "the clients": time.process_time() - own_cpu,
        }
        if not (postgres or isinstance(location, Path)):
            spent["PostgreSQL"] = postgres_cpu() - database_cpu
        shares = (f"{seconds / calls * 1e3:.1f} ms in {part}" for part, seconds in spent.items())
        print(f"  CPU a call: {', '.join(shares)}")

    with serving(location) as first, serving(location) as second:
        load = run(location, (first, second), options.clients, options.principals, script)
    for tool, times in load.seconds.items():
        cuts = statistics.quantiles(times, n=20)
        print(f"  {tool}: p50 {cuts[9] * 1e3:.0f} ms, p95 {cuts[18] * 1e3:.0f} ms")
    writers = {principal for principal, _ in load.stored.values()}
    print(f"  {len(load.stored):,} acknowledged writes of {len(writers)} principals")
    print(f"  {load.retried:,} retryable errors")
    print(f"  faults: {dict(load.faults) or 'none'}", flush=True)
    return not load.faults and bool(load.retried) == bool(postgres)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for option, default in (("--seconds", 60), ("--clients", 50), ("--principals", 200)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--only", choices=RUNS)
    options = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from postgres_server import Server, find_programs

    if not find_programs():
        sys.exit("This needs PostgreSQL with pgvector, in .postgres or on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, Server(durable=True) as postgres:
        # This process keeps checkpoints too, and copies of one template would share theirs.
        os.environ.update(HOME=scratch, XDG_DATA_HOME=scratch)
        held = []
        for name in [options.only] if options.only else RUNS:
            location = Path(scratch, "vault") if name == SQLITE else postgres.bare_database()
            held.append(measure(name, location, options, postgres if name == RESTARTED else None))
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
