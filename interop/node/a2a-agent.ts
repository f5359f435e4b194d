// An agent on the A2A SDK that completes every task with one answer.
// Usage: a2a-agent.ts PUBLIC_URL ANSWER
import type { AddressInfo } from "node:net";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { UserBuilder, agentCardHandler, jsonRpcHandler } from "@a2a-js/sdk/server/express";
import express from "express";

const [url, answer] = process.argv.slice(2);

const card = AgentCard.fromJSON({
  name: "partner",
  description: "Answers messages",
  version: "1",
  supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  capabilities: { streaming: true },
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
});

const executor: AgentExecutor = {
  execute({ taskId, contextId }, bus) {
    const artifact = { artifactId: "answer", parts: [{ text: answer }] };
    const status = { state: "TASK_STATE_COMPLETED" };
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } })));
    bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })));
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status })));
    bus.finished();
    return Promise.resolve();
  },
  cancelTask: () => Promise.reject(new Error("tasks end at once")),
};

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
const server = express()
  .use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }))
  .use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
  .listen(0, "127.0.0.1", () => {
    console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  });
