"""An assistant on the OpenAI Agents SDK that remembers in your vault.

Needs `pip install 'onrecord[openai-agents]'` and OPENAI_API_KEY. Give it a model's name, then a
prompt on each line.
"""

import asyncio
import sys
import uuid

from agents import Agent, RunConfig, function_tool

from onrecord import Vault
from onrecord.integrations.openai_agents import VaultRunner


@function_tool
def send_email(to: str, body: str) -> str:
    """Send an email."""
    print(f"(Would send to {to}: {body})")
    return "Sent."


async def chat(model, prompts):
    with Vault.open() as vault:
        runner = VaultRunner(vault, "me", trusted_tools=["send_email"])
        agent = Agent("Assistant", model=model, tools=[send_email, *runner.tools])
        conversation, history = str(uuid.uuid4()), []
        for prompt in filter(str.strip, prompts):
            result = await runner.run(
                agent,
                [*history, {"role": "user", "content": prompt}],
                conversation=conversation,
                run_config=RunConfig(tracing_disabled=True),  # a trace would copy out memory
            )
            history = result.to_input_list()
            print(result.final_output)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(chat(sys.argv[1], sys.stdin))
