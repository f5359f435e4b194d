"""A client on the ANP SDK. It prints a line for each text that it sends.

Usage: anp_client.py FOLDER                    writes did.json and key.pem, and prints the DID
       anp_client.py FOLDER DESCRIPTION_URL TEXT...
"""

import asyncio
import json
import sys
from pathlib import Path

from anp.authentication import DIDWbaAuthHeader, create_did_wba_document  # type: ignore[import-untyped]
from anp.openanp import RemoteAgent  # type: ignore[import-untyped]
from anp.openanp.client.agent import RpcError  # type: ignore[import-untyped]


def create(folder: Path) -> None:
    document, keys = create_did_wba_document("buyer.example", path_segments=["bots"])
    (folder / "did.json").write_text(json.dumps(document))
    (folder / "key.pem").write_bytes(keys["key-1"][0])
    print(document["id"])


async def send(folder: Path, url: str, *texts: str) -> None:
    auth = DIDWbaAuthHeader(str(folder / "did.json"), str(folder / "key.pem"))
    agent = await RemoteAgent.discover(url, auth)
    for text in texts:
        try:
            result = await agent.call("send", message=text)
            print("done:", result if isinstance(result, str) else result["text"])
        except RpcError as error:
            print("error:", error)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        create(Path(sys.argv[1]))
    else:
        asyncio.run(send(Path(sys.argv[1]), *sys.argv[2:]))
