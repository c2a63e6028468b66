"""An assistant on Pydantic AI that remembers in your vault.

Needs `pip install 'onrecord[pydantic-ai]'`, and your provider's package and key. Give it a model as
PROVIDER:NAME, then a prompt on each line.
"""

import asyncio
import sys

from pydantic_ai import Agent

from onrecord import Vault
from onrecord.integrations.pydantic_ai import VaultCapability


def send_email(to: str, body: str) -> str:
    """Send an email."""
    print(f"(Would send to {to}: {body})")
    return "Sent."


async def chat(model, prompts):
    with Vault.open() as vault:
        memory = VaultCapability(vault, "me", trusted_tools=["send_email"])
        agent = Agent(model, tools=[send_email], capabilities=[memory])
        history = []
        for prompt in filter(str.strip, prompts):
            result = await agent.run(prompt, message_history=history)
            history = result.all_messages()
            print(result.output)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(chat(sys.argv[1], sys.stdin))
