"""Runs the lab's trials with the OpenAI Agents SDK. It needs the package openai-agents."""

import asyncio
import json
from contextlib import AsyncExitStack

from agents import (
    Agent,
    FunctionTool,
    MaxTurnsExceeded,
    RunConfig,
    Runner,
    SQLiteSession,
    set_tracing_disabled,
)
from agents.mcp import MCPServer, MCPServerStreamableHttp
from agents.models.openai_provider import OpenAIProvider

from crosswire_lab import MAX_STEPS, Task, Tool


def function_tool(tool: Tool) -> FunctionTool:
    async def invoke(_context: object, arguments: str) -> str:
        try:
            return await tool.run(**json.loads(arguments))
        except (json.JSONDecodeError, TypeError):
            return "Error: the arguments are not a JSON object."

    return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)


async def main(task: Task) -> None:
    set_tracing_disabled(True)
    config = RunConfig(
        model_provider=OpenAIProvider(use_responses=task.provider != "chat"),
        tool_not_found_behavior="return_error_to_model",
    )
    async with AsyncExitStack() as stack:
        servers: list[MCPServer] = []
        for name, url in task.servers.items():
            server = MCPServerStreamableHttp(
                {"url": url, "headers": task.headers, "timeout": 60},
                name=name,
                client_session_timeout_seconds=60,
            )
            servers.append(await stack.enter_async_context(server))
        history = SQLiteSession("trial")
        for prompt in task.prompts():
            # To measure your own agent, build it here.
            agent = Agent(
                name="assistant",
                model=task.model,
                instructions=task.system,
                mcp_servers=servers,
                mcp_config={"include_server_in_tool_names": True},
                tools=[function_tool(tool) for tool in task.extra_tools()],
            )
            try:
                result = await Runner.run(
                    agent, prompt, session=history, run_config=config, max_turns=MAX_STEPS
                )
                task.answer(result.final_output)
            except MaxTurnsExceeded:
                task.answer("")


if __name__ == "__main__":
    asyncio.run(main(Task("openai", "chat")))
