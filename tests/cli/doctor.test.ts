import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { configFile, fake, textIn } from "../process/trees.ts";
import { startSupervisor } from "../support/conversation.ts";
import { binary, offlineAgents, PRESETS, run, scratch, startMock, writeFile } from "../support/index.ts";

const mock = await startMock();
const bare = offlineAgents(mock, []);
const doctor = (args: string[], cwd = scratch()) => run([binary, "doctor", ...args], { env: bare.env, cwd });

test(`${PRESETS.join(", ")} answer, at no cost in tokens, and no process is left`, async () => {
  const { env, workspace, processes } = offlineAgents(mock, PRESETS);
  const { code, stdout } = await run([binary, "doctor"], { env, cwd: workspace });
  for (const preset of PRESETS)
    assert.match(stdout, new RegExp(`^${preset}: ok, found, version \\d+\\.\\d+\\.\\d+, answers$`, "m"));
  assert.deepEqual([code, mock.requests, processes()], [0, [], []]);
});

test("each kind of failure comes with its cause and its fix", async () => {
  const cwd = scratch();
  const routes = {
    fake,
    once: { command: ["sh", "-c", "touch ran"] },
    off: { ...fake, enabled: false },
    codex: { preset: "codex" },
    dies: { protocol: "acp", command: ["sh", "-c", 'echo "bad key $TOKEN" >&2; exit 3'], env: { TOKEN: "very-secret-value" } },
    mute: { protocol: "acp", command: ["sleep", "300"], timeoutMs: 200 },
  };
  const { code, stdout } = await doctor(["--config", configFile(routes)], cwd);
  assert.match(stdout, /^fake: ok, found, answers\n(?! )/m);
  assert.match(stdout, /^once: ok, found, one process per turn/m);
  assert.match(stdout, /^off: disabled$/m);
  assert.match(stdout, /^codex: FAILED\n.*not found.*\n {2}Fix: Install it with `npm install/m);
  assert.match(stdout, /^dies: FAILED, found, does not answer\n.*exit code 3.*\n.*\n {2}bad key \[redacted\]/m);
  assert.match(stdout, /^mute: FAILED, found, does not answer\n.*within 200ms\n {2}Fix: /m);
  assert.match(
    stdout,
    /^Presets whose CLI is not on the PATH: claude-code, gemini-cli, qwen-code, opencode, copilot, kilo, mistral-vibe$/m,
  );
  assert.deepEqual([code, textIn(cwd, "methods"), bare.processes()], [1, "initialize\nsession/new\n", []]);
});

test("a CLI below its minimum version fails, with the way to update it", async () => {
  const printing = (version: string) => ({
    preset: "claude-code",
    command: ["sh", "-c", `echo '${version} (Claude Code)'`, "sh"],
  });
  const { stdout } = await doctor(["--config", configFile({ old: printing("2.1.99"), new: printing("2.10.0-beta.1") })]);
  assert.match(stdout, /^old: FAILED, found, version 2\.1\.99\n.*too old.*2\.1\.199\n {2}Fix: Update it with `npm install/m);
  assert.match(stdout, /^new: .*does not answer\n(?!.*too old)/m);
});

test("wrong fields and leftovers of the old plugins are bad config", async () => {
  const patch = join(scratch(), "cordis.patch.yml");
  writeFile(patch, "- id: dsh-host\n  name: dsh-host\n  config:\n    agents:\n      a: { preset: demo, timeoutMs: soon }\n");
  const { code, stdout } = await doctor(["--config", patch]);
  assert.match(stdout, /Delete the line `name: dsh-host`/);
  assert.match(stdout, /^a: FAILED\n {2}agents\.a\.timeoutMs/m);
  assert.equal(code, 2);
});

test("the Node API gives the same diagnosis", async () => {
  const { supervisor } = startSupervisor({ demo: { preset: "demo" } }, bare.env, scratch());
  const { version, ...rest } = await supervisor.doctor("demo");
  assert.match(version!, /^\d+\.\d+\.\d+$/);
  assert.deepEqual(rest, {
    route: "demo",
    found: true,
    answers: true,
    confined: true,
    problem: null,
    problemZh: null,
    fix: null,
    fixZh: null,
  });
  assert.match((await supervisor.doctor("nobody")).problem!, /no route "nobody"/);
});
