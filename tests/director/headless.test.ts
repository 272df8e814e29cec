// The default row, in a headless dsh.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";
import { call, directorRow, section } from "./support.ts";

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, []) });
const otherPlugin = { insert: [{ id: "other-plugin", name: import.meta.resolve("./other-plugin.ts") }] };
const delegate = (args: object) => call("subagent_role", args);

async function results(script: string) {
  const start = mock.requests.length;
  const { code, stderr } = await dsh.headless(script);
  assert.equal(code, 0, stderr);
  return mock.requests.slice(start).findLast((request) => request.userTexts[0] === script && !request.dsh?.purpose)!.toolResults;
}

test("the row picks the transport, the depth and whether calls may run in the background", async () => {
  dsh.setRows([directorRow({ subagentProvider: "fork", maxDepth: 1, enableRunInBackground: false })]);
  const [nested, background] = await results(
    delegate({ prompt: delegate({ prompt: "too deep" }) }) + delegate({ prompt: "x", run_in_background: true }),
  );
  assert.match(nested!, /depth 2 exceeds maxDepth 1/);
  assert.match(background!, /enableRunInBackground is false/);
});

test("a transport that runs its child elsewhere works, keeps a time budget and refuses what it cannot enforce", async () => {
  dsh.setRows([otherPlugin, directorRow({ subagentProvider: "elsewhere" })]);
  dsh.setSettings(section({ roles: { hasty: { timeoutMs: 200 }, reader: { toolFilter: { allow: ["read"] } } } }));
  const [plain, hasty, reader] = await results(
    [{ prompt: "it" }, { role: "hasty", prompt: "hang" }, { role: "reader", prompt: "it" }].map(delegate).join(""),
  );
  assert.equal(plain, "elsewhere got it");
  assert.match(hasty!, /^elsewhere got hang\n\nNote: .*time budget/);
  assert.match(reader!, /elsewhere cannot enforce the role's toolFilter/);
});

test("another tool's child that must return structured output takes an external default", async () => {
  const echo = { command: ["/bin/sh", "-c", `echo 'So: {"n": 1}'`], promptVia: "stdin" };
  dsh.setRows([otherPlugin, { id: "dsh-host", config: { agents: { echo } } }]);
  dsh.setSettings(section({ defaultProvider: "echo" }));
  assert.deepEqual(await results(call("structured", { prompt: "count" })), ['{"n":1}']);
});

test("a native route that is logged out hands over to an agent CLI, and without fallbackOnInvalid a missing route is an error", async () => {
  dsh.setRows([{ id: "dsh-host", config: { agents: { demo: { preset: "demo" } } } }]);
  dsh.setSettings(section({ fallbackOnInvalid: false, roles: { backed: { fallback: ["demo"] }, orphan: { provider: "gone" } } }));
  const [backed, orphan] = await results(
    delegate({ role: "backed", prompt: "[[fail 401]]\nhi" }) + delegate({ role: "orphan", prompt: "hi" }),
  );
  assert.match(backed!, /I am the demo agent[^]*scripted\/default is logged out, so demo\/default took the task/);
  assert.match(orphan!, /role's route cannot be used. There is no model provider "gone"/);
});

test("the main model hears of a job that ends after its last reply, before dsh exits", async () => {
  dsh.setRows([{ id: "dsh-host", config: { agents: { demo: { preset: "demo" } } } }]);
  const { code, stderr } = await dsh.headless(delegate({ provider: "demo", prompt: "late job", run_in_background: true }));
  assert.equal(code, 0, stderr);
  assert.match(mock.requestsWith("late job").at(-1)!.userTexts.at(-1)!, /job subagent-.*completed/s);
});

test("a settings file as Windows saves it is read like a clean one", async () => {
  dsh.setRows([]);
  const lines = [
    "\uFEFF",
    "subagent-director:",
    "",
    "  defaultRole: 译者",
    "  roles:",
    "    译者:",
    "      Provider: Scripted-B ",
    "      model: large",
    "      persona: |",
    "        翻译。",
    "",
    "        Keep “quotes”.",
    "",
  ];
  dsh.setSettings(lines.join("\r\n"));
  assert.deepEqual(await results(delegate({ prompt: "translate" })), ["ok"]);
  const request = mock.requests.find(({ userTexts }) => userTexts[0] === "translate")!;
  assert.deepEqual([request.dsh!.provider, request.model], ["scripted-b", "large"]);
  assert.ok(request.system.includes("翻译。\n\nKeep “quotes”."));
});

test("with no roles and no default, prompts and routes are as without the row", async () => {
  dsh.setSettings({});
  const seen = async (rows: object[]) => {
    dsh.setRows(rows);
    const start = mock.requests.length;
    await results(call("subagent_fork", { prompt: "plain", description: "plain" }));
    // The parent's later requests race with the child's, and hold its id.
    const requests = mock.requests.slice(start).filter((request) => !request.dsh!.purpose && request.toolResults.length === 0);
    return requests.map(({ system, userTexts, model, dsh: request }) => [
      system,
      userTexts.map((text) => text.replace(/(session-)?[\da-f-]{36}/g, "")),
      model,
      request!.provider,
      request!.reasoningEffort,
    ]);
  };
  const mounted = await seen([]);
  assert.equal(mounted.length, 2);
  assert.deepEqual(mounted, await seen([{ id: "subagent-director", disabled: true }]));
});
