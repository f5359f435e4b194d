"""Signs or verifies an Agent Card with the A2A SDK.

Usage: a2a_card.py sign KEY_FILE CARD_FILE
       a2a_card.py verify KEY_FILE URL...
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx
from a2a.client.card_resolver import A2ACardResolver, parse_agent_card
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.utils import signing
from jwt import PyJWK


def sign(key: PyJWK, file: str) -> None:
    header = signing.ProtectedHeader(
        kid=key.key_id or "", alg=key.algorithm_name, jku=None, typ="JOSE"
    )
    card = parse_agent_card(json.loads(Path(file).read_bytes()))
    print(json.dumps(agent_card_to_dict(signing.create_agent_card_signer(key, header)(card))))


async def verify(key: PyJWK, urls: list[str]) -> None:
    verifier = signing.create_signature_verifier(lambda _kid, _jku: key, [key.algorithm_name])
    async with httpx.AsyncClient() as web:
        for url in urls:
            try:
                card = await A2ACardResolver(web, url).get_agent_card(signature_verifier=verifier)
                print("verdict: verified with", len(card.security_schemes), "schemes")
            except signing.InvalidSignaturesError:
                print("verdict: refused")


def main(action: str, key_file: str, *rest: str) -> None:
    key = PyJWK(json.loads(Path(key_file).read_bytes())["keys"][0])
    if action == "sign":
        sign(key, *rest)
    else:
        asyncio.run(verify(key, list(rest)))


if __name__ == "__main__":
    main(*sys.argv[1:])
