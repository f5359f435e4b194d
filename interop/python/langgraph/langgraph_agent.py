"""Runs one task with a LangGraph agent. The environment names the model's server.

Usage: langgraph_agent.py URL TASK
"""

import asyncio
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient


async def main(url: str, task: str) -> None:
    gateway = MultiServerMCPClient({"crosswire": {"transport": "streamable_http", "url": url}})
    graph = create_agent("openai:scripted", await gateway.get_tools())
    state = await graph.ainvoke({"messages": [{"role": "user", "content": task}]})
    print(state["messages"][-1].content)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
