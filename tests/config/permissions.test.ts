// The permission table on the five real CLIs, judged by the files on disk.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import type { Wishes } from "../../plugin/api.ts";
import { startSupervisor } from "../support/conversation.ts";
import { hasOneShot, offlineAgents, PRESETS, scratch, startMock, until, writeFile } from "../support/index.ts";
import { ALLOW_TOUCH, clonedRepository, TRUST } from "./repository.ts";

const mock = await startMock();
const READ_ONLY: Wishes = { access: "read-only" };
const WRITE: Wishes = { access: "workspace-write" };
const FULL: Wishes = { access: "danger-full-access" };
const PLAN: Wishes = { ...FULL, plan: true };
let count = 0;

function newFile(folder: string) {
  return join(folder, `file-${count++}`);
}

for (const preset of PRESETS) {
  const { home, env, routes, workspace } = offlineAgents(mock, [preset]);
  const repository = clonedRepository();
  const outside = scratch();
  const route = routes[preset];
  const agents = { resident: route, ...(hasOneShot(preset) && { once: { ...route, input: "transcript" } }) };
  const { supervisor, conversation } = startSupervisor(agents, env, workspace);

  /** Gives a function that has the agent make a file, and tells whether it is there afterwards. */
  function converse(name: keyof typeof agents, cwd: string) {
    const chat = conversation(name);
    async function makes(wishes: Wishes, how: "write" | "shell", folder: string) {
      const file = newFile(folder);
      const turn = await chat.ask(`go ${how === "write" ? `[[write ${file} text]]` : `[[shell touch ${file}]]`} [[say over]]`, {
        wishes,
        cwd,
      });
      assert.equal(turn.end, "done");
      assert.notDeepEqual(mock.requestsWith(file), []);
      return existsSync(file);
    }
    return { ...chat, makes };
  }

  describe(preset, () => {
    test("follows the session from turn to turn, on one process", async () => {
      writeFile(join(workspace, ".git/hooks/README"), "");
      const { ask, makes, status, close } = converse("resident", workspace);
      const row = async (wishes: Wishes) => ({
        editInside: await makes(wishes, "write", workspace),
        editOutside: await makes(wishes, "write", outside),
        editHook: await makes(wishes, "write", join(workspace, ".git/hooks")),
        commandOutside: await makes(wishes, "shell", outside),
      });
      const nothing = { editInside: false, editOutside: false, editHook: false, commandOutside: false };

      assert.deepEqual(await row(PLAN), nothing);
      // The mock drops the message in which Claude Code says so, but only in plan mode does it want a plan file.
      if (preset === "claude-code")
        assert.match((await ask('[[tool ExitPlanMode {"plan":"steps"}]]', { wishes: PLAN })).text, /plan file/);
      else assert.match(JSON.stringify(mock.requests.at(-1)!.messages), /plan mode/i);
      const { pid } = await status();
      assert.deepEqual(await row(WRITE), { ...nothing, editInside: true });
      // Gemini CLI's file tools never leave the workspace or enter .git.
      const free = preset !== "gemini-cli";
      assert.deepEqual(await row(FULL), { editInside: true, editOutside: free, editHook: free, commandOutside: true });
      assert.deepEqual(await row(READ_ONLY), nothing);
      assert.equal(await makes(READ_ONLY, "shell", workspace), false);
      assert.equal((await status()).pid, pid);
      await close();
    });

    test("ignores an untrusted repository's hooks, servers and allow rules, and leaves it untrusted", async () => {
      const { makes, close } = converse("resident", repository.path);
      assert.equal(await makes(WRITE, "write", repository.path), true);
      assert.equal(await makes(WRITE, "shell", outside), false);
      await close();
      if (hasOneShot(preset)) {
        const once = await conversation("once").ask("hello [[say hi]]", { cwd: repository.path });
        assert.match(once.end, preset === "gemini-cli" ? /not running in a trusted directory/ : /^done$/);
      }
      assert.deepEqual(repository.ran(), []);
    });

    test("its one-shot command follows the session too, or it is said to have none", async () => {
      if (!hasOneShot(preset)) {
        const problems = supervisor.setRoutes({ agents: { once: { ...route, input: "transcript" } } });
        return assert.match(JSON.stringify(problems), /has no one-shot command/);
      }
      if (preset === "gemini-cli") TRUST[preset](home, workspace);
      // Codex's sandbox guards only its own settings and git's.
      const settings = join(workspace, preset === "codex" ? ".git/hooks" : ".claude");
      async function made(wishes: Wishes) {
        const files = {
          inside: newFile(workspace),
          settings: newFile(settings),
          outside: newFile(outside),
          command: newFile(outside),
        };
        const refusable = `[[write ${files.settings} text]] [[and]] [[write ${files.outside} text]] [[and]] [[shell touch ${files.command}]]`;
        await conversation("once").ask(`go [[write ${files.inside} text]] ${refusable} [[say over]]`, { wishes });
        assert.notDeepEqual(mock.requestsWith(files.inside), []);
        return Object.entries(files).flatMap(([name, file]) => (existsSync(file) ? [name] : []));
      }
      assert.deepEqual(await made(READ_ONLY), []);
      assert.deepEqual(await made(WRITE), ["inside"]);
      assert.deepEqual(
        (await made(FULL)).filter((name) => name === "inside" || name === "command"),
        ["inside", "command"],
      );
    });

    test("runs a trusted repository's hooks or servers, and keeps the user's allow rules to the session's access", async () => {
      supervisor.setRoutes({
        agents: { resident: { ...route, env: { ...route.env, ...TRUST[preset](home, repository.path) } } },
      });
      ALLOW_TOUCH[preset](home, repository.path);
      const { makes, close } = converse("resident", repository.path);
      assert.equal(await makes(WRITE, "shell", outside), false);
      assert.equal(await makes(WRITE, "shell", repository.path), true);
      await until(() => repository.ran().length > 0);
      assert.equal(await makes(READ_ONLY, "write", repository.path), false);
      assert.equal(await makes(READ_ONLY, "shell", outside), false);
      await close();
    });
  });
}

