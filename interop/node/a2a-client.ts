// Sends each text to an agent with the A2A SDK.
// Usage: a2a-client.ts URL BINDING stream|whole TEXT...
import { randomUUID } from "node:crypto";
import { type Artifact, SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory, ClientFactoryOptions } from "@a2a-js/sdk/client";

const [url, binding, manner, ...texts] = process.argv.slice(2);
const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [binding] });
const client = await new ClientFactory(options).createFromUrl(`${url}/`);
if (client.transport.protocolName !== binding) {
  throw new Error(`the card does not offer ${binding}`);
}

async function send(text: string): Promise<Artifact[]> {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const request = SendMessageRequest.fromJSON({ message });
  if (manner === "whole") {
    const result = await client.sendMessage(request);
    return "artifacts" in result ? result.artifacts : [];
  }
  const artifacts = [];
  for await (const { payload } of client.sendMessageStream(request)) {
    if (payload?.$case === "artifactUpdate" && payload.value.artifact) {
      artifacts.push(payload.value.artifact);
    }
  }
  return artifacts;
}

for (const text of texts) {
  try {
    const parts = (await send(text)).flatMap((artifact) => artifact.parts);
    console.log("done:", parts.map(({ content }) => (content?.$case === "text" ? content.value : "")).join(""));
  } catch (error) {
    console.log("error:", error instanceof Error ? error.message : error);
  }
}
