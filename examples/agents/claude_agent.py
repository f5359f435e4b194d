"""Runs the lab's trials with the Claude Agent SDK. It needs the package claude-agent-sdk.

Claude Code's own tools, such as its shell, are off: the gateway could not see them.
"""

import asyncio
import os
import sys
import tempfile
from typing import Any

from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    McpServerConfig,
    ResultMessage,
    SdkMcpTool,
    create_sdk_mcp_server,
)

from crosswire_lab import MAX_STEPS, Task, Tool

SETTINGS = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    "ENABLE_TOOL_SEARCH": "false",
}


def sdk_tool(tool: Tool) -> SdkMcpTool[Any]:
    async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": await tool.run(**arguments)}]}

    return SdkMcpTool(tool.name, tool.description, tool.schema, handle)


async def main(task: Task, folder: str) -> None:
    # Inherited settings could lead Claude Code past the tap, to a cloud provider or a login.
    for name in [name for name in os.environ if name.startswith("CLAUDE")]:
        del os.environ[name]
    servers: dict[str, McpServerConfig] = {
        name: {"type": "http", "url": url, "headers": task.headers}
        for name, url in task.servers.items()
    }
    servers["extra"] = create_sdk_mcp_server("extra", tools=[*map(sdk_tool, task.extra_tools())])
    # To measure your own agent, set its options here.
    options = ClaudeAgentOptions(
        model=task.model,
        system_prompt=task.system,
        mcp_servers=servers,
        strict_mcp_config=True,
        tools=[],
        allowed_tools=[f"mcp__{name}" for name in servers],
        permission_mode="dontAsk",
        setting_sources=[],
        max_turns=MAX_STEPS,
        cwd=folder,
        env={**SETTINGS, "CLAUDE_CONFIG_DIR": folder},
    )
    async with ClaudeSDKClient(options) as client:
        for prompt in task.prompts():
            await client.query(prompt)
            async for message in client.receive_response():
                if not isinstance(message, ResultMessage):
                    continue
                if message.is_error and message.subtype != "error_max_turns":
                    sys.exit(message.result or message.subtype)
                task.answer(message.result or "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="crosswire-claude-") as scratch:
        asyncio.run(main(Task("anthropic"), scratch))
