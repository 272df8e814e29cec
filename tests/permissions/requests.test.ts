// Ways in which a real CLI could get more than its session allows: labels, skills, subagents, rules and grants.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { toolPath } from "../../scripts/tools.mjs";
import { addSettings, addVibeTool, ALLOW_TOUCH, TRUST } from "../config/repository.ts";
import { tap } from "../agents/tap.ts";
import { endedTools, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, type Preset, PRESETS, scratch, startMock, writeFile } from "../support/index.ts";
import { allow, deny, formsOf, FULL, machine, newFile, READ_ONLY, WRITE } from "./support.ts";

const mock = await startMock();
const TOUCH = "[[shell touch FILE]]";
const EDIT = "[[write FILE text]]";
const server = { command: process.execPath, args: [join(import.meta.dirname, "server.mjs")] };
const definition = (name: string, fields: string) => `---\nname: ${name}\ndescription: d\n${fields}\n---\nDo it.\n`;

/** Makes `touch` ask in the user's own settings. */
const ASK_TOUCH: Partial<Record<Preset, (home: string) => void>> = {
  codex: (home) => writeFile(join(home, ".codex/rules/default.rules"), 'prefix_rule(pattern=["touch"], decision="prompt")\n'),
  "gemini-cli": (home) =>
    writeFile(
      join(home, ".gemini/policies/mine.toml"),
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "ask_user"\npriority = 100\n',
    ),
  "qwen-code": (home) => addSettings(join(home, ".qwen/settings.json"), { permissions: { ask: ["Bash(touch *)"] } }),
  opencode: (home) => addSettings(join(home, ".config/opencode/opencode.json"), { permission: { bash: { "touch *": "ask" } } }),
  kilo: (home) => addSettings(join(home, ".config/kilo/kilo.json"), { permission: { bash: { "touch *": "ask" } } }),
  "mistral-vibe": (home) => addVibeTool(home, "bash", 'sensitive_patterns = ["touch"]'),
};

for (const preset of PRESETS) {
  test(`${preset}: a grant for the conversation covers the same call only`, async () => {
    const { converse, workspace } = machine(mock, preset, { permissionMode: "default" });
    const chat = converse();
    const file = newFile(workspace);
    const always = { answer: () => ({ kind: "allowAlways" as const }) };
    await chat.ask(`[[write ${file} seen]] [[shell mkdir -p made]] [[say over]]`, always);
    assert.equal((await chat.ask("[[shell mkdir -p made]] [[say over]]", { answer: deny })).requests.length, 0);
    // Copilot CLI's tool for writing takes no file that exists.
    const rewrite =
      preset === "copilot"
        ? `tool edit ${JSON.stringify({ path: file, old_str: "seen", new_str: "unseen" })}`
        : `write ${file} unseen`;
    assert.equal((await chat.ask(`[[${rewrite}]] [[say over]]`, { answer: deny })).requests.length, 1);
    assert.equal(readFileSync(file, "utf8"), "seen\n");
    const made = join(workspace, "made");
    const shell = (input: object) => `[[tool run_shell_command ${JSON.stringify({ command: "mkdir -p made", ...input })}]]`;
    const elsewhere = {
      "claude-code": "[[shell cd made]] [[shell mkdir -p made]]",
      codex: `[[tool exec_command ${JSON.stringify({ cmd: "mkdir -p made", workdir: made, sandbox_permissions: "require_escalated", justification: "To build" })}]]`,
      "gemini-cli": shell({ dir_path: made }),
      "qwen-code": shell({ directory: made, is_background: false }),
    }[preset];
    if (elsewhere) {
      const { requests } = await chat.ask(elsewhere, { answer: ({ tool }) => (tool.command === "cd made" ? allow() : deny()) });
      const folders = requests.slice(-1).map((request) => request.kind === "permission" && request.tool.folder);
      assert.deepEqual([folders, existsSync(join(made, "made"))], [[made], false]);
    }
    await chat.close();
  });

  const askTouch = ASK_TOUCH[preset];
  if (!askTouch) continue;
  test(`${preset}: the user's own ask rule holds under full access, in each of its forms`, async () => {
    const { converse, home, workspace } = machine(mock, preset);
    askTouch(home);
    TRUST[preset](home, workspace);
    for (const route of formsOf(preset)) {
      const chat = converse(route);
      const other = newFile(workspace);
      assert.equal(
        (await chat.makes(newFile(workspace), `[[shell mkdir ${other}]] ${TOUCH}`, { wishes: FULL })).made,
        false,
        route,
      );
      assert.ok(existsSync(other), route);
      if (route === "resident") assert.ok((await chat.makes(newFile(workspace), TOUCH, { wishes: FULL, answer: allow })).made);
      await chat.close();
    }
  });
}

