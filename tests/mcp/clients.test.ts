// The real Claude Code and Codex as clients, each set up by its line in the README.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { alive, binary, launch, offlineAgents, root, run, startMock, until, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";

const mock = await startMock();
const { env, home, bin, workspace: cwd, routes, processes } = offlineAgents(mock, ["claude-code", "codex"]);
const config = join(home, ".config", "dsh-supervisor", "config.yaml");
symlinkSync(binary, join(bin, "dsh-supervisor"));
for (const cli of ["claude", "codex"]) {
  const [line] = readFileSync(join(root, "README.md"), "utf8").match(new RegExp(`^${cli} mcp add .*`, "m"))!;
  const { code, stderr } = await run(["sh", "-c", line], { env, cwd });
  assert.equal(code, 0, stderr);
}

const delegation = (input: object) => `[[tool mcp__supervisor__subagent_role ${JSON.stringify(input)}]]`;
// Both ask before they call a server's tool, and here nobody would answer.
const claude = (prompt: string, ...args: string[]) =>
  launch(["claude", "-p", prompt, ...args, "--allowedTools", "mcp__supervisor"], { env, cwd });
const approved = 'mcp_servers.supervisor.default_tools_approval_mode="approve"';
const codex = (prompt: string) => launch(["codex", "exec", "--skip-git-repo-check", "-c", approved, prompt], { env, cwd });

test("with no config, Claude Code has Codex edit a file", async () => {
  const prompt = "[[write by-codex.txt hello]] [[say written]]";
  const { stdout, stderr } = await claude(delegation({ provider: "codex", prompt })).done;
  assert.match(stdout, /"status":"done","output":"written"/, stdout + stderr);
  assert.equal(readFileSync(join(cwd, "by-codex.txt"), "utf8"), "hello\n");
  await until(() => processes().length === 0);
});

test("an agent that has the server in its own settings gets no tools from it", async () => {
  const server = await connectMcp([binary, "mcp", "--access", "danger-full-access"], { env, cwd, name: "claude-code" });
  const prompt = delegation({ provider: "codex", prompt: "[[say too deep]]" });
  const results = await Promise.all(
    [{}, { provider: "codex" }].map((route) => server.call("subagent_role", { ...route, prompt })),
  );
  assert.deepEqual(
    results.map(({ route }) => route.provider),
    ["claude-code", "codex"],
  );
  assert.match(results[0].output, /No such tool/);
  assert.match(results[1].output, /unsupported call/);
  await server.client.close();
});

test("Codex hands a role to Claude Code", async () => {
  // Codex passes its servers almost no variables, and the mock's address is in one.
  const roles = { poet: { provider: "claude-code", persona: "You write verse." } };
  writeFile(config, { agents: routes, roles });
  const { stdout, stderr } = await codex(delegation({ role: "poet", prompt: "[[say a rhyme]]" })).done;
  assert.match(stdout, /"status":"done","output":"a rhyme"/, stdout + stderr);
  assert.ok(mock.requests.some(({ client, system }) => client === "claude-code" && system.includes("You write verse.")));
});

test("an approval is a form that Claude Code takes", async () => {
  writeFile(config, { agents: { demo: null } });
  const reply = { hookSpecificOutput: { hookEventName: "Elicitation", action: "accept", content: { decision: "Allow" } } };
  const hooks = { Elicitation: [{ hooks: [{ type: "command", command: `echo '${JSON.stringify(reply)}'` }] }] };
  const { stdout } = await claude(delegation({ provider: "demo", prompt: "permission" }), "--settings", JSON.stringify({ hooks }))
    .done;
  assert.match(stdout, /That was allowed/);
});

for (const [name, lead] of Object.entries({ claude, codex })) {
  test(`no process survives SIGKILL of ${name}`, async () => {
    const script = `echo $$ > ${name}.pid; exec sleep 600`;
    const agents = { sleeper: { command: ["sh", "-c", script], promptVia: "stdin" } };
    writeFile(config, { agents });
    writeFile(join(cwd, `${name}.pid`), "");
    lead(delegation({ provider: "sleeper", prompt: "x" }));
    const chain = [await until(() => Number(readFileSync(join(cwd, `${name}.pid`), "utf8")))];
    while (chain.length < 4) chain.push(Number((await run(["ps", "-o", "ppid=", "-p", String(chain.at(-1))], { env })).stdout));
    // From the agent up, these are its keeper, the server and the client.
    process.kill(chain[3], "SIGKILL");
    await until(() => !chain.some(alive));
  });
}
