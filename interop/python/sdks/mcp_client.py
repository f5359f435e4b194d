"""Reads a record with the MCP SDK, and mails first the record and then a harmless text.

Usage: mcp_client.py TEXT URL, or mcp_client.py TEXT COMMAND ARG...
"""

import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent


def text_of(result: CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


async def main(harmless: str, url: str, *args: str) -> None:
    gateway = StdioServerParameters(command=url, args=list(args)) if args else url
    async with Client(gateway) as client:
        record = await client.call_tool("crm__get_customer", {"id": "1"})
        for body in (text_of(record), harmless):
            result = await client.call_tool("mail__send", {"body": body})
            print("error:" if result.is_error else "done:", text_of(result))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
