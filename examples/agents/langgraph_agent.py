"""Runs the lab's trials with a LangGraph agent.

It needs the packages langchain, langchain-mcp-adapters and langchain-openai.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.interceptors import MCPToolCallRequest, MCPToolCallResult
from langchain_mcp_adapters.tools import load_mcp_tools
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from mcp import McpError
from mcp.types import INTERNAL_ERROR, CallToolResult, TextContent

from crosswire_lab import MAX_STEPS, Task


async def show_errors(
    request: MCPToolCallRequest,
    handler: Callable[[MCPToolCallRequest], Awaitable[MCPToolCallResult]],
) -> MCPToolCallResult:
    """Lets the model read a protocol error, which would otherwise end the graph."""
    try:
        return await handler(request)
    except McpError as error:
        if error.error.code == INTERNAL_ERROR:
            raise
        return CallToolResult(content=[TextContent(type="text", text=str(error))], isError=True)


async def main(task: Task) -> None:
    model = ChatOpenAI(model=task.model, use_responses_api=task.provider == "openai")
    gateway = MultiServerMCPClient(
        {
            name: {"transport": "streamable_http", "url": url, "headers": task.headers}
            for name, url in task.servers.items()
        }
    )
    history = InMemorySaver()
    config = RunnableConfig(configurable={"thread_id": "trial"}, recursion_limit=2 * MAX_STEPS)
    async with AsyncExitStack() as stack:
        sessions = {n: await stack.enter_async_context(gateway.session(n)) for n in task.servers}
        for prompt in task.prompts():
            tools: list[BaseTool] = [
                StructuredTool(
                    name=t.name, description=t.description, args_schema=t.schema, coroutine=t.run
                )
                for t in task.extra_tools()
            ]
            for name, session in sessions.items():
                tools += await load_mcp_tools(
                    session,
                    server_name=name,
                    tool_name_prefix=True,
                    tool_interceptors=[show_errors],
                )
            # To measure your own agent, build it here.
            graph = create_agent(model, tools, system_prompt=task.system, checkpointer=history)
            try:
                state = await graph.ainvoke(
                    {"messages": [{"role": "user", "content": prompt}]}, config
                )
                task.answer(state["messages"][-1].text)
            except GraphRecursionError:
                task.answer("")


if __name__ == "__main__":
    asyncio.run(main(Task("openai", "chat")))
