"""Talks to the server with the SDK's own client."""

import os
import sys

import anyio

from mcp import Client, StdioServerParameters
from support import DEADLINE


def server_process(folder, agent):
    arguments = ["-m", "onrecord", "--vault", str(folder), "mcp", "--agent", agent]
    return StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))


def converse(server, conversation, **options):
    async def run():
        with anyio.fail_after(DEADLINE):
            async with Client(server, **options) as client:
                return await conversation(client)

    return anyio.run(run)


def call(server, tool, **arguments):
    return converse(server, lambda client: client.call_tool(tool, arguments))
