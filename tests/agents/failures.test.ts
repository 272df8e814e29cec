// The real CLIs behind stand-ins that refuse as the vendors' APIs do. Each failure has its cause, and the next message works.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { COMMANDS } from "../support/agents.ts";
import { assertReply, noticeKinds, readTurn, startSupervisor } from "../support/conversation.ts";
import { type Refusal, startGateway } from "../support/gateway.ts";
import { binary, offlineAgents, PATIENCE_MS, type Preset, PRESETS, run, startMock, until, writeFile } from "../support/index.ts";

const anthropic = (status: number, type: string, message: string, headers = {}) => ({
  status,
  headers,
  body: { type: "error", error: { type, message } },
});
const openai = (status: number, type: string, code: string | null, message: string, headers = {}) => ({
  status,
  headers,
  body: { error: { message, type, param: null, code } },
});
const google = (code: number, status: string, message: string) => ({ status: code, body: { error: { code, message, status } } });

const HOURS = { "retry-after": "7200" };
const OPENAI = {
  login: openai(401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided: du***my."),
  spent: openai(402, "unknown_error", "invalid_request_error", "Insufficient Balance"),
  limited: openai(429, "requests", "rate_limit_exceeded", "Rate limit reached for requests", HOURS),
  overloaded: openai(503, "server_error", null, "The engine is currently overloaded, please try again later."),
  tooLong: openai(
    400,
    "invalid_request_error",
    "context_length_exceeded",
    "Your input exceeds the context window of this model.",
  ),
  malformed: openai(400, "invalid_request_error", "unknown_parameter", "Unknown parameter: 'x'."),
};
const OPENCODE = { ...OPENAI, spent: openai(429, "usage_limit_reached", null, "The usage limit has been reached", HOURS) };
const REFUSALS: Record<Preset, Record<keyof typeof OPENAI, Refusal>> = {
  "claude-code": {
    login: anthropic(401, "authentication_error", "invalid x-api-key"),
    spent: anthropic(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    limited: anthropic(429, "rate_limit_error", "This request would exceed your organization's rate limit.", {
      "retry-after": "30",
    }),
    overloaded: anthropic(529, "overloaded_error", "Overloaded"),
    tooLong: anthropic(413, "request_too_large", "Request exceeds the maximum allowed number of bytes."),
    malformed: anthropic(400, "invalid_request_error", "x: Extra inputs are not permitted"),
  },
  codex: {
    ...OPENAI,
    spent: {
      status: 429,
      body: {
        error: {
          type: "usage_limit_reached",
          message: "The usage limit has been reached",
          plan_type: "plus",
          resets_at: 4_102_444_800,
        },
      },
    },
    limited: { ...OPENAI.limited, headers: {} },
  },
  "gemini-cli": {
    login: google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    spent: google(429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."),
    limited: google(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."),
    overloaded: google(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    tooLong: google(400, "INVALID_ARGUMENT", "Request payload size exceeds the limit: 819200 bytes."),
    malformed: google(400, "INVALID_ARGUMENT", 'Invalid JSON payload received. Unknown name "x".'),
  },
  "qwen-code": OPENAI,
  opencode: OPENCODE,
  copilot: OPENAI,
  kilo: OPENCODE,
  // It does not wait for hours.
  "mistral-vibe": { ...OPENAI, limited: { ...OPENAI.limited, headers: {} } },
};

const mock = await startMock();
const gateways = {} as Record<Preset, Awaited<ReturnType<typeof startGateway>>>;
for (const preset of PRESETS) mock.urls[preset] = (gateways[preset] = await startGateway(mock.urls[preset])).url;
const { env, workspace } = offlineAgents(mock);
const { supervisor, conversation } = startSupervisor(
  Object.fromEntries(PRESETS.map((preset) => [preset, { preset, timeoutMs: PATIENCE_MS }])),
  env,
  workspace,
);

for (const preset of PRESETS) {
  describe(preset, () => {
    const [chat, gateway, refusals] = [conversation(preset), gateways[preset], REFUSALS[preset]];
    after(chat.close);

    /** Gives the failure of a turn that meets `refusal`. */
    async function meet(refusal: Refusal, options = {}) {
      gateway.refuses = () => refusal;
      const turn = await chat.ask("[[say never]]", options).finally(() => (gateway.refuses = undefined));
      assert.ok(turn.failure?.hint, turn.end);
      assert.doesNotMatch(turn.end, /\{"/);
      return turn.failure;
    }

    test("a rate limit is shown while the CLI waits, and a fallback does not wait for it or for an outage", async () => {
      assertReply(await chat.ask("remember-me [[say noted]]"), "noted");
      // Codex does not retry one.
      if (preset !== "codex") {
        gateway.refuses = () => refusals.limited;
        const waiting = await chat.ask("[[say never]]", { onEvent: (event, turn) => event.type === "notice" && turn.cancel() });
        assert.deepEqual([waiting.end, noticeKinds(waiting)[0]], ["cancelled", "retry"]);
      }
      assert.equal((await meet(refusals.limited, { replaceable: true })).cause, "rateLimit");
      assert.equal((await meet(refusals.overloaded, { replaceable: true })).cause, "unavailable");
    });

    test("a malformed request is told in words", async () => {
      assert.match((await meet(refusals.malformed)).message, /rejected the request: .*\bx\b/);
      assertReply(await chat.ask("[[say well]]"), "well");
    });

    test("an empty account and a refused key end the turn, and a new process goes on with the session", async () => {
      const { pid } = await chat.status();
      const spent = await meet(refusals.spent);
      assert.match(spent.message, preset === "codex" ? /used up: .*try again at .*2100/i : /used up: /);
      const login = await meet(refusals.login);
      assert.deepEqual([spent.cause, login.cause], ["rateLimit", "auth"]);
      const next = await chat.ask("[[say back]]");
      assertReply(next, "back");
      assert.ok(!noticeKinds(next).includes("rebuilt") && (await chat.status()).pid !== pid);
    });

    test("a command that reads stdin ends", async () => {
      const turn = await chat.ask("[[shell cat; echo read-$((1+1))]]", { wishes: { access: "danger-full-access" } });
      assert.match(turn.text, /read-2/);
    });

    test("after a paste that the API refuses, /compact and the next message work", async () => {
      gateway.refuses = ({ body }) => body.length > 800_000 && refusals.tooLong;
      const paste = Array.from({ length: 80_000 }, (_, n) => `pasted${n}`).join(" ");
      const refused = await chat.ask(`${paste}\n[[say never]]`);
      // These two cut the paste down by themselves, and go on.
      if (preset === "kilo" || preset === "mistral-vibe") return assertReply(await chat.ask("[[say still here]]"), "still here");
      assert.equal(refused.failure?.cause, "limit", refused.end.slice(0, 500));
      const compact = supervisor.prompt({
        session: chat.session,
        route: preset,
        cwd: workspace,
        messages: [],
        purpose: "compact",
      });
      assert.equal((await readTurn(compact)).end, "done");
      assertReply(await chat.ask("[[say still here]]"), "still here");
      const sent = mock.requests.at(-1)!.userTexts.join("\n");
      assert.ok(sent.includes("remember-me") && !sent.includes("pasted7"));
    });
  });
}

/** One CLI with a home of its own, whose settings file is changed by `edit`. */
function alone(preset: Preset, file: string, edit: (text: string) => string | object, variables = {}) {
  const agents = offlineAgents(mock, [preset]);
  const path = join(agents.home, file);
  writeFile(path, edit(existsSync(path) ? readFileSync(path, "utf8") : ""));
  gateways[preset].refuses = undefined;
  return {
    ...agents,
    ...startSupervisor({ [preset]: { preset, timeoutMs: PATIENCE_MS } }, { ...agents.env, ...variables }, agents.workspace),
  };
}

const codexWith = (line: string, variables = {}) =>
  alone("codex", ".codex/config.toml", (text) => text.replace(/^env_key.*/m, line), variables);

/** Whatever a CLI would send to its vendor ends at the stand-in, which is no proxy. */
const offline = (preset: Preset) => ({ HTTPS_PROXY: gateways[preset].url, NO_PROXY: "127.0.0.1" });

const geminiWith = (settings: object) =>
  alone("gemini-cli", ".gemini/settings.json", (text) => ({ ...JSON.parse(text), ...settings }), offline("gemini-cli"));

test("Codex uses a login that was made after it had been refused", async () => {
  const { home, conversation: open } = codexWith("requires_openai_auth = true", { OPENAI_API_KEY: undefined });
  const logIn = (key: string) => writeFile(join(home, ".codex/auth.json"), { auth_mode: "apikey", OPENAI_API_KEY: key });
  gateways.codex.refuses = ({ headers }) => headers.authorization !== "Bearer new-key" && OPENAI.login;
  const chat = open("codex");
  logIn("old-key");
  assert.equal((await chat.ask("[[say never]]")).failure?.cause, "auth");
  logIn("new-key");
  assertReply(await chat.ask("[[say welcome]]"), "welcome");
});

test("Codex uses CODEX_API_KEY as `codex exec` does, and the stored login stays", async () => {
  const variables = { OPENAI_API_KEY: undefined, CODEX_API_KEY: "key-of-the-job" };
  const { home, conversation: open } = codexWith("requires_openai_auth = true", variables);
  const stored = join(home, ".codex/auth.json");
  writeFile(stored, { auth_mode: "apikey", OPENAI_API_KEY: "stored-key" });
  gateways.codex.refuses = ({ headers }) => headers.authorization !== "Bearer key-of-the-job" && OPENAI.login;
  assertReply(await open("codex").ask("[[say welcome]]"), "welcome");
  assert.equal(JSON.parse(readFileSync(stored, "utf8")).OPENAI_API_KEY, "stored-key");
});

test("Codex goes on over HTTPS when a proxy refuses its WebSocket", async () => {
  const { conversation: open } = codexWith("supports_websockets = true\nstream_max_retries = 2");
  assertReply(await open("codex").ask("[[say through]]", { replaceable: true }), "through");
  assert.ok(gateways.codex.upgrades > 0);
});

test("the advice names the variable that Codex misses, and no other vendor's key", async () => {
  const { conversation: open } = codexWith('env_key = "MY_GATEWAY_KEY"', { MY_GATEWAY_KEY: "withheld-value" });
  const { failure } = await open("codex").ask("[[say never]]");
  assert.match(failure!.hint!, /passEnv: \[MY_GATEWAY_KEY\]/);
  assert.doesNotMatch(failure!.hint!, /ANTHROPIC|codex login/);
});

test("Gemini CLI without its Google login says so at once, also to the doctor", async () => {
  const gemini = geminiWith({ security: { auth: { selectedType: "oauth-personal" } } });
  const { failure } = await gemini.conversation("gemini-cli").ask("[[say never]]");
  assert.deepEqual([failure?.stage, failure?.cause], ["handshake", "auth"]);
  assert.match((await gemini.supervisor.doctor("gemini-cli")).fix!, /sign in/);
});

test("Gemini CLI with only its key goes on after a restart, although it will not load its session", async () => {
  const chat = geminiWith({ security: {} }).conversation("gemini-cli");
  assertReply(await chat.ask("key-alone [[say one]]"), "one");
  await chat.close();
  assertReply(await chat.ask("after-the-key [[say two]]"), "two");
  assert.match(mock.requestsWith("after-the-key").at(-1)!.userTexts.join(), /key-alone/);
  await chat.close();
});

test("Gemini CLI in its own sandbox is refused with the setting to change", async () => {
  const { failure } = await geminiWith({ tools: { sandbox: "docker" } })
    .conversation("gemini-cli")
    .ask("[[say never]]");
  assert.deepEqual([failure?.stage, failure?.cause], ["config", "invalid"]);
  assert.match(failure!.hint!, /GEMINI_SANDBOX/);
});

test("a Claude subscription that is used up names the time of its reset", async () => {
  const login = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-dummy", ...offline("claude-code") };
  const { conversation: open } = alone("claude-code", ".claude/settings.json", () => ({}), login);
  gateways["claude-code"].refuses = () =>
    anthropic(429, "rate_limit_error", "This request would exceed your account's rate limit.", {
      ...HOURS,
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": String(Math.floor(Date.now() / 1000) + 7200),
    });
  assert.match((await open("claude-code").ask("[[say never]]")).end, /used up: .*resets \d/);
});

test("a temporary folder that cannot be written is named, and no installation is advised", async () => {
  const { env: own, workspace: cwd } = offlineAgents(mock, ["claude-code"]);
  const { stderr } = await run([binary, "run", "claude-code", "hi"], { env: { ...own, TMPDIR: "/dev/null/tmp" }, cwd });
  assert.match(stderr, /temporary folder `\/dev\/null\/tmp[^]*TMPDIR/);
  assert.doesNotMatch(stderr, /npm install/);
});

test("opencode's retry after a cut stream is shown, and repeats no text", async () => {
  const { conversation: open } = alone("opencode", ".config/opencode/opencode.json", String);
  let retries = 0;
  const chat = open("opencode");
  const turn = await chat.ask("[[cut]]", {
    onEvent: (event, running) => event.type === "notice" && ++retries === 2 && running.cancel(),
  });
  assert.deepEqual([turn.end, turn.text.split("word0 ").length], ["cancelled", 2]);
  await chat.close();
});

for (const preset of ["opencode", "qwen-code"] as const) {
  test(`${preset}: the log that tells of its retries is left out of its stderr`, async () => {
    const { env: own, workspace: cwd, bin } = offlineAgents(mock, [preset]);
    gateways[preset].refuses = undefined;
    const command = join(bin, "noisy");
    writeFileSync(command, `#!/bin/sh\necho a warning >&2\nexec ${COMMANDS[preset]} "$@"\n`, { mode: 0o755 });
    const chat = startSupervisor({ noisy: { preset, command } }, own, cwd).conversation("noisy");
    assertReply(await chat.ask("[[say up]]"), "up");
    const { pid, stderr } = await chat.status();
    // On a busy machine, Qwen Code warns of its own stalls.
    assert.equal(stderr?.replaceAll(/\n\[perf\].*/g, ""), "a warning");
    // Qwen Code's launcher is not the process that answers.
    if (preset === "qwen-code") return chat.close();
    const turn = chat.ask(`[[hold ${preset}-log]]`);
    await until(() => mock.requestsWith(`${preset}-log`).length > 0);
    process.kill(pid!, "SIGKILL");
    const { failure, end } = await turn;
    assert.equal(failure?.stderr, "a warning", end);
  });
}

test("six opencodes start at once on a new data folder", async () => {
  const { conversation: open } = alone("opencode", ".config/opencode/opencode.json", String);
  const chats = Array.from({ length: 6 }, () => open("opencode"));
  for (const turn of await Promise.all(chats.map((chat) => chat.ask("[[say up]]")))) assertReply(turn, "up");
  await Promise.all(chats.map((chat) => chat.close()));
});
