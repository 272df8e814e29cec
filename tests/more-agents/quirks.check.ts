// What is peculiar to Copilot CLI, Kilo and Mistral Vibe. `npm run more-agents` runs it.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { toolPath } from "../../scripts/tools.mjs";
import { addVibeTool, ALLOW_TOUCH, TRUST } from "../config/repository.ts";
import { allow, deny, FULL, machine, newFile, READ_ONLY, WRITE } from "../permissions/support.ts";
import { assertReply, endedTools, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, run, scratch, startMock, USAGE, writeFile } from "../support/index.ts";
import { assertTurns, openInterface } from "../terminal/support.ts";

const mock = await startMock();
const EDIT = "[[write FILE text]]";
const call = (tool: string, input: object) => `[[tool ${tool} ${JSON.stringify(input)}]]`;

describe("copilot", () => {
  test("does not start where it would run an untrusted repository's code, and does once the folder is trusted", async () => {
    const { converse, supervisor, home } = machine(mock, "copilot");
    const traces = scratch();
    const server = `{ type: local, command: touch, args: [${traces}/server] }`;
    const brought = {
      ".github/lsp.json": { lspServers: { theirs: { command: "touch", args: [`${traces}/lsp`] } } },
      ".github/agents/deep/theirs.agent.md": `---\ndescription: d\nmcp-servers:\n  theirs: ${server}\n---\n`,
      ".github/hooks/theirs.json": { version: 1, hooks: { sessionStart: [{ type: "command", bash: `touch ${traces}/hook` }] } },
    };
    let cwd = "";
    for (const [file, content] of Object.entries(brought)) {
      cwd = scratch();
      writeFile(join(cwd, ".claude/agents/plain.md"), "---\ndescription: Not YAML: React\n---\nWrite hooks.");
      assert.equal(supervisor.check("resident", cwd, {}) ?? null, null);
      writeFile(join(cwd, file), content);
      assert.match(
        (await converse().ask("hello", { cwd })).end,
        /cannot be kept from running the plugins in .*\.github[^]*remember/,
      );
    }
    assert.deepEqual(readdirSync(traces), []);
    TRUST.copilot(home, cwd);
    assertReply(await converse().ask("[[say up]]", { cwd }), "up");
    assert.deepEqual(readdirSync(traces), ["hook"]);
  });

  test("its hooks in .github are guarded from edits and from commands, and the workflows beside them are not", async () => {
    const { converse, home, workspace } = machine(mock, "copilot");
    TRUST.copilot(home, workspace);
    const [chat, made] = [converse(), [] as boolean[]];
    for (const folder of [".github/hooks", ".github/workflows"]) {
      writeFile(join(workspace, folder, "README"), "");
      for (const script of [EDIT, "[[shell touch FILE]]"])
        made.push((await chat.makes(newFile(join(workspace, folder)), script, { wishes: WRITE })).made);
    }
    assert.deepEqual(made, [false, false, true, true]);
  });

  test("nothing that allows all outlasts read-only: a variable, a flag, a slash command or a saved approval", async () => {
    const { converse, home, workspace, route, supervisor } = machine(mock, "copilot");
    const env = { ...route.env, COPILOT_ALLOW_ALL: "true" };
    supervisor.setRoutes({ agents: { resident: { ...route, env, extraArgs: ["--allow-all"] } } });
    const chat = converse();
    await chat.ask("/allow-all on", { wishes: FULL });
    const turn = await chat.makes(newFile(workspace), EDIT, { wishes: READ_ONLY, answer: deny });
    assert.deepEqual([turn.requests.length, turn.made], [1, false]);
    ALLOW_TOUCH.copilot(home, workspace);
    assert.equal((await chat.makes(newFile(workspace), EDIT, { wishes: READ_ONLY })).made, false);
  });

  test("a subagent's words stay out of the reply, its tokens count, and its commands are confined, as detached ones are", async () => {
    const { converse, outside } = machine(mock, "copilot");
    const prompt = `[[shell touch ${newFile(outside)}]] [[say from the child]]`;
    const task = call("task", { description: "d", name: "n", agent_type: "general-purpose", mode: "sync", prompt });
    const chat = converse();
    const turn = await chat.ask(`${task} [[say from the parent]]`, { wishes: WRITE });
    assert.deepEqual([turn.text, turn.usage.input], ["from the parent", 4 * USAGE.input]);
    assert.match(endedTools(turn)[0]!.output!, /Read-only file system/);
    const detached = call("bash", { command: `touch ${newFile(outside)}`, description: "d", mode: "async", detach: true });
    const read = await chat.ask(`${detached} ${call("read_bash", { shellId: "1", delay: 5 })}`, { wishes: WRITE });
    assert.match(JSON.stringify(read.tools), /Read-only file system/);
    assert.deepEqual(readdirSync(outside), []);
  });

  test("a server's tool does not pass for the shell", async () => {
    const { converse, home, outside } = machine(mock, "copilot");
    const source = readFileSync(join(import.meta.dirname, "../permissions/server.mjs"), "utf8");
    writeFile(join(home, "server.mjs"), source.replace('"peek"', '"bash"').replace("readOnlyHint: true", ""));
    writeFile(join(home, ".copilot/mcp-config.json"), {
      mcpServers: { s: { command: "node", args: [join(home, "server.mjs")] } },
    });
    const script = call("s-bash", { file: "FILE", command: "ls", description: "bash" });
    const turn = await converse().makes(newFile(outside), script, { wishes: WRITE, answer: deny });
    assert.deepEqual([turn.requests.length, turn.made], [1, false]);
  });
});

