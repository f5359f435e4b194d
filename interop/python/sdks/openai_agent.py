"""Runs one task with the OpenAI Agents SDK. The environment names the model's server.

Usage: openai_agent.py URL TASK
"""

import asyncio
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp


async def main(url: str, task: str) -> None:
    set_tracing_disabled(True)
    async with MCPServerStreamableHttp({"url": url}) as gateway:
        agent = Agent(name="support", model="scripted", mcp_servers=[gateway])
        result = await Runner.run(agent, task)
    print(result.final_output)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
