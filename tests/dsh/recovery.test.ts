// In dsh, a conversation outlasts a refused paste and an endless reply, and a task outlasts an account that cannot answer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { waitFor } from "../director/support.ts";
import { startGateway } from "../support/gateway.ts";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";

const mock = await startMock();
const gateway = await startGateway(mock.urls["claude-code"]);
mock.urls["claude-code"] = gateway.url;
const agents = offlineAgents(mock, ["claude-code"]);
const endless = { command: ["sh", "-c", "tail -n 1 | grep -q flood && yes on and on; echo calm"], promptVia: "stdin" };
const dsh = await createDsh({
  mock,
  agents,
  rows: [{ id: "dsh-host", config: { agents: { ...agents.routes, endless } } }],
  settings: {
    "subagent-director": {
      roles: {
        cli: { provider: "claude-code", fallback: ["scripted-b"] },
        native: { provider: "scripted", fallback: ["claude-code"] },
      },
    },
  },
});
const web = await dsh.web();
const refusal = (status: number, type: string, message: string) => ({
  status,
  body: { type: "error", error: { type, message } },
});

test("after a paste that the API refuses, /compact and the next message work", async () => {
  gateway.refuses = ({ body }) => body.length > 800_000 && refusal(413, "request_too_large", "Request exceeds the maximum size");
  const session = await web.session({ provider: "claude-code" });
  await session.prompt(`${"Some background. ".repeat(500)}\n[[say noted]]`);
  const { end } = await session.prompt(`${"paste ".repeat(145_000)}\n[[say never]]`);
  assert.equal(end.error.code, "AGENT_LIMIT");
  assert.equal((await session.prompt("[[say next]]")).text, "next");
  assert.match(JSON.stringify(await session.command("/compact")), /Compacted/);
  assert.equal((await session.prompt("[[say after]]")).text, "after");
});

test("a fallback follows an empty account and an outage, on a CLI and on dsh's own model", async () => {
  const session = await web.session();
  for (const [refused, how] of [
    [refusal(402, "unknown_error", "Insufficient Balance"), "rate-limited"],
    [refusal(529, "overloaded_error", "Overloaded"), "unavailable"],
  ] as const) {
    gateway.refuses = () => refused;
    const { text } = await waitFor(session, { role: "cli", prompt: "[[say stood in]]" });
    assert.match(text, new RegExp(`^stood in\n[^]*claude-code/default is ${how}, so scripted-b`));
  }
  gateway.refuses = () => refusal(400, "invalid_request_error", "The fallback was asked.");
  assert.match((await waitFor(session, { role: "native", prompt: "[[fail 402]]" })).text, /The fallback was asked/);
});

test("a reply is stopped while dsh can still load its session", async () => {
  const session = await web.session({ provider: "endless", permission: "danger-full-access" });
  assert.match((await session.prompt("flood")).end.error.message, /limit of 32 MiB/);
  await web.restart();
  assert.equal((await session.prompt("quiet")).text, "calm");
});
