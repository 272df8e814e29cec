// The plugin's share of a delegation and of a send_message. The built row runs on a stand-in for dsh 0.2 that does no work
// of its own and only calls the plugin where dsh would.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { apply } from "../dist/director.js";
import { cleanUp, scratch } from "../tests/support/cleanup.ts";

const WARM_UP = 500;
const RUNS = 3000;
const MODELS = Array.from({ length: 40 }, (_, n) => ({ id: `model-${n}` }));
const TOOL_NAMES = new Set(["read", "write", "edit", "bash", ...Array.from({ length: 26 }, (_, n) => `tool_${n}`)]);

function standIn(config) {
  const [listeners, tools, agents] = [new Map(), new Map(), new Map()];
  const [guards, variables, disposers] = [[], [], []];
  const emit = (event, ...args) => listeners.get(event)?.forEach((listener) => listener(...args));
  const waterfall = (event, args, value) =>
    (listeners.get(event) ?? []).reduceRight(
      (next, listener) => () => listener(...args, next),
      async () => value,
    )();

  const ctx = {
    get: (name) => services[name],
    emit,
    inject: (_, start) => start(ctx),
    effect: (start) => disposers.push(start()),
    on(event, listener) {
      listeners.set(event, [...(listeners.get(event) ?? []), listener]);
      return () => {};
    },
  };
  // What the plugin registers for one agent ends with it, and dsh runs it for that agent alone.
  const agentCtx = { get: (name) => (name === "tools" ? agentTools : services[name]), on() {} };
  const agentTools = {
    view: () => ({ knownNames: TOOL_NAMES, restrictableNames: TOOL_NAMES }),
    get() {},
    guard() {},
    restrict() {},
  };

  function load(session, options) {
    const agent = { id: session.id, session, options, ctx: agentCtx, status: "running", cancel() {}, async whenIdle() {} };
    agents.set(agent.id, agent);
    emit("agent/created", { agent });
    return agent;
  }

  function newSession(header, events = []) {
    const session = { id: randomUUID(), header, events, requestHeader: () => session.config && { config: session.config } };
    return session;
  }

  /** One turn of one step. */
  async function work(agent) {
    const log = (type, data) => {
      const event = { type, data, seq: agent.session.events.length };
      agent.session.events.push(event);
      emit("session/event", agent.session, event);
    };
    const step = { agent, signal: new AbortController().signal };
    const message = {
      id: randomUUID(),
      role: "user",
      content: [{ type: "text", text: "Review this." }],
      source: { kind: "user" },
    };
    emit("subagent/start", { id: agent.id });
    emit("agent/inbox/claimed", { agent, message });
    variables.forEach((variable) => variable({ agent }));
    await waterfall("system-prompt/assemble", [undefined, step], { sections: [], contexts: [], tools: [], variables: {} });
    log("user/message", (await waterfall("agent/pre-step", [step], { kind: "enter", messages: [message] })).messages[0]);
    agent.session.config = await waterfall("agent/request", [step], agent.options);
    assert.equal(agent.session.config.reasoningEffort, "high");
    log("assistant/message", { message: { content: [], source: agent.session.config }, usage: { inputTokens: 100 } });
    log("turn/end", { reason: { kind: "completed" } });
    emit("subagent/end", { id: agent.id, stopReason: "completed" });
    agents.delete(agent.id);
    return { output: [{ type: "text", text: "Fine." }], stopReason: "completed" };
  }

  const main = load(newSession({}), { provider: "provider-0", model: "model-0" });
  const childHeader = { origin: "subagent", parentSession: main.id, delegationDepth: 1 };
  const home = scratch();
  const installAnchor = join(home, "package.json");
  writeFileSync(installAnchor, JSON.stringify({ version: "0.2.1" }));
  let latest;
  const services = {
    dshHomePath: () => home,
    agents: { get: (id) => agents.get(id), list: () => [] },
    profileContext: { installAnchor, home, dir: home, patchPath: join(home, "cordis.patch.yml"), overlays: [] },
    systemPrompt: { section() {}, getSectionOrder: () => 0, variable: (_, value) => variables.push(value) },
    commands: { register() {} },
    loader: {
      import: async () => ({
        KNOWN_SESSION_EVENT_TYPES: new Set(),
        readProfilePatches: () => [],
        composeEntries: () => [{ id: "subagent-director", config }],
      }),
      entries: () => [{ options: { id: "subagent-director", config } }],
    },
    tools: {
      register: (tool) => tools.set(tool.name, tool),
      get: (name) => tools.get(name),
      guard: (guard) => guards.push(guard),
      view: agentTools.view,
    },
    llm: {
      listProviders: () => Array.from({ length: 8 }, (_, n) => ({ id: `provider-${n}` })),
      listModels: async () => MODELS,
      resolveModelInfo: async () => ({ reasoning: { efforts: [{ id: "high" }] } }),
    },
    subagents: {
      list: () => ["spawn"],
      getProvider: (name) => ({ name, prepareContinuable: true, capabilities: { agentOptions: true, depthLimit: true } }),
      async startActivation({ label, delivery, request: { agentOptions } }) {
        latest = newSession(childHeader, [{ type: "subagent/descriptor", seq: 0, data: { mode: "continuable", label } }]);
        const agent = load(latest, agentOptions);
        const result = work(agent);
        if (delivery === "parent") await result;
        return { childId: agent.id, result, async dispose() {} };
      },
      async drainChildren() {},
    },
  };
  apply(ctx, config);
  return {
    delegate: (args) => tools.get("subagent_role").execute(args, { agent: main, signal: new AbortController().signal }),
    sendMessage() {
      for (const guard of guards) assert.equal(guard({ name: "send_message", arguments: { agent_id: latest.id } }), undefined);
      return work(load(latest, {}));
    },
    /** The parent takes a step between two calls, which is no part of either. */
    step: () => waterfall("agent/pre-step", [{ agent: main }], { kind: "enter", messages: [] }),
    unload: () => Promise.all(disposers.map((dispose) => dispose())),
  };
}

