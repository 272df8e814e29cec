// Structured results in dsh: of `subagent_role`, and of dsh's own `workflow` tool.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";
import { applySettings, call, directorRow, followUp, invoke, requestsAsking, settled, startChild, waitFor } from "./support.ts";

const mock = await startMock();
const dsh = await createDsh({
  mock,
  agents: offlineAgents(mock, ["claude-code", "codex"]),
  rows: [directorRow({ backgroundMode: "continuable" })],
});
const web = await dsh.web();

const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };

for (const provider of ["scripted-b", "codex"]) {
  test(`${provider}: an answer is repaired once, and one that never fits is an error with its text`, async () => {
    const session = await web.session();
    const described = { ...schema, description: "Holds {{n}}." };
    const prompt = `count-${provider} [[say One.]] [[repair So: {"n": 1}]]`;
    const repaired = await waitFor(session, { provider, schema: described, prompt });
    assert.match(repaired.text, /^\{"n":1\}\n\nNote: It was asked once more, because the answer holds no JSON/);
    const [first, ...others] = requestsAsking(mock, `count-${provider}`);
    assert.match(first!.system + first!.userTexts.join(), /JSON Schema:\n.*Holds \{\{n\}\}/);
    assert.equal(others.length, 1);

    const failed = await waitFor(session, { provider, schema, prompt: '[[say One.]] [[repair {"n": "one"}]]' });
    assert.ok(failed.isError);
    assert.match(failed.text, /failed: .*at \/n, "one" is not of type "integer"[^]*so far:\nOne\.\s+\{"n": "one"\}/);
  });

  test(`${provider}: a subagent in the background keeps its schema for later messages`, async () => {
    const session = await web.session();
    const child = await startChild(session, { provider, schema, prompt: '[[say It is {"n": 1}.]]' });
    assert.match(await settled(session, child), /checked against the schema:\n\{"n":1\}/);
    assert.match(await followUp(session, child, '[[say Two.]] [[repair {"n": 2}]]', 2), /the schema:\n\{"n":2\}/);
    assert.match(await followUp(session, child, "[[say Three.]] [[repair Three.]]", 3), /The cause: .*the answer holds no JSON/);
  });
}

test("the schema holds on a fallback, a budget stops the repair, and a bad schema starts nothing", async () => {
  const session = await web.session();
  const roles = {
    backed: { provider: "gone", fallback: ["scripted-b"] },
    thrifty: { provider: "scripted-b", maxTokens: 50 },
  };
  await applySettings(session, { roles });
  assert.match((await waitFor(session, { role: "backed", schema, prompt: '[[say So {"n": 3}]]' })).text, /^\{"n":3\}/);
  assert.match((await waitFor(session, { role: "thrifty", schema, prompt: "thrifty [[say No.]]" })).text, /token budget/);
  assert.equal(requestsAsking(mock, "thrifty").length, 1);

  const refused = await waitFor(session, { schema: { type: "object", required: "n" }, prompt: "never-sent" });
  assert.match(refused.text, /Nothing was started, because the schema is not a valid JSON Schema: at \/required/);
  assert.equal(requestsAsking(mock, "never-sent").length, 0);
});

test("a CLI that leads gets the value from a subagent on one of dsh's models", async () => {
  const session = await web.session({ provider: "codex" });
  const task = { provider: "scripted-b", schema, prompt: '[[say No.]] [[repair So {"n": 4}]]' };
  assert.match((await session.prompt(call("mcp__supervisor__subagent_role", task))).text, /"value":\{"n":4\}/);
});

test("a workflow gets objects from agent CLIs, also by the default route, and null where none fits", async () => {
  const session = await web.session();
  // dsh's own sandbox for the script hides /tmp, and with it the Node of a checkout that lies there.
  await session.setPermission("danger-full-access");
  await applySettings(session, { defaultProvider: "codex" });
  const tasks = [
    ['[[answer {"n":1}]]', { provider: "claude-code", model: "default" }],
    ['by-default [[shell true]] [[say Two.]] [[repair {"n":2}]]', {}],
    ["[[say Three.]]", { provider: "codex", model: "default" }],
  ];
  const script = "return parallel(args.tasks.map(([prompt, route]) => () => agent(prompt, { ...route, schema: args.schema })))";
  const meta = { name: "count", description: "Counts." };
  const { text } = await invoke(session, "workflow", { script, meta, args: { tasks, schema } });
  assert.match(text.replaceAll(/\s/g, ""), /\[\{"n":1\},\{"n":2\},null\]/);
  assert.equal(requestsAsking(mock, "by-default")[0]!.client, "codex");
});