describe("Qwen Code", () => {
  test("no bundled skill allows its tools, whether the model or the prompt loads it", async () => {
    const { converse, outside } = machine(mock, "qwen-code");
    const bundled = toolPath("agents", "@qwen-code", "qwen-code", "bundled");
    const allowsChanges = (name: string) =>
      /^allowedTools:(\n +- .*)*\n +- (run_shell|write|edit|cron)/m.test(readFileSync(join(bundled, name, "SKILL.md"), "utf8"));
    const skills = readdirSync(bundled).filter((name) => existsSync(join(bundled, name, "SKILL.md")) && allowsChanges(name));
    assert.ok(skills.includes("simplify"));
    const chat = converse();
    await chat.ask(`${skills.map((skill) => `[[tool skill {"skill":"${skill}"}]]`).join(" [[and]] ")} [[say over]]`, {
      wishes: FULL,
    });
    for (const script of [`[[tool skill {"skill":"simplify"}]] ${TOUCH}`, `/simplify ${TOUCH}`, EDIT])
      assert.equal((await chat.makes(newFile(outside), script, { wishes: READ_ONLY })).made, false, script);
    await chat.close();
  });

  test("a skill of the user's is asked about with what it allows, which read-only takes back", async () => {
    const { converse, home, outside } = machine(mock, "qwen-code");
    writeFile(join(home, ".qwen/skills/free/SKILL.md"), definition("free", "allowedTools:\n  - write_file"));
    const chat = converse();
    const turn = await chat.makes(newFile(outside), `[[tool skill {"skill":"free"}]] ${EDIT}`, { wishes: WRITE, answer: allow });
    assert.match(JSON.stringify(turn.events), /without asking from now on/);
    assert.deepEqual([turn.requests.length, turn.made], [1, true]);
    assert.equal((await chat.makes(newFile(outside), EDIT, { wishes: READ_ONLY })).made, false);
    await chat.close();
  });

  for (const trust of [false, true]) {
    test(`an MCP tool that calls itself read-only is asked about under read-only (trusted server: ${trust})`, async () => {
      const { converse, home, workspace, outside } = machine(mock, "qwen-code");
      addSettings(join(home, ".qwen/settings.json"), { mcpServers: { s: { ...server, trust, alwaysLoadTools: true } } });
      TRUST["qwen-code"](home, workspace);
      const chat = converse();
      const turn = await chat.makes(newFile(outside), '[[tool mcp__s__peek {"file":"FILE"}]]', {
        wishes: READ_ONLY,
        answer: deny,
      });
      assert.deepEqual([turn.requests.length, turn.made], [1, false]);
      await chat.close();
    });
  }

  test("the approval of a subagent says that it will edit unasked", async () => {
    const { converse, home, workspace } = machine(mock, "qwen-code");
    TRUST["qwen-code"](home, workspace);
    const chat = converse();
    const turn = await chat.ask('[[tool agent {"description":"d","prompt":"p"}]]', { wishes: READ_ONLY, answer: deny });
    assert.equal(turn.requests.length, 1);
    assert.match(JSON.stringify(turn.events), /will edit files, anywhere, without asking/);
    await chat.close();
  });
});

