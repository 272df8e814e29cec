// Roles on the real agent CLIs.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { createDsh, defer, offlineAgents, startMock } from "../support/index.ts";
import {
  applySettings,
  call,
  directorRow,
  followUp,
  idIn,
  invoke,
  section,
  sendMessage,
  settled,
  startChild,
  waitFor,
} from "./support.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex", "gemini-cli"]);

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => void server.close().closeAllConnections());
  return (path: string | number) => `http://127.0.0.1:${(server.address() as any).port}/${path}`;
}

/** A model API that answers every request with the status that starts its path. */
const api = await serve((request, reply) => {
  const code = Number(request.url!.split("/")[1]);
  const type = code === 401 ? "authentication_error" : "rate_limit_error";
  reply
    .writeHead(code, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error: { code, type, message: `refused with ${code}` } }));
});

/** The way to the mock through `recorded` keeps each request's effort, which the mock itself drops. */
const efforts: { text: string; effort?: string }[] = [];
const recorded = await serve(async (request, reply) => {
  const [, client, ...path] = request.url!.split("/");
  if (request.method !== "POST") return void reply.writeHead(404).end();
  const body: any = await json(request);
  const text = JSON.stringify(body);
  efforts.push({ text, effort: (body.output_config ?? body.reasoning)?.effort });
  const answer = await fetch(`${mock.urls[client!]}/${path.join("/")}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: text,
  });
  reply.writeHead(answer.status, { "content-type": answer.headers.get("content-type")! }).end(await answer.text());
});

const withEnv = (preset: string, env: object) => ({ preset, env: { ...agents.routes[preset].env, ...env } });

const routes = {
  ...agents.routes,
  "claude-401": withEnv("claude-code", { ANTHROPIC_BASE_URL: api(401) }),
  "claude-429": withEnv("claude-code", { ANTHROPIC_BASE_URL: api(429) }),
  "gemini-401": withEnv("gemini-cli", { GOOGLE_GEMINI_BASE_URL: api(401) }),
  "codex-429": { ...agents.routes.codex, extraArgs: ["-c", `model_providers.mock.base_url="${api(429)}"`] },
  "gemini-429": withEnv("gemini-cli", { GOOGLE_GEMINI_BASE_URL: api(429) }),
  "claude-seen": withEnv("claude-code", { ANTHROPIC_BASE_URL: recorded("claude-code") }),
  "codex-seen": { ...agents.routes.codex, extraArgs: ["-c", `model_providers.mock.base_url="${recorded("codex")}/v1"`] },
  unstarted: withEnv("claude-code", { ANTHROPIC_DEFAULT_HAIKU_MODEL: "claude-haiku-4-5" }),
  crashing: { protocol: "acp", command: ["false"] },
  absent: { preset: "codex", command: ["no-such-agent"] },
  trusted: { ...agents.routes["claude-code"], permissionMode: "bypassPermissions" },
  stubborn: { protocol: "acp", command: ["node", join(import.meta.dirname, "stubborn-agent.ts")], graceMs: 500 },
};
const persona = (who: string) => `You are ${who} of {{x}}.`;
const team = {
  claude: { provider: "claude-code", model: "claude-mock-7", persona: persona("claude") },
  codex: { provider: "codex", model: "codex-mock-7", persona: persona("codex"), reasoningEffort: "high" },
  gemini: { provider: "gemini-cli", model: "gemini-2.5-flash", persona: persona("gemini") },
  native: { provider: "scripted-b", model: "large", persona: persona("native") },
};
const roles = {
  ...team,
  reader: { provider: "claude-code", toolFilter: { allow: ["read", "Grep"] } },
  unenforceable: { provider: "codex", toolFilter: { allow: ["read"] }, fallback: ["scripted"] },
  trusted: { provider: "trusted" },
  stubborn: { provider: "stubborn" },
  chain: {
    provider: "absent",
    persona: persona("chain"),
    fallback: ["claude-401", "gemini-401", "gemini-429", "codex-429", "claude-429", { provider: "scripted-b", model: "large" }],
  },
  external: { provider: "codex-429", persona: persona("external"), fallback: [{ provider: "claude-code", model: "haiku" }] },
  "claude-seen": { provider: "claude-seen", model: "opus", reasoningEffort: "low" },
  "codex-seen": { provider: "codex-seen", reasoningEffort: "xhigh" },
  effortless: { provider: "unstarted", model: "haiku", reasoningEffort: "high" },
  paused: { provider: "crashing", fallback: ["scripted-b"] },
  lesser: { provider: "codex-429", reasoningEffort: "high", fallback: [{ provider: "scripted-b", model: "small" }] },
  patient: { provider: "claude-code", fallback: ["scripted-b"] },
  careful: { provider: "codex", fallback: ["scripted-b"] },
  thrifty: { maxTokens: 400 },
  hasty: { timeoutMs: 1500 },
};
const rows = [{ id: "dsh-host", config: { agents: routes } }, directorRow({ backgroundMode: "continuable" })];
const dsh = await createDsh({ mock, agents, rows, settings: section({ roles }) });
const web = await dsh.web();

const processes = () => agents.processes().filter(({ pid }) => pid !== web.process.pid);
/** The agents and their keepers, without the helpers that a CLI starts and ends by itself. */
const agentPids = () => processes().flatMap(({ pid, command }) => (/stream-json|app-server|--acp/.test(command) ? pid : []));
const fromChildren = (text: string) =>
  mock
    .requestsWith(text)
    .filter((request) => !request.userTexts.some((user) => user.includes(JSON.stringify(text).slice(0, -1))));
const close = (session, child: string) => invoke(session, "close_subagent", { subagent_id: child });

test("one main agent directs Claude Code, Codex, Gemini CLI and a native model at once", async () => {
  const session = await web.session();
  const names = Object.keys(team);
  const { toolResults } = await session.prompt(
    names.map((role) => call("subagent_role", { role, prompt: `first for ${role} [[say ${role} here]]` })).join("[[and]]"),
  );
  const children = toolResults.map(idIn);
  for (const [at, role] of names.entries()) assert.ok((await settled(session, children[at]!)).includes(`${role} here`));
  const pids = agentPids();
  assert.ok(pids.length >= 3);

  for (const [at, role] of names.entries()) {
    assert.ok((await followUp(session, children[at]!, `second for ${role} [[say ${role} again]]`, 2)).includes(`${role} again`));
    const request = fromChildren(`second for ${role}`).at(-1)!;
    const sent = request.messages.map((message) => message.text).join("\n");
    assert.equal(request.model, team[role].model);
    assert.ok(sent.includes(persona(role)) && sent.includes(`first for ${role}`), role);
    assert.ok(request.system.length > 500, "the agent's own instructions stay");
  }
  assert.deepEqual(agentPids(), pids);

  const closed = await session.prompt(children.map((child) => call("close_subagent", { subagent_id: child })).join("[[and]]"));
  assert.deepEqual(
    closed.toolResults.map(({ text }) => /process tree of (\S+)\./.exec(text)?.[1]),
    ["claude-code", "codex", "gemini-cli", undefined],
  );
  assert.deepEqual(processes(), []);

  await followUp(session, children[1]!, "third for codex [[say back]]", 3);
  const resumed = fromChildren("third for codex").at(-1)!;
  assert.equal(resumed.model, "codex-mock-7");
  assert.ok(resumed.userTexts.some((text) => text.includes("first for codex")));
  await close(session, children[1]!);
});

for (const role of ["claude-seen", "codex-seen"] as const) {
  test(`${role}: a role's effort is in the CLI's own request, also after a close`, async () => {
    const session = await web.session();
    const child = await startChild(session, { role, prompt: `effort of ${role}` });
    await settled(session, child);
    await close(session, child);
    await followUp(session, child, `resumed effort of ${role}`, 2);
    await close(session, child);
    for (const prompt of [`effort of ${role}`, `resumed effort of ${role}`]) {
      assert.equal(efforts.find(({ text }) => text.includes(prompt))!.effort, roles[role].reasoningEffort);
    }
  });
}

test("an effort that the CLI turns out to lack, once it has started, is dropped with a note", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  const { text } = await waitFor(session, { role: "effortless", prompt: "[[shell echo one]][[say went on]]" });
  assert.match(text, /^went on\n[^]*unstarted\/haiku has no reasoning effort "high"/);
});

test("close_subagent in mid-tool leaves nothing of a grandchild that ignores SIGTERM, and the child comes back", async () => {
  const session = await web.session();
  const child = await startChild(session, {
    prompt: `lead ${call("subagent_role", { role: "stubborn", prompt: "work" })}[[say waiting]]`,
  });
  await web.until(() => processes().some(({ command }) => command === "sleep 611"));
  const { text } = await close(session, child);
  assert.deepEqual(processes(), []);
  assert.match(
    text,
    new RegExp(
      `^Released subagent \\S+ cancelled its running turn; stopped the process tree of stubborn.\nReleased subagent ${child}`,
    ),
  );

  const direct = await startChild(session, { role: "stubborn", prompt: "remember the plum, then work" });
  await web.until(() => processes().some(({ command }) => command === "sleep 611"));
  assert.match((await close(session, direct)).text, /Its output so far:\nhalf done$/);
  assert.deepEqual(processes(), []);
  assert.match(await followUp(session, direct, "which fruit?", 2), /remember the plum[^]*half done[^]*which fruit/);
  await close(session, direct);
});

test("a real CLI that is closed in mid-tool comes back with its history", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  const child = await startChild(session, { role: "claude", prompt: "long job [[say starting]][[shell tail -f /dev/null]]" });
  await web.until(() => processes().some(({ command }) => command === "tail -f /dev/null"));
  assert.match(
    (await close(session, child)).text,
    /cancelled its running turn; stopped the process tree of claude-code[^]*starting$/,
  );
  assert.deepEqual(processes(), []);
  assert.match(await followUp(session, child, "carry on [[say carried on]]", 2), /carried on/);
  assert.ok(
    fromChildren("carry on")
      .at(-1)!
      .userTexts.some((text) => text.includes("long job")),
  );
  await close(session, child);
});

test("a filter reaches the CLI's tools or the call is refused, and a one-shot child's process ends with its run", async () => {
  const session = await web.session();
  assert.equal((await waitFor(session, { role: "reader", prompt: "filtered [[say read only]]" })).text, "read only");
  assert.deepEqual(
    fromChildren("filtered")
      .at(-1)!
      .tools.filter((tool) => !tool.endsWith("Placeholder"))
      .toSorted(),
    ["Grep", "Read"],
  );
  assert.deepEqual(processes(), []);
  const refused = await waitFor(session, { role: "unenforceable", prompt: "x" });
  assert.ok(refused.isError && refused.text.includes("toolFilter"), refused.text);
  assert.equal((await session.children()).length, 1);
});

test("the fallback takes over from agents that are missing, logged out or rate-limited", async () => {
  const session = await web.session();
  const { text } = await waitFor(session, { role: "chain", prompt: "passed along [[say done at last]]" });
  assert.match(text, /^done at last\n/);
  const handovers = [
    "absent/default was passed over",
    "`no-such-agent` was not found",
    "claude-401/default is logged out",
    "gemini-401/default is logged out",
    "gemini-429/default is rate-limited",
    "codex-429/default is rate-limited",
    "claude-429/default is rate-limited, so scripted-b/large took the task",
  ];
  for (const handover of handovers) assert.ok(text.includes(handover), text);
  assert.ok(fromChildren("passed along").at(-1)!.system.includes(persona("chain")));
  assert.deepEqual(processes(), []);

  const child = await startChild(session, { role: "external", prompt: "handed over [[say mine now]]" });
  assert.match(
    await settled(session, child),
    /mine now[^]*codex-429\/default is rate-limited, so claude-code\/haiku took the task/,
  );
  assert.doesNotMatch(await followUp(session, child, "stay there [[say staying]]", 2), /rate-limited/);
  const stayed = fromChildren("stay there").at(-1)!;
  assert.ok(stayed.client === "claude-code" && stayed.system.includes(persona("external")));
  await close(session, child);
});

test("the fallback takes over from a paused route, and says when it lacks the effort", async () => {
  const session = await web.session();
  const result = await web.until(async () => {
    const attempt = await waitFor(session, { role: "paused", prompt: "[[say stood in]]" });
    return !attempt.isError && attempt;
  });
  assert.match(result.text, /^stood in\n[^]*crashing\/default is paused, so scripted-b\/default took the task/);
  assert.match(
    (await waitFor(session, { role: "lesser", prompt: "x" })).text,
    /scripted-b\/small has no reasoning effort "high"/,
  );
});

test("a child that can no longer be replaced lets its CLI retry a rate limit", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  const child = await startChild(session, { role: "patient", prompt: "[[shell echo ran]]" });
  await settled(session, child);
  await sendMessage(session, child, "limited later [[fail 429]]");
  await web.until(() => fromChildren("limited later").length >= 3);
  await close(session, child);
});

test("nothing takes over once a tool has run", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  for (const status of [401, 429]) {
    const result = await waitFor(session, {
      role: "careful",
      prompt: `effect ${status} [[shell echo ran >> effect-${status}]][[fail ${status}]]`,
    });
    assert.ok(result.isError && result.text.includes("codex/default failed"), result.text);
    assert.equal(readFileSync(join(dsh.workspace, `effect-${status}`), "utf8"), "ran\n");
    assert.deepEqual([...new Set(fromChildren(`effect ${status}`).map((request) => request.client))], ["codex"]);
  }
});

test("budgets cover all beneath a delegation, on any model", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  const beneath = (args: object) => `[[say planning]]${call("subagent_role", { ...args, run_in_background: false })}`;
  const costly = [1, 2, 3].map((n) => `[[shell echo ${n}]]`).join("") + "[[hold never]]";
  assert.match(
    (await waitFor(session, { role: "thrifty", prompt: beneath({ role: "claude", prompt: costly }) })).text,
    /^planning\n\nNote: .*token budget: 440 used/,
  );
  assert.deepEqual(processes(), []);
  assert.match(
    (await waitFor(session, { role: "hasty", prompt: beneath({ role: "stubborn", prompt: "work" }) })).text,
    /time budget/,
  );
  assert.deepEqual(processes(), []);
});

test("dsh's own tools reach an external default", async () => {
  const session = await web.session();
  await applySettings(session, { roles, defaultProvider: "claude-code", defaultModel: "claude-mock-8" });
  const child = idIn(await invoke(session, "subagent", { prompt: "stock tool [[say stock]]", description: "stock" }));
  await settled(session, child);
  assert.equal(fromChildren("stock tool").at(-1)!.model, "claude-mock-8");
  assert.match((await close(session, child)).text, /process tree of claude-code/);
});

test("an agent changes nothing for a parent that is planning, whatever its route allows", async () => {
  const session = await web.session({ permission: "danger-full-access" });
  await session.setPlanMode(true);
  assert.match((await waitFor(session, { role: "trusted", prompt: "[[shell touch planned]]" })).text, /Read-only file system/);
  assert.ok(!existsSync(join(dsh.workspace, "planned")));
});

test("a child's model survives its eviction", async () => {
  const session = await web.session();
  await web.setRows([...rows, { id: "supervisor", config: { idleMs: 100 } }]);
  const child = await startChild(session, { provider: "claude-code", model: "claude-mock-9", prompt: "before eviction" });
  await settled(session, child);
  await web.until(() => processes().length === 0);
  await followUp(session, child, "after eviction", 2);
  assert.equal(fromChildren("after eviction").at(-1)!.model, "claude-mock-9");
  await close(session, child);
});

test("the manual's settings work", async () => {
  const session = await web.session();
  const manual = readFileSync(join(import.meta.dirname, "../../docs/roles.md"), "utf8");
  const config = /```yaml\n- id: subagent-director\n  config:\n([^`]+)/.exec(manual)![1]!;
  dsh.setSettings(`subagent-director:\n${config.replace(/^  /gm, "")}`);
  await web.until(async () => !(await waitFor(session, { role: "Code reviewer", prompt: "by the manual" })).isError);
  const { model, system, tools } = fromChildren("by the manual").at(-1)!;
  assert.ok(model.includes("sonnet") && system.includes("You review code.") && !tools.includes("Write"));
});

test("a route named in the call gets no more than the session, also after a restart without the row", async () => {
  const session = await web.session({ permission: "workspace-write" });
  const outside = (name: string) => join(agents.home, name);
  const touch = (name: string) => `[[shell touch ${outside(name)}]]`;
  await applySettings(session, { roles });
  await waitFor(session, { role: "trusted", prompt: touch("by-role") });
  const child = await startChild(session, { provider: "trusted", prompt: touch("by-call") });
  assert.match(await settled(session, child), /Read-only file system/);
  await session.prompt("flush");
  dsh.setRows([...rows, { id: "subagent-director", disabled: true }]);
  await web.restart();
  assert.match(await followUp(session, child, touch("later"), 2), /Read-only file system/);
  assert.deepEqual(
    ["by-role", "by-call", "later"].map((name) => existsSync(outside(name))),
    [true, false, false],
  );
});