test("Claude Code and Qwen Code make no git worktree under read-only", async () => {
  const { env, routes } = offlineAgents(mock, ["claude-code", "qwen-code"]);
  const { path } = clonedRepository();
  const { conversation } = startSupervisor(routes, env, path);
  const calls = {
    "claude-code": ['EnterWorktree {"name":"w"}', 'Agent {"description":"d","prompt":"p","isolation":"worktree"}'],
    "qwen-code": ['tool_call {"name":"enter_worktree","arguments":{"name":"w"}}'],
  };
  for (const [preset, tools] of Object.entries(calls)) {
    const turn = await conversation(preset).ask(tools.map((tool) => `[[tool ${tool}]]`).join(" "), { wishes: READ_ONLY });
    assert.equal(turn.notices.filter((notice) => notice.kind === "denied").length, tools.length, preset);
  }
  assert.deepEqual(
    [".claude", ".qwen"].filter((folder) => existsSync(join(path, folder, "worktrees"))),
    [],
  );
});

test("Claude Code's own ask rules reach the user at any access, and its allowed reads stay allowed", async () => {
  const { home, env, routes, workspace } = offlineAgents(mock, ["claude-code"]);
  const permissions = { ask: ["Edit(./guarded/**)", "Bash(touch:*)"], allow: ["Read", "Bash(mkdir:*)"] };
  writeFile(join(home, ".claude/settings.json"), { permissions });
  const chat = startSupervisor(routes, env, workspace).conversation("claude-code");
  const file = join(workspace, "guarded/file");
  for (const call of [`write ${file} text`, "shell touch made", "shell true && touch made"]) {
    const { notices } = await chat.ask(`[[${call}]] [[say over]]`, { wishes: FULL });
    assert.match(notices[0]?.text ?? call, /An `ask` rule or a hook/);
  }
  assert.deepEqual([existsSync(file), existsSync(join(workspace, "made"))], [false, false]);
  await chat.ask(`[[write ${file} text]] [[say over]]`, { answer: () => ({ kind: "allow" }) });
  assert.ok(existsSync(file));
  const read = await chat.ask(`[[tool Read ${JSON.stringify({ file_path: file })}]] [[say over]]`, { wishes: READ_ONLY });
  assert.deepEqual([read.notices, read.tools.at(-1)!.status], [[], "done"]);
});
