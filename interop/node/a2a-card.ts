// Signs or verifies an Agent Card with the A2A SDK.
// Usage: a2a-card.ts sign|sign-typed KEY_FILE CARD_FILE
//        a2a-card.ts verify KEY_FILE URL...
import { createPrivateKey, createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { AgentCard, generateAgentCardSignature, verifyAgentCardSignature } from "@a2a-js/sdk";
import { AgentCardResolver } from "@a2a-js/sdk/client";

const [action, keyFile, ...rest] = process.argv.slice(2);
const [key] = (JSON.parse(readFileSync(keyFile, "utf8")) as { keys: { kid: string; alg: string }[] }).keys;

async function sign(file: string): Promise<void> {
  const plain = JSON.parse(readFileSync(file, "utf8")) as AgentCard;
  const signer = generateAgentCardSignature(createPrivateKey({ key, format: "jwk" }), { alg: key.alg, kid: key.kid, typ: "JOSE" });
  console.log(JSON.stringify(await signer(action === "sign-typed" ? AgentCard.fromJSON(plain) : plain)));
}

async function verify(url: string): Promise<void> {
  const verifier = verifyAgentCardSignature(() => Promise.resolve(createPublicKey({ key, format: "jwk" })));
  const card = await AgentCardResolver.default.resolve(`${url}/`);
  try {
    await verifier(card);
    console.log("verdict: verified with", Object.keys(AgentCard.fromJSON(card).securitySchemes).length, "schemes");
  } catch {
    console.log("verdict: refused");
  }
}

for (const argument of rest) {
  await (action === "verify" ? verify(argument) : sign(argument));
}
