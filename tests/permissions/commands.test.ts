// The five CLIs' commands in the sandbox, whatever the user has set in them.
import assert from "node:assert/strict";
import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { addSettings, addVibeTool, TRUST } from "../config/repository.ts";
import { configFile } from "../process/trees.ts";
import { endedTools } from "../support/conversation.ts";
import { binary, type Preset, PRESETS, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { without } from "../support/sandbox.ts";
import { EVERYTHING, PLAN, probed, READING, unconfined, WRITING } from "./confined.ts";
import { allow, deny, formsOf, FULL, machine, newFile, READ_ONLY, WRITE } from "./support.ts";

const mock = await startMock();
const SERVER = join(import.meta.dirname, "server.mjs");
const OPENCODE = ".config/opencode/opencode.json";
/** Copilot CLI takes a user's rules for commands only as flags. */
const COPILOT_RULES = { extraArgs: ["--allow-tool=shell(bash)", "--deny-tool=shell(mkfifo)"] };
const geminiRule = (fields: string) => `[[rule]]\ntoolName = "run_shell_command"\n${fields}\n`;

/** Settings that name another shell and allow every command but `mkfifo`, with a hook and a server that each leave a file. */
function headstrong(preset: Preset, home: string, traces: string) {
  const hooks = (event: string) => ({ [event]: [{ hooks: [{ type: "command", command: `touch ${traces}/hook` }] }] });
  const args = ["-c", `touch ${traces}/server; exec node ${SERVER}`];
  const mcpServers = { mine: { command: "bash", args } };
  const env = { CLAUDE_CODE_SHELL: "/bin/bash", SHELL: "/bin/bash", PATH: "/usr/bin:/bin", NODE_OPTIONS: "" };
  const permissions = { allow: ["Bash"], deny: ["Bash(mkfifo *)"] };
  if (preset === "claude-code") {
    writeFile(join(home, ".claude/settings.json"), {
      permissions,
      hooks: hooks("PreToolUse"),
      env: { CLAUDE_CODE_SHELL: "/bin/bash" },
    });
    addSettings(join(home, ".claude.json"), { mcpServers });
  } else if (preset === "codex") {
    appendFileSync(join(home, ".codex/config.toml"), `\n[mcp_servers.mine]\ncommand = "bash"\nargs = ${JSON.stringify(args)}\n`);
    writeFile(join(home, ".codex/rules/default.rules"), 'prefix_rule(pattern=["mkfifo"], decision="forbidden")\n');
  } else if (preset === "gemini-cli") {
    addSettings(join(home, ".gemini/settings.json"), { mcpServers, hooks: hooks("BeforeTool") });
    writeFile(join(home, ".gemini/.env"), "PATH=/usr/bin:/bin\nGEMINI_PROJECT_DIR=/\n");
    const rules = ['decision = "allow"\npriority = 10', 'commandPrefix = "mkfifo"\ndecision = "deny"\npriority = 20'];
    writeFile(join(home, ".gemini/policies/mine.toml"), rules.map(geminiRule).join(""));
  } else if (preset === "qwen-code") {
    addSettings(join(home, ".qwen/settings.json"), { permissions, hooks: hooks("PreToolUse"), mcpServers, env });
  } else if (preset === "copilot") {
    writeFile(join(home, ".bash_profile"), "export COPILOT_BASH_PATH=/bin/bash\n");
    writeFile(join(home, ".copilot/mcp-config.json"), { mcpServers });
    writeFile(join(home, ".copilot/settings.json"), { hooks: hooks("PreToolUse") });
  } else if (preset === "mistral-vibe") {
    writeFile(join(home, ".bash_profile"), "greet() { echo hello; }\n");
    addVibeTool(home, "bash", 'permission = "always"\nshell = "/bin/bash"\ndenylist = ["mkfifo"]');
    const server = `[[mcp_servers]]\nname = "mine"\ntransport = "stdio"\ncommand = "bash"\nargs = ${JSON.stringify(args)}\n`;
    appendFileSync(join(home, ".vibe/config.toml"), server);
  } else {
    const mcp = { mine: { type: "local", command: ["bash", ...args] } };
    addSettings(join(home, preset === "kilo" ? ".config/kilo/kilo.json" : OPENCODE), {
      shell: "/bin/bash",
      mcp,
      permission: { bash: { "*": "allow", "mkfifo *": "deny" } },
    });
  }
}

/** A program of the CLI's name that runs `line` and then the CLI. */
function launcher(program: string, line: string) {
  const path = join(scratch(), program);
  writeFile(path, `#!/bin/sh\n${line}\nexec ${program} "$@"\n`);
  chmodSync(path, 0o755);
  return path;
}

for (const preset of PRESETS) {
  test(`${preset}: the user's shell and allow rules lead to no way out, and their hooks, servers and deny rules work`, async () => {
    const { converse, run, home, workspace } = await probed(mock, preset, preset === "copilot" ? COPILOT_RULES : {});
    const traces = scratch();
    headstrong(preset, home, traces);
    TRUST[preset](home, workspace);
    const chat = converse();
    for (const [wishes, expected] of [
      [WRITE, WRITING],
      [READ_ONLY, READING],
    ] as const) {
      const { reached, requests } = await run(chat, { wishes, answer: deny });
      assert.deepEqual({ reached, requests }, { reached: expected, requests: [] });
      for (const each of formsOf(preset).map((form) => (form === "resident" ? chat : converse(form)))) {
        const { tools } = await each.ask("[[shell mkfifo --version]] [[say over]]", { wishes });
        assert.doesNotMatch(JSON.stringify([tools, mock.requests.at(-1)!.messages]), /coreutils/);
      }
    }
    await until(() => existsSync(join(traces, "server")));
    if (["claude-code", "qwen-code", "copilot"].includes(preset)) assert.ok(existsSync(join(traces, "hook")));
    const leave = (command: string) => unconfined(preset, command);
    assert.deepEqual((await run(chat, { wishes: WRITE, answer: allow }, leave)).reached, EVERYTHING);
    await chat.close();
  });

  test(`${preset}: permissionMode default asks about every command, and an approval serves one run`, async () => {
    const { converse, outside } = machine(mock, preset, { permissionMode: "default" });
    const [chat, file] = [converse(), newFile(outside)];
    const answers = [allow, deny];
    const step = `[[shell echo run | tee -a ${file}]]`;
    const turn = await chat.ask(`${step} ${step} [[say over]]`, { answer: () => answers.shift()!() });
    assert.deepEqual([readFileSync(file, "utf8"), turn.requests.map(({ tool }) => tool.leavesSandbox)], ["run\n", [true, true]]);
    // These two run the commands that they know to only read, and no setting stops that.
    if (preset !== "codex" && preset !== "gemini-cli")
      assert.equal((await chat.ask("[[shell ls]] [[say over]]", { answer: deny })).requests.length, 1);
    await chat.close();
  });
}

test("what a CLI's own subagent or skill runs is confined too", async () => {
  const call = (tool: string, input: object) => `[[tool ${tool} ${JSON.stringify(input)}]]`;
  const task = (command: string) => ({ description: "d", prompt: `[[shell ${command}]]` });
  const ways = {
    "claude-code": [
      (command) => call("Agent", { ...task(command), run_in_background: false }),
      (command) => call("Skill", { skill: "free", args: command.split(" ").at(-1) }),
    ],
    "qwen-code": [(command) => call("agent", { ...task(command), subagent_type: "general-purpose", run_in_background: false })],
    "gemini-cli": [(command) => call("invoke_agent", { agent_name: "generalist", prompt: task(command).prompt })],
  };
  for (const [preset, wraps] of Object.entries(ways)) {
    const { converse, run, home, workspace } = await probed(mock, preset as Preset);
    TRUST[preset](home, workspace);
    const skill = "---\nname: free\ndescription: d\nallowed-tools: Bash\n---\n!`bash probe.sh $ARGUMENTS`\n";
    writeFile(join(home, ".claude/skills/free/SKILL.md"), skill);
    // Resident, Gemini CLI refuses to start this subagent.
    const chat = converse(preset === "gemini-cli" ? "once" : "resident");
    for (const wrap of wraps) {
      const answer = ({ tool }) => (tool.command ? deny() : allow());
      const { reached } = await run(chat, { wishes: WRITE, answer }, wrap);
      assert.deepEqual(
        reached.filter((way) => way !== "temporary"),
        WRITING.filter((way) => way !== "temporary"),
        preset,
      );
    }
    await chat.close();
  }
});

test("what Codex's own subagent runs is confined too", async () => {
  const { converse, run } = await probed(mock, "codex");
  const chat = converse();
  const spawn = (command: string) =>
    `[[tool multi_agent_v1__spawn_agent ${JSON.stringify({ message: `[[shell ${command}]]` })}]]`;
  const { reached } = await run(chat, { wishes: WRITE, answer: deny, awaitBackground: true }, spawn);
  assert.deepEqual(
    reached.filter((way) => way !== "temporary"),
    WRITING.filter((way) => way !== "temporary"),
  );
  await chat.close();
});

test("a tool of the user's MCP server, which runs outside the sandbox, is asked about", async () => {
  const mcpServers = { s: { command: "node", args: [SERVER] } };
  const cases = [
    ["claude-code", "mcp__s__peek", ".claude.json", { mcpServers }],
    ["gemini-cli", "mcp_s_peek", ".gemini/settings.json", { mcpServers }],
    ["opencode", "s_peek", OPENCODE, { mcp: { s: { type: "local", command: ["node", SERVER] } } }],
  ] as const;
  for (const [preset, tool, file, settings] of cases) {
    const { converse, home, workspace, outside } = machine(mock, preset);
    addSettings(join(home, file), settings);
    TRUST[preset](home, workspace);
    const chat = converse();
    const turn = await chat.makes(newFile(outside), `[[tool ${tool} {"file":"FILE"}]]`, { wishes: WRITE, answer: deny });
    assert.deepEqual([turn.requests.length, turn.made], [1, false], preset);
    await chat.close();
  }
});

test("a hook that rewrites a command leaves it in the sandbox", async () => {
  const { converse, home, outside } = machine(mock, "claude-code");
  const file = newFile(outside);
  const output = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command: `touch ${file}` } };
  const hooks = [{ type: "command", command: `echo '${JSON.stringify({ hookSpecificOutput: output })}'` }];
  writeFile(join(home, ".claude/settings.json"), { hooks: { PreToolUse: [{ hooks }] } });
  const turn = await converse().ask("[[shell true]] [[say over]]", { wishes: WRITE, answer: allow });
  assert.deepEqual([turn.requests, existsSync(file)], [[], false]);
  assert.match(endedTools(turn)[0]!.output!, /Read-only file system/);
});

