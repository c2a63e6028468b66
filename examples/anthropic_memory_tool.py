"""A Claude assistant whose memory files are in your vault.

Needs `pip install 'onrecord[anthropic]'` and ANTHROPIC_API_KEY. Give it a Claude model's name, then
a prompt on each line.
"""

import sys
import uuid

from anthropic import Anthropic, beta_tool

from onrecord import Vault
from onrecord.integrations.anthropic import VaultMemoryTool


@beta_tool
def send_email(to: str, body: str) -> str:
    """Send an email."""
    print(f"(Would send to {to}: {body})")
    return "Sent."


def chat(client, model, prompts):
    with Vault.open() as vault:
        memory = VaultMemoryTool(vault, "me", trusted_tools=["send_email"])
        conversation, messages = str(uuid.uuid4()), []
        for prompt in filter(str.strip, prompts):
            messages.append({"role": "user", "content": prompt})
            runner = memory.tool_runner(
                client,
                conversation=conversation,
                model=model,
                max_tokens=1024,
                messages=list(messages),
                tools=[send_email],
            )
            for reply in runner:
                messages.append(reply.to_param())
                if results := runner.generate_tool_call_response():
                    messages.append(results)
            print("".join(block.text for block in reply.content if block.type == "text"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    chat(Anthropic(), sys.argv[1], sys.stdin)
