"""Runs one task with Google's ADK. The environment names the model's server.

Usage: adk_agent.py URL TASK
"""

import asyncio
import sys

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools.mcp_tool import McpToolset, StreamableHTTPConnectionParams


async def main(url: str, task: str) -> None:
    gateway = McpToolset(connection_params=StreamableHTTPConnectionParams(url=url))
    agent = LlmAgent(name="support", model="gemini-scripted", tools=[gateway])
    async with InMemoryRunner(agent) as runner:
        await runner.run_debug(task)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
