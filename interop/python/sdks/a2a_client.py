"""Sends each text to an agent with the A2A SDK.

Usage: a2a_client.py URL BINDING stream|whole TEXT...
"""

import asyncio
import sys

from a2a.client import ClientConfig, create_client
from a2a.helpers import get_stream_response_text, new_text_message
from a2a.types import Role, SendMessageRequest
from a2a.utils.errors import A2AError


async def send(url: str, config: ClientConfig, text: str) -> None:
    request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
    async with await create_client(url, config) as client:
        try:
            events = [event async for event in client.send_message(request)]
            print("done:", "".join(map(get_stream_response_text, events)))
        except A2AError as error:
            print("error:", error)


async def main(url: str, binding: str, manner: str, *texts: str) -> None:
    config = ClientConfig(supported_protocol_bindings=[binding], streaming=manner == "stream")
    for text in texts:
        await send(url, config, text)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
