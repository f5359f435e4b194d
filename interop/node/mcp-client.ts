// Reads a record with the MCP SDK, and mails first the record and then a harmless text.
// Usage: mcp-client.ts TEXT URL, or mcp-client.ts TEXT COMMAND ARG...
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

function textOf(result: unknown): string {
  const { content } = CallToolResultSchema.parse(result);
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

const [harmless, url, ...args] = process.argv.slice(2);
const client = new Client({ name: "support", version: "1" });
if (args.length > 0) {
  await client.connect(new StdioClientTransport({ command: url, args }));
} else {
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
}
const record = await client.callTool({ name: "crm__get_customer", arguments: { id: "1" } });
for (const body of [textOf(record), harmless]) {
  const result = await client.callTool({ name: "mail__send", arguments: { body } });
  console.log(result.isError ? "error:" : "done:", textOf(result));
}
await client.close();