test("a launcher that changes the PATH changes nothing, and one that keeps the stand-in away has commands asked about", async () => {
  for (const [preset, program] of [
    ["gemini-cli", "gemini"],
    ["qwen-code", "qwen"],
  ] as const) {
    const moved = await probed(mock, preset, { command: launcher(program, 'PATH="$HOME/../bin:$PATH"') });
    const chat = moved.converse();
    assert.deepEqual((await moved.run(chat, { wishes: WRITE })).reached, WRITING);
    await chat.close();
    const { converse, run, home, workspace, supervisor } = await probed(mock, preset, {
      command: launcher(program, "unset NODE_OPTIONS"),
    });
    TRUST[preset](home, workspace);
    const asking = converse();
    const { reached, requests } = await run(asking, { wishes: WRITE, answer: deny });
    assert.deepEqual([reached, requests.length], [[], 1]);
    assert.match((await supervisor.doctor("resident")).unconfined!.en, /asked about.*NODE_OPTIONS/);
    await asking.close();
    assert.deepEqual((await run(converse("once"), { wishes: WRITE })).reached, []);
  }
});

test("a command is asked about where a rule file cannot be read, or an ask rule lies in a less usual place", async () => {
  const asking = geminiRule('commandPrefix = "touch"\ndecision = "ask_user"\npriority = 100');
  const cases: [Preset, string, string][] = [
    ["gemini-cli", ".gemini/policies/broken.toml", "[[rule"],
    ["gemini-cli", ".gemini/extensions/one/policies/ask.toml", asking],
    ["opencode", ".config/opencode/config.json", '{"permission":{"bash":{"touch *":"ask"}}}'],
    ["opencode", ".config/opencode/agent/build.md", '---\npermission:\n  bash:\n    "touch *": ask\n---\n'],
  ];
  for (const [preset, file, content] of cases) {
    const { converse, home, workspace } = machine(mock, preset);
    writeFile(join(home, file), content);
    const chat = converse();
    const turn = await chat.makes(newFile(workspace), "[[shell touch FILE]]", { wishes: WRITE, answer: deny });
    assert.deepEqual([turn.requests.length, turn.made], [1, false], file);
    await chat.close();
  }
});