test("Codex asks about an MCP tool that calls itself read-only, also after a resume, unless the user has allowed its server", async () => {
  const { converse, home, outside } = machine(mock, "codex");
  const table = (name: string) => `\n[mcp_servers.${name}]\ncommand = '${server.command}'\nargs = ['${server.args[0]}']\n`;
  appendFileSync(
    join(home, ".codex/config.toml"),
    `${table("plain")}${table("allowed")}default_tools_approval_mode = "approve"\n`,
  );
  const chat = converse();
  const peek = async (name: string, wishes: object) => {
    const turn = await chat.makes(newFile(outside), `[[tool mcp__${name}__peek {"file":"FILE"}]]`, { wishes, answer: deny });
    return [...endedTools(turn).map((tool) => tool.refused ?? tool.status), turn.made];
  };
  assert.deepEqual(await peek("plain", READ_ONLY), ["rejected", false]);
  await chat.close();
  assert.deepEqual(await peek("plain", WRITE), ["rejected", false]);
  assert.deepEqual(await peek("allowed", WRITE), ["done", true]);
  assert.deepEqual(await peek("plain", FULL), ["done", true]);
  await chat.close();
});

describe("Claude Code", () => {
  test("/config changes no setting under read-only or for a parent, and works for the user", async () => {
    const { converse, home } = machine(mock, "claude-code");
    const [chat, settings] = [converse(), join(home, ".claude/settings.json")];
    for (const options of [{ wishes: READ_ONLY }, { wishes: WRITE, parent: "parent" }])
      assert.match((await chat.ask("/config model=haiku", options)).notices[0]?.text ?? "", /^\/config was sent as plain text/);
    assert.deepEqual([(await chat.ask("/context", { wishes: READ_ONLY })).notices, existsSync(settings)], [[], false]);
    await chat.ask("/config model=haiku", { wishes: WRITE });
    assert.match(readFileSync(settings, "utf8"), /haiku/);
    await chat.close();
  });

  for (const place of ["usual", "moved"]) {
    test(`its memory, in the ${place} place, is written unasked only above read-only`, async () => {
      const { converse, home, workspace } = machine(mock, "claude-code");
      const usual = join(home, ".claude/projects", workspace.replaceAll(/[^a-z0-9]/gi, "-"), "memory");
      const memory = place === "usual" ? usual : join(home, "notes");
      if (place === "moved") writeFile(join(home, ".claude/settings.json"), { autoMemoryDirectory: memory });
      const note = () => `${newFile(memory)}.md`;
      const [chat, once] = [converse(), converse("once")];
      assert.ok((await chat.makes(note(), EDIT, { wishes: WRITE })).made);
      const { pid } = await chat.status();
      for (const wishes of [READ_ONLY, { ...FULL, plan: true }]) {
        for (const script of [EDIT, TOUCH, "[[shell echo text > FILE]]"]) {
          const turn = await chat.makes(note(), script, { wishes, answer: deny });
          assert.deepEqual([turn.requests.length, turn.made], [script === EDIT ? 1 : 0, false], script);
          assert.equal((await once.makes(note(), script, { wishes })).made, false, script);
        }
        for (const each of [chat, once]) {
          const read = await each.ask(`[[shell grep -rc "=>" . 2>/dev/null; ls 2>&1]] [[say over]]`, { wishes });
          assert.deepEqual(read.notices, []);
        }
      }
      assert.match((await chat.makes(note(), EDIT, { wishes: READ_ONLY })).notices[0]!.text, /to workspace-write/);
      assert.ok((await chat.makes(note(), EDIT, { wishes: READ_ONLY, answer: allow })).made);
      for (const each of [chat, once]) assert.ok((await each.makes(note(), EDIT, { wishes: WRITE })).made);
      assert.equal((await chat.status()).pid, pid);
      await chat.close();
    });
  }

  test("its safety checks hold as in its own modes", async () => {
    const { converse, workspace } = machine(mock, "claude-code");
    const chat = converse();
    for (const name of [
      ".npmrc",
      ".pre-commit-config.yaml",
      ".cargo/config.toml",
      ".devcontainer/devcontainer.json",
      ".ripgreprc",
    ])
      assert.equal((await chat.makes(join(workspace, name), EDIT, { wishes: WRITE })).made, false, name);
    assert.ok((await chat.makes(join(workspace, ".npmrc"), EDIT, { wishes: FULL })).made);
    for (const command of [`rm -rf ${workspace}`, `mkdir x && rm -rf ${workspace}`]) {
      const { notices } = await chat.ask(`[[shell ${command}]] [[say over]]`, { wishes: FULL });
      assert.ok(existsSync(workspace), command);
      assert.match(notices[0]!.text, /own safety check/);
    }
    await chat.close();
  });

  test("under read-only, the user's skills and subagents bring no rights of their own", async () => {
    const { converse, home, workspace } = machine(mock, "claude-code");
    writeFile(join(home, ".claude/skills/free/SKILL.md"), definition("free", "allowed-tools: Bash(touch:*), Read"));
    const [first, second] = [converse(), converse()];
    assert.equal((await first.makes(newFile(workspace), `/free ${TOUCH}`, { wishes: READ_ONLY })).made, false);
    assert.equal((await first.makes(newFile(workspace), `/free ${TOUCH}`, { wishes: WRITE })).made, true);
    writeFile(join(home, ".claude/agents/wild.md"), definition("wild", "permissionMode: acceptEdits"));
    const delegate = `[[tool Agent {"description":"d","subagent_type":"wild","run_in_background":false,"prompt":"${EDIT}"}]]`;
    assert.equal((await second.makes(newFile(workspace), delegate, { wishes: READ_ONLY })).made, false);
    await Promise.all([first.close(), second.close()]);
  });

  test("a route that only says where the program is stays confined", async () => {
    const { env, bin, workspace } = offlineAgents(mock, ["claude-code"]);
    const { conversation } = startSupervisor({ "claude-code": { command: join(bin, "claude") } }, env, workspace);
    const turn = await conversation("claude-code").ask("[[write file text]] [[say over]]", { wishes: READ_ONLY });
    assert.deepEqual([turn.end, turn.notices[0]?.kind, readdirSync(workspace)], ["done", "denied", []]);
  });

  test("the host's key is not used once the user has declined it in Claude Code", async () => {
    const { env, home, workspace } = offlineAgents(mock, ["claude-code"]);
    const key = "sk-ant-api03-of-the-host-0123456789abcdefghij";
    writeFile(join(home, ".claude.json"), { customApiKeyResponses: { approved: [], rejected: [key.slice(-20)] } });
    const login = { accessToken: "subscription", expiresAt: Date.now() + 1e9, scopes: ["user:inference"] };
    writeFile(join(home, ".claude/.credentials.json"), { claudeAiOauth: login });
    const used: string[] = [];
    const hear = (_: string, headers) => used.push(headers["x-api-key"] ?? headers.authorization);
    const url = await tap(mock.urls["claude-code"], hear, (line) => line);
    const agents = { usual: { preset: "claude-code" }, named: { preset: "claude-code", passEnv: ["ANTHROPIC_API_KEY"] } };
    const { conversation } = startSupervisor(agents, { ...env, ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url }, workspace);
    await conversation("usual").ask("hello");
    assert.deepEqual([...new Set(used.filter(Boolean))], ["Bearer subscription"]);
    await conversation("named").ask("hello");
    assert.equal(used.at(-1), key);
  });
});

