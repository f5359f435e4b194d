"""An agent on the ANP SDK that serves only requests signed as one DID.

Usage: anp_agent.py PUBLIC_URL ANSWER DID_DOCUMENT
"""

import json
import socket
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from anp.authentication.http_signatures import verify_http_message_signature  # type: ignore[import-untyped]
from anp.openanp import AgentConfig, anp_agent, interface  # type: ignore[import-untyped]
from fastapi import FastAPI, Request, Response


def main(_url: str, answer: str, document: str) -> None:
    @anp_agent(AgentConfig(name="Printer", did="did:wba:printer.example"))
    class Printer:
        @interface  # type: ignore[untyped-decorator]
        async def send(self, message: str) -> str:
            """Prints things."""
            if message == "fail":
                raise RuntimeError("out of paper")
            return answer

    app = FastAPI()
    app.include_router(Printer().router())  # type: ignore[attr-defined]
    signer = json.loads(Path(document).read_text())

    # The SDK's own middleware would fetch the document from the DID's host.
    @app.middleware("http")
    async def verify(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        signed, _, _ = verify_http_message_signature(
            signer, request.method, str(request.url), dict(request.headers), await request.body()
        )
        return await serve(request) if signed else Response(status_code=401)

    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
