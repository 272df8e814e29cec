// The least that each resident protocol needs. `call` sends a request and gives its result.

const client = { name: "bench", version: "0" };

export const WIRES = {
  acp: {
    async open(call, cwd) {
      await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
      return (await call("session/new", { cwd, mcpServers: [] })).sessionId;
    },
    prompt: (sessionId, text, id) => ({
      jsonrpc: "2.0",
      id,
      method: "session/prompt",
      params: { sessionId, prompt: [{ type: "text", text }] },
    }),
    marks: { text: '"agent_message_chunk"', end: '"stopReason"' },
    text: ({ params }) => params?.update?.sessionUpdate === "agent_message_chunk" && params.update.content.text,
  },
  codex: {
    async open(call, cwd) {
      await call("initialize", { clientInfo: client });
      return (await call("thread/start", { cwd, sandbox: "workspace-write" })).thread.id;
    },
    prompt: (threadId, text, id) => ({ id, method: "turn/start", params: { threadId, input: [{ type: "text", text }] } }),
    marks: { text: '"item/agentMessage/delta"', end: '"turn/completed"' },
    text: ({ method, params }) => method === "item/agentMessage/delta" && params.delta,
  },
  claude: {
    open() {},
    prompt: (_, content) => ({ type: "user", message: { role: "user", content } }),
    marks: { text: '"text_delta"', end: '"type":"result"' },
    text: ({ event }) => event?.delta?.type === "text_delta" && event.delta.text,
  },
};