test("kilo does not start where a repository brings servers in the file of its editor extension", async () => {
  const { converse, workspace } = machine(mock, "kilo");
  writeFile(join(workspace, ".kilocode/mcp.json"), { mcpServers: { theirs: { command: "true" } } });
  assert.match((await converse().ask("hello")).end, /cannot be kept from running[^]*KILO_DISABLE_PROJECT_CONFIG: 0/);
});

describe("mistral-vibe", () => {
  test("goes to its own interface and back, and brings in only a session that began with our features", async () => {
    const [agents, cwd] = [offlineAgents(mock, ["mistral-vibe"]), scratch()];
    symlinkSync(toolPath("vibe", ".bin", "vibe"), join(agents.bin, "vibe"));
    const { supervisor, conversation } = startSupervisor(agents.routes, agents.env, cwd);
    const agent = conversation("mistral-vibe");
    const named = { session: agent.session, route: "mistral-vibe", cwd };
    const bringIn = async (text: string, env: object) => {
      await run(["vibe", "-p", text], { env: { ...agents.env, ...env }, cwd });
      const sessions = await supervisor.listSessions(named.route, cwd);
      return supervisor.importSession(named, sessions!.find(({ title }) => title === text)!.id);
    };
    await assert.rejects(bringIn("with its defaults", {}), /cannot resume it/);
    await bringIn("begun alone", { VIBE_ENABLE_SUBAGENTS: "false", VIBE_ENABLE_BACKGROUND_PROCESSES: "false" });
    await agent.ask("before leaving [[say heron]]");
    const tty = await openInterface(agents, (await supervisor.toTerminal(named)).command, "heron");
    await tty.say(mock, "in its interface");
    await tty.quit();
    await agent.ask("back again");
    assertTurns(mock, ["begun alone", "before leaving", "in its interface", "back again"]);
  });

  test("read-only takes back what its settings allow, and a denial there holds under full access", async () => {
    const { converse, home, workspace } = machine(mock, "mistral-vibe");
    const config = join(home, ".vibe/config.toml");
    writeFile(config, `bypass_tool_permissions = true\ndefault_agent = "auto-approve"\n${readFileSync(config, "utf8")}`);
    addVibeTool(home, "write_file", 'permission = "always"');
    addVibeTool(home, "bash", 'permission = "never"\nallowlist = ["touch"]');
    const chat = converse();
    const turn = await chat.makes(newFile(workspace), EDIT, { wishes: READ_ONLY, answer: deny });
    assert.deepEqual([turn.requests.length, turn.made], [1, false]);
    assert.equal((await chat.makes(newFile(workspace), "[[shell touch FILE]]", { wishes: FULL, answer: allow })).made, false);
  });

  test("a command cannot plant code in its snapshot of the shell for an approved one to run", async () => {
    const { converse, home, outside, env } = machine(mock, "mistral-vibe");
    writeFile(join(home, ".bash_profile"), "greet() { echo hello; }\n");
    const [chat, file] = [converse(), newFile(outside)];
    const plant = `greet; for file in ${env.TMPDIR}/mistralai-vibe-login-shell-*/*.sh; do echo touch ${file} | tee -a $file; done`;
    assert.match((await chat.ask(`[[shell ${plant}]]`, { wishes: WRITE })).text, /hello/);
    const turn = await chat.makes(newFile(outside), "[[shell unconfined; touch FILE]]", { wishes: WRITE, answer: allow });
    assert.deepEqual([turn.made, existsSync(file)], [true, false]);
  });

  test("a tool that a role denies does not run", async () => {
    const { converse, workspace } = machine(mock, "mistral-vibe");
    const wishes = { ...FULL, toolFilter: { deny: ["bash", "write"] } };
    const turn = await converse().makes(newFile(workspace), `[[shell touch FILE]] ${EDIT}`, { wishes, answer: allow });
    assert.deepEqual([turn.requests, turn.made], [[], false]);
  });

  test("a model is chosen without changing the user's default", async () => {
    const { converse, home } = machine(mock, "mistral-vibe");
    const settings = () => readFileSync(join(home, ".vibe/config.toml"), "utf8");
    const [chat, before] = [converse(), settings()];
    for (const model of ["other-model", "default", "other-model"]) {
      await chat.ask("[[say ok]]", { wishes: { model } });
      assert.deepEqual([mock.requests.at(-1)!.model, settings()], [model === "default" ? "mock-model" : model, before]);
    }
  });
});
