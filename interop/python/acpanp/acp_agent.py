"""An agent on the ACP SDK that asks one question if told to, and gives one answer.

Usage: acp_agent.py PUBLIC_URL ANSWER
"""

import asyncio
import socket
import sys
from collections.abc import AsyncGenerator

import uvicorn
from acp_sdk.models import Message, MessageAwaitRequest, MessagePart
from acp_sdk.server import RunYield, RunYieldResume, agent, create_app


def main(_url: str, answer: str) -> None:
    @agent(name="printer", description="Prints things")
    async def printer(input: list[Message]) -> AsyncGenerator[RunYield, RunYieldResume]:
        if str(input[0]) == "fail":
            raise RuntimeError("out of paper")
        if str(input[0]) == "hang":
            await asyncio.Event().wait()
        if str(input[0]) == "ask":
            question = Message(role="agent", parts=[MessagePart(content="How many?")])
            yield MessageAwaitRequest(message=question)
        yield MessagePart(content=answer)

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(create_app(printer), log_level="warning")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