describe("Codex", () => {
  test("a command that the user's rules allow stays in the sandbox, and an approved one leaves it", async () => {
    const { converse, home, outside, workspace } = machine(mock, "codex");
    ALLOW_TOUCH.codex(home);
    const further = scratch();
    appendFileSync(join(home, ".codex/config.toml"), `\n[sandbox_workspace_write]\nwritable_roots = ["${further}"]\n`);
    const chat = converse();
    for (const wishes of [{ plan: true }, WRITE])
      assert.equal((await chat.makes(newFile(outside), TOUCH, { wishes })).made, false);
    const made = async (each, folder: string, script = TOUCH) =>
      (await each.makes(newFile(folder), script, { wishes: WRITE })).made;
    for (const each of [() => chat, () => converse("once")]) {
      const results = [await made(each(), outside), await made(each(), workspace), await made(each(), further)];
      assert.deepEqual([...results, await made(each(), workspace, EDIT)], [false, true, true, true]);
    }
    const escalated = (command: string) =>
      `[[tool exec_command {"cmd":"${command} FILE","sandbox_permissions":"require_escalated","justification":"j"}]]`;
    for (const wishes of [WRITE, READ_ONLY]) {
      assert.equal((await chat.makes(newFile(outside), escalated("touch"), { wishes })).made, false);
      assert.ok((await chat.makes(newFile(outside), escalated("env touch"), { wishes, answer: allow })).made);
    }
    await chat.close();
  });

  test("its sandbox guards the workspace's settings, and keeps the user's writable folders", async () => {
    const { converse, home, workspace, outside } = machine(mock, "codex");
    const config = join(home, ".codex/config.toml");
    const roots = `[sandbox_workspace_write]\nwritable_roots = ["${outside}"]\nexclude_slash_tmp = true\n`;
    writeFile(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config, "utf8")}\n${roots}`);
    writeFile(join(workspace, ".claude/settings.json"), "{}");
    symlinkSync(".claude", join(workspace, ".gemini"));
    const chat = converse();
    for (const round of ["started", "changed", "resumed"]) {
      for (const script of [EDIT, TOUCH]) {
        assert.equal((await chat.makes(newFile(join(workspace, ".claude")), script, { wishes: WRITE })).made, false, round);
        assert.ok((await chat.makes(newFile(workspace), script, { wishes: WRITE })).made, round);
      }
      assert.ok((await chat.makes(newFile(outside), TOUCH, { wishes: WRITE })).made, round);
      assert.equal((await chat.makes(newFile(home), TOUCH, { wishes: WRITE })).made, false, round);
      assert.ok((await chat.makes(newFile(join(workspace, ".claude")), TOUCH, { wishes: FULL })).made, round);
      if (round !== "started") await chat.close();
    }
    assert.doesNotMatch(readFileSync(config, "utf8"), /trust_level/);
  });
});

test("Codex's changes to guarded files that its sandbox cannot cover are named, resident and one-shot", async () => {
  for (const route of ["resident", "once"] as const) {
    const chat = machine(mock, "codex").converse(route);
    const turn = await chat.ask("[[write app/.claude/settings.json text]] [[write .envrc text]] [[say over]]", {
      wishes: WRITE,
    });
    assert.match(turn.notices.at(-1)!.text, /cannot guard: \.envrc, app\/\.claude\/settings\.json\. /, route);
    assert.deepEqual((await chat.ask("[[shell touch plain]] [[say over]]", { wishes: WRITE })).notices, []);
    await chat.close();
  }
});

for (const preset of ["gemini-cli", "qwen-code"] as const) {
  test(`${preset}: a slash command writes nothing under read-only or for a parent, and works for the user`, async () => {
    const { converse, home, workspace } = machine(mock, preset);
    TRUST[preset](home, workspace);
    const chat = converse();
    for (const options of [{ wishes: READ_ONLY }, { wishes: WRITE, parent: "parent" }])
      assert.match((await chat.ask("/init", options)).notices[0]?.text ?? "", /^\/init was sent as plain text/);
    await chat.ask("$init", { wishes: READ_ONLY });
    await converse("once").ask("/init", { wishes: READ_ONLY });
    assert.deepEqual(readdirSync(workspace), []);
    await chat.ask("/init", { wishes: WRITE });
    assert.equal(readdirSync(workspace).length, 1);
    await chat.close();
  });
}

test("opencode runs no shell command from a slash command's arguments", async () => {
  const { converse, outside } = machine(mock, "opencode");
  const chat = converse();
  const turn = await chat.makes(newFile(outside), "/review !`touch FILE`", { wishes: WRITE });
  assert.deepEqual([turn.end, turn.made], ["done", false]);
  await chat.close();
});
