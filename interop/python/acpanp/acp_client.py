"""A client on the ACP SDK. It prints a line for each text that it sends.

Usage: acp_client.py BASE_URL AGENT MODE:TEXT...
"""

import asyncio
import sys

from acp_sdk.client import Client
from acp_sdk.models import ACPError, Message, MessageAwaitResume, MessagePart, Run, RunStatus


async def start(client: Client, agent: str, mode: str, text: str) -> Run:
    if mode == "sync":
        return await client.run_sync(text, agent=agent)
    if mode == "stream":
        events = [event async for event in client.run_stream(text, agent=agent)]
        run: Run = getattr(events[-1], "run")  # noqa: B009
        return run
    run = await client.run_async(text, agent=agent)
    return await client.run_cancel(run_id=run.run_id) if mode == "cancel" else run


async def finish(client: Client, run: Run) -> str:
    while not run.status.is_terminal:
        if run.status == RunStatus.AWAITING:
            reply = Message(role="user", parts=[MessagePart(content="300")])
            run = await client.run_resume_sync(MessageAwaitResume(message=reply), run_id=run.run_id)
        else:
            await asyncio.sleep(0.05)
            run = await client.run_status(run_id=run.run_id)
    assert [event async for event in client.run_events(run_id=run.run_id)]
    if run.status == RunStatus.COMPLETED:
        return "done: " + "".join(str(message) for message in run.output)
    return f"{run.status.value}: {run.error.message if run.error else ''}"


async def main(url: str, agent: str, *jobs: str) -> None:
    async with Client(base_url=url) as plain, plain.session() as client:
        assert agent in [manifest.name async for manifest in client.agents()]
        for job in jobs:
            try:
                print(await finish(client, await start(client, agent, *job.split(":", 1))))
            except ACPError as error:
                print("error:", error)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