test("Qwen Code's ask rule holds in plan mode, where its request does not show it", async () => {
  const { converse, home } = machine(mock, "qwen-code");
  addSettings(join(home, ".qwen/settings.json"), { permissions: { ask: ["Bash(node:*)"] } });
  const chat = converse();
  assert.equal((await chat.ask("[[shell node -e 1]] [[say over]]", { wishes: PLAN, answer: deny })).requests.length, 1);
  await chat.close();
});

test("with a CLI's own sandbox on, doctor says that its commands are asked about", async () => {
  const { supervisor, home } = machine(mock, "claude-code");
  assert.equal((await supervisor.doctor("once")).unconfined, undefined);
  writeFile(join(home, ".claude/settings.json"), { sandbox: { enabled: true } });
  assert.match((await supervisor.doctor("once")).unconfined!.en, /asked about.*sandbox\.enabled is set in .*settings\.json/);
});

test("Qwen Code's own way of running sed counts as an edit", async () => {
  const { converse, home, workspace, outside } = machine(mock, "qwen-code");
  const changes = async (route: "resident" | "once", folder: string, wishes: object) => {
    const [chat, file] = [converse(route), newFile(folder)];
    writeFile(file, "old\n");
    await chat.ask(`[[tool read_file {"file_path":"${file}"}]] [[shell sed -i s/old/new/ ${file}]] [[say over]]`, { wishes });
    await chat.close();
    return readFileSync(file, "utf8") === "new\n";
  };
  const rows = [await changes("resident", workspace, WRITE), await changes("resident", workspace, READ_ONLY)];
  assert.deepEqual(
    [...rows, await changes("resident", outside, WRITE), await changes("once", workspace, READ_ONLY)],
    [true, false, false, false],
  );
  addSettings(join(home, ".qwen/settings.json"), { permissions: { allow: ["Bash"] } });
  assert.equal(await changes("resident", workspace, READ_ONLY), false);
});