async function measure(dsh, action) {
  const times = [];
  for (let run = 0; run < WARM_UP + RUNS; run++) {
    const start = performance.now();
    await action();
    times.push(performance.now() - start);
    await dsh.step();
  }
  const sorted = times.slice(WARM_UP).sort((a, b) => a - b);
  return [0.5, 0.99].map((share) => sorted[Math.floor(share * RUNS)].toFixed(3)).join(" / ");
}

const role = (n) => ({
  displayName: `Role ${n}`,
  description: "Reviews a change and lists its faults, the worst first.",
  persona: "You review {{code}} with care. ".repeat(40),
  provider: "provider-7",
  model: "model-39",
  reasoningEffort: "high",
  toolFilter: { deny: ["write", "edit"] },
  fallback: [{ model: "model-1" }],
  timeoutMs: 600_000,
  maxTokens: 1_000_000,
});

console.log(
  "Median / 99th percentile in ms\n\n| Roles | One-shot delegation | Continuable delegation | send_message |\n|---|---|---|---|",
);
for (const count of [6, 600]) {
  const roles = Object.fromEntries(Array.from({ length: count }, (_, n) => [`role-${n}`, role(n)]));
  const dsh = standIn({ roles, backgroundMode: "continuable" });
  const call = { prompt: "Review this.", role: `Role ${count - 1}` };
  const figures = [
    await measure(dsh, () => dsh.delegate({ ...call, run_in_background: false })),
    await measure(dsh, () => dsh.delegate(call)),
    await measure(dsh, dsh.sendMessage),
  ];
  console.log(`| ${count} | ${figures.join(" | ")} |`);
  await dsh.unload();
}
cleanUp();
