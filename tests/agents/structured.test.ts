// Answers that fit a JSON Schema, from the real CLIs through the Node API.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { type Reply, startSupervisor } from "../support/conversation.ts";
import { startGateway } from "../support/gateway.ts";
import { offlineAgents, PRESETS, startMock, until, USAGE, writeFile } from "../support/index.ts";
import { STRUCTURED_OUTPUT } from "../support/script.ts";

const mock = await startMock();
const machine = offlineAgents(mock);
// The mock drops the format from Codex's requests, so they pass a gateway that notes it.
const gateway = await startGateway(mock.urls.codex);
const codexApi = { schema: undefined, takesSchemas: true };
gateway.refuses = ({ body }) => {
  codexApi.schema = JSON.parse(body || "{}").text?.format?.schema;
  const error = { message: "This response_format type is unavailable now", type: "invalid_request_error" };
  return codexApi.schema && !codexApi.takesSchemas && { status: 400, body: { error } };
};
const routes: Record<string, object> = { ...machine.routes };
routes.codex = { ...routes.codex, extraArgs: ["-c", `model_providers.mock.base_url="${gateway.url}/v1"`] };
for (const preset of PRESETS) routes[`${preset}-once`] = { ...routes[preset], promptVia: "stdin" };
routes["qwen-json"] = { ...routes["qwen-code"], output: "stream-json", args: ["-o", "stream-json"] };
writeFile(join(machine.home, ".gemini", "trustedFolders.json"), { [machine.workspace]: "TRUST_FOLDER" });
const { conversation } = startSupervisor(routes, machine.env, machine.workspace);

const portable = { type: "object", properties: { n: { type: "integer" } }, required: ["n"], additionalProperties: false };
// No CLI's own check knows of `multipleOf`, and Claude Code would ignore a schema of this draft.
const schema = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  ...portable,
  properties: { n: { type: "integer", multipleOf: 2 } },
};
const OWN_MEANS = ["claude-code", "claude-code-once", "codex", "codex-once", "qwen-json"];

const valueOf = ({ events, end }: Reply) => (end === "done" ? events.find(({ type }) => type === "structured")?.value : end);

/** The schema that the CLI itself put into the latest model request. */
function sentSchema() {
  const { client, body } = mock.requests.at(-1)!;
  const tool = body.tools?.find((it) => STRUCTURED_OUTPUT.test(it.function.name));
  return client === "codex" ? codexApi.schema : tool?.function.parameters;
}

for (const route of Object.keys(routes)) {
  test(`${route}: an answer that does not fit is repaired in one more turn, which knows the first`, async () => {
    const agent = conversation(route, { wishes: { schema, access: "read-only" } });
    const reply = await agent.ask(`count-${route} [[answer {"n":1}]] [[repair {"n":2}]]`);
    assert.deepEqual(valueOf(reply), { n: 2 });
    assert.match(reply.text, /^\{"n":1\}\s+\{"n":2\}\s*$/);
    assert.match(reply.notices.at(-1)!.text, /asked once more.*at \/n, 1 is not a multiple of 2/);
    const requests = mock.requestsWith(`count-${route} `);
    assert.equal(requests.length, 2);
    assert.match(requests[0]!.userTexts.join(), /"multipleOf":2/);
    assert.match(JSON.stringify(requests[1]!.messages), /n\\+":1\}[^]*1 is not a multiple of 2/);
    assert.deepEqual(sentSchema(), OWN_MEANS.includes(route) ? portable : undefined);
    await agent.close();
  });
}

for (const route of ["claude-code", "codex"]) {
  test(`${route}: a schema that it would refuse is only asked for, and each turn has its own`, async () => {
    const agent = conversation(route);
    const ask = (text: string, wanted?: object) => agent.ask(text, { wishes: { schema: wanted } });
    assert.deepEqual(valueOf(await ask("[[say The lines: [3, 4].]]", { type: "array" })), [3, 4]);
    assert.equal(sentSchema(), undefined);
    assert.deepEqual(valueOf(await ask('[[answer {"n":1}]]', { ...portable, required: [] })), { n: 1 });
    assert.equal(sentSchema() !== undefined, route === "claude-code");
    assert.deepEqual(valueOf(await ask('[[answer {"n":2}]]', schema)), { n: 2 });
    const plain = await ask("[[say Prose.]]");
    assert.deepEqual([plain.text, valueOf(plain), plain.notices], ["Prose.", undefined, []]);
    assert.equal(sentSchema(), undefined);
    assert.match(mock.requests.at(-1)!.userTexts.join(), /The lines/);
  });
}

test("claude-code: its own means work under a tool filter, with definitions and unions", async () => {
  const nested = {
    type: "object",
    properties: { list: { type: "array", items: { $ref: "#/$defs/item" } }, kind: { const: "a" } },
    $defs: { item: { anyOf: [{ type: ["string", "null"] }, { minimum: 1 }] } },
  };
  const agent = conversation("claude-code", { wishes: { schema: nested, toolFilter: { allow: ["read"] } } });
  assert.deepEqual(valueOf(await agent.ask('[[answer {"list":[null,2]}]]')), { list: [null, 2] });
  assert.deepEqual(sentSchema(), nested);
});

test("where a CLI's own check gives up on the model, the answer still counts or is repaired", async () => {
  const wishes = { schema };
  assert.deepEqual(valueOf(await conversation("qwen-json").ask('[[say It is {"n":4}.]]', { wishes })), { n: 4 });
  const stubborn = '[[tool StructuredOutput {"n":"x"}]] '.repeat(6);
  assert.deepEqual(valueOf(await conversation("claude-code").ask(`${stubborn} [[repair {"n":6}]]`, { wishes })), { n: 6 });
});

test("a model API that takes no schema gets the task again without one, and still has its repair turn", async () => {
  codexApi.takesSchemas = false;
  const reply = await conversation("codex").ask('[[answer {"n":1}]] [[repair {"n":2}]]', { wishes: { schema } });
  codexApi.takesSchemas = true;
  assert.deepEqual(valueOf(reply), { n: 2 });
  assert.match(reply.notices[0]!.text, /refused the schema/);
});

test("an answer that never fits fails with its text and the cause, and the conversation goes on", async () => {
  const agent = conversation("codex", { wishes: { schema } });
  const reply = await agent.ask("[[say No idea.]] [[repair {}]]");
  assert.deepEqual([reply.failure!.cause, reply.text, reply.usage.output], ["schema", "No idea.\n\n{}", 2 * USAGE.output]);
  assert.match(reply.end, /after a turn to repair it, the answer does not fit the schema: "n" is a required property/);
  assert.deepEqual(valueOf(await agent.ask('[[say {"n":0}]] [[shell true]] [[answer {"n":8}]]')), { n: 8 });
});

test("a cancel stops the repair turn, and a bad schema starts nothing", async () => {
  const agent = conversation("codex", { wishes: { schema } });
  const turn = agent.start("stuck [[say No idea.]] [[repair [[hold never]]]]");
  await until(() => mock.requestsWith("stuck").length === 2, "the repair turn");
  turn.cancel();
  assert.equal((await Array.fromAsync(turn)).at(-1).reason, "cancelled");

  const other = conversation("codex", { wishes: { schema: { type: "int" } } });
  const { failure } = await other.ask("never-sent");
  assert.deepEqual([failure!.stage, failure!.cause, mock.requestsWith("never-sent")], ["config", "invalid", []]);
  assert.match(failure!.message, /not a valid JSON Schema: at \/type, "int"/);
});