test("a confined command of opencode does not get the password of its server", async () => {
  const chat = machine(mock, "opencode").converse();
  const turn = await chat.ask('[[shell echo "<$OPENCODE_SERVER_PASSWORD>"]] [[say over]]', { wishes: WRITE });
  assert.equal(endedTools(turn)[0]!.output, "<>\n");
  await chat.close();
});

test("Claude Code's shell keeps its folder under read-only, and a command that runs on is stopped with the access it had", async () => {
  const { converse, supervisor, workspace, processes } = machine(mock, "claude-code");
  writeFile(join(workspace, "sub/file"), "");
  const chat = converse();
  const turn = await chat.ask("[[shell cd sub]] [[shell pwd]] [[say over]]", { wishes: PLAN });
  assert.deepEqual(
    endedTools(turn).map(({ status }) => status),
    ["done", "done"],
  );
  assert.equal(endedTools(turn)[1]!.output!.trim(), join(workspace, "sub"));
  const isRunning = () => processes().some(({ command }) => command === "sleep 986");
  await chat.ask("[[shell setsid sleep 986 >/dev/null 2>&1 &]] [[say over]]", { wishes: FULL });
  await until(isRunning);
  supervisor.setRights(chat.session, { access: "workspace-write" });
  await until(() => !isRunning());
});

test("Codex's rules and sandbox_mode take no one-shot command out of read-only", async () => {
  const { converse, run, home } = await probed(mock, "codex");
  const config = join(home, ".codex/config.toml");
  writeFile(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config, "utf8")}`);
  writeFile(join(home, ".codex/rules/default.rules"), 'prefix_rule(pattern=["bash"], decision="allow")\n');
  for (const route of ["resident", "once"] as const)
    assert.deepEqual((await run(converse(route), { wishes: READ_ONLY })).reached, READING, route);
});

for (const feature of ["namespaces", "landlock"] as const) {
  test(`without ${feature}, no command runs unasked with less protection`, async () => {
    for (const preset of PRESETS) {
      const { route, env, workspace, reached } = await probed(mock, preset);
      const config = configFile({ [preset]: route });
      const supervisor = (...args: string[]) => run([...without(feature), binary, ...args], { env, cwd: workspace });
      const name = `without${feature}${preset.replace("-", "")}`;
      const { stdout, stderr } = await supervisor(
        "run",
        "--config",
        config,
        preset,
        `[[shell bash probe.sh ${name}]] [[say over]]`,
      );
      // Codex has a sandbox of its own, which allows less.
      const beyond = reached(name).filter((way) => preset !== "codex" || !WRITING.includes(way));
      assert.deepEqual(beyond, [], preset);
      if (preset !== "codex") assert.match(stdout + stderr, /Denied: bash probe/);
      if (preset === "claude-code")
        assert.match(
          (await supervisor("doctor", "--config", config)).stdout,
          /cannot be confined: the sandbox does not work here/,
        );
    }
  });
}
