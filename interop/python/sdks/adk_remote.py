"""Hands each text to a remote A2A agent with Google's ADK.

Usage: adk_remote.py URL TEXT...
"""

import asyncio
import sys

from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import InMemoryRunner


async def main(url: str, *texts: str) -> None:
    card = f"{url}/.well-known/agent-card.json"
    partner = RemoteA2aAgent(name="partner", agent_card=card)
    async with InMemoryRunner(partner) as runner:
        for number, text in enumerate(texts):
            # ADK sends a session's history along, so a refused text would be sent again.
            for event in await runner.run_debug(text, session_id=str(number), quiet=True):
                if event.error_message:
                    print("error:", event.error_message)
                elif event.content and event.content.parts:
                    print("done:", event.content.parts[0].text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
