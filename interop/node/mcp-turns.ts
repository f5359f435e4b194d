// Talks with a bridged agent through the MCP SDK. It answers the agent's question
// in a form, or by calling the tool again with the task's id.
// Usage: mcp-turns.ts URL form|task MESSAGE ANSWER
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [url, manner, message, answer] = process.argv.slice(2);
const client = new Client({ name: "buyer", version: "1" }, { capabilities: manner === "form" ? { elicitation: {} } : {} });
if (manner === "form") {
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    console.log("asked:", params.message);
    return { action: "accept", content: { message: answer } };
  });
}
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
await client.listTools();

async function send(args: Record<string, unknown>) {
  const result = CallToolResultSchema.parse(await client.callTool({ name: "partner__send", arguments: args }));
  const [first] = result.content;
  return { text: first.type === "text" ? first.text : "", failed: result.isError, task: result.structuredContent?.task };
}

let reply = await send({ message });
if (reply.task) {
  console.log("asked:", reply.text);
  reply = await send({ message: answer, task: reply.task });
}
console.log(reply.failed ? "error:" : "done:", reply.text);
await client.close();
