// What the five real CLIs did, against what the Node API says they did. Each keeps one conversation.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import type { Answer, Tool } from "../../plugin/api.ts";
import { endedTools, type Reply, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, type Preset, PRESETS, startMock, until, USAGE, writeFile } from "../support/index.ts";

const mock = await startMock();
const { routes, env, home, workspace } = offlineAgents(mock);
// These three keep no todo list unless they are told to.
routes["claude-code"].env = { ...routes["claude-code"].env, CLAUDE_CODE_ENABLE_TODO_TOOLS: "1", CLAUDE_CODE_ENABLE_TASKS: "0" };
const amend = (file: string, change: (text: string) => string | object) =>
  writeFile(join(home, file), change(readFileSync(join(home, file), "utf8")));
amend(".codex/config.toml", (text) => `${text}\n[tools.update_plan]\nenabled = true\n`);
amend(".qwen/settings.json", (text) => ({ ...JSON.parse(text), tools: { todoWrite: { enabled: true } } }));
const { supervisor, conversation } = startSupervisor(routes, env, workspace);

const THREE = "one x\ntwo x\nthree x\n";
const call = (name: string, input: object) => `[[tool ${name} ${JSON.stringify(input)}]]`;
const patch = (body: string) => `[[shell apply_patch <<'P'\n*** Begin Patch\n${body}\n*** End Patch\nP]]`;
const READ: Record<Preset, (path: string) => string> = {
  "claude-code": (file_path) => call("Read", { file_path, limit: 3 }),
  codex: () => "",
  "gemini-cli": () => "",
  "qwen-code": (file_path) => call("read_file", { file_path }),
  opencode: (filePath) => call("read", { filePath, limit: 3 }),
};
const REPLACE_ALL: Partial<Record<Preset, (path: string) => string>> = {
  "claude-code": (file_path) => call("Edit", { file_path, old_string: "x", new_string: "y", replace_all: true }),
  "gemini-cli": (file_path) =>
    call("replace", { file_path, old_string: "x", new_string: "y", instruction: "All", allow_multiple: true }),
  "qwen-code": (file_path) => call("edit", { file_path, old_string: "x", new_string: "y", replace_all: true }),
  opencode: (filePath) => call("edit", { filePath, oldString: "x", newString: "y", replaceAll: true }),
};
const todos = [{ id: "1", content: "Dig", activeForm: "Digging", status: "in_progress", priority: "high" }];
const KEEP_TODOS: Partial<Record<Preset, string>> = {
  "claude-code": call("TodoWrite", { todos: [{ content: "Dig", activeForm: "Digging", status: "in_progress" }] }),
  codex: call("update_plan", { plan: [{ step: "Dig", status: "in_progress" }] }),
  "qwen-code": call("todo_write", { todos: [{ id: "1", content: "Dig", status: "in_progress" }] }),
  opencode: call("todowrite", { todos }),
};

const allow = (): Answer => ({ kind: "allow" });
const asking = { wishes: { access: "read-only" }, answer: allow } as const;
const full = { wishes: { access: "danger-full-access" } } as const;
const asked = ({ requests }: Reply): Tool => requests.findLast((request) => request.kind === "permission")!.tool;
const lastCard = (reply: Reply) => endedTools(reply).at(-1)!;
const spent = ({ events }: Pick<Reply, "events">) =>
  events.reduce((sum, it) => sum + (it.type === "usage" ? it.inputTokens + it.outputTokens + (it.pendingTokens ?? 0) : 0), 0);
const REQUEST = USAGE.input + USAGE.output;

for (const route of PRESETS) {
  describe(route, () => {
    const chat = conversation(route);
    const only = (applies: unknown, name: string, body: () => Promise<void>) => applies && test(name, body);
    const file = (name: string, content = THREE) => {
      const path = join(workspace, `${route}-${name}.txt`);
      writeFile(path, content);
      return path;
    };
    after(chat.close);

    test("an overwrite shows the lines that it removes", async () => {
      const path = file("overwritten");
      const turn = await chat.ask(`${READ[route](path)} [[write ${path} new]] [[say done]]`, asking);
      for (const { diffs } of [asked(turn), lastCard(turn)])
        assert.deepEqual(diffs, [{ path, oldText: THREE, newText: "new\n" }]);
    });

    test("an overwrite that nobody is asked about is never shown as a new file", async () => {
      const path = file("unasked", "");
      // Long enough after its creation to count as a second version.
      await chat.ask(`[[shell echo old > ${path}]] [[say ready]]`, full);
      const turn = await chat.ask(`${READ[route](path)} [[write ${path} new]] [[say done]]`, full);
      const [diff] = lastCard(turn).diffs;
      assert.ok(diff.oldText === "old\n" || (route === "codex" && diff.oldUnknown), JSON.stringify(diff));
    });

    only(REPLACE_ALL[route], "a replacement of all matches shows each", async () => {
      const path = file("replaced");
      const turn = await chat.ask(`${READ[route](path)} ${REPLACE_ALL[route]!(path)} [[say done]]`, asking);
      const newText = THREE.replaceAll("x", "y");
      assert.equal(readFileSync(path, "utf8"), newText);
      for (const { diffs } of [asked(turn), lastCard(turn)]) assert.deepEqual(diffs, [{ path, oldText: THREE, newText }]);
    });

    only(["claude-code", "gemini-cli", "opencode"].includes(route), "one letter of a large file is a small diff", async () => {
      const half = "a line that stays as it is\n".repeat(20_000);
      const path = file("large", `${half}x\n${half}`);
      const turn = await chat.ask(`${READ[route](path)} ${REPLACE_ALL[route]!(path)} [[say done]]`, asking);
      const around = "a line that stays as it is\n".repeat(3);
      const expected = [{ path, oldText: `${around}x\n${around}`, newText: `${around}y\n${around}` }];
      for (const { diffs } of [asked(turn), lastCard(turn)]) assert.ok(JSON.stringify(diffs) === JSON.stringify(expected));
    });

    only(route === "codex", "a move names both files and the one that it replaces, and a deletion is one", async () => {
      const [source, target, gone] = [file("source"), file("target", "lost\n"), file("gone")];
      const body = `*** Update File: ${source}\n*** Move to: ${target}\n@@\n-two x\n+two y\n*** Delete File: ${gone}`;
      const turn = await chat.ask(`${patch(body)} [[say done]]`, asking);
      for (const { diffs } of [asked(turn), lastCard(turn)])
        assert.deepEqual(diffs, [
          { path: gone, oldText: THREE, newText: "", deleted: true },
          { path: target, oldText: "lost\n", newText: "", deleted: true },
          { path: target, oldText: THREE, newText: THREE.replace("two x", "two y"), movedFrom: source },
        ]);
    });

    only(route === "codex", "a request to leave the sandbox says so, and why", async () => {
      const script = call("exec_command", { cmd: "true", sandbox_permissions: "require_escalated", justification: "To push" });
      const { reason, leavesSandbox } = asked(await chat.ask(`${script} [[say done]]`, asking));
      assert.deepEqual({ reason, leavesSandbox }, { reason: "To push", leavesSandbox: true });
    });

    test("a refused edit ends once, as rejected or denied", async () => {
      const path = join(workspace, `${route}-refused.txt`);
      const script = `[[write ${path} no]] [[say refused]]`;
      const rejected = await chat.ask(script, { ...asking, answer: () => ({ kind: "deny", message: null }) });
      const denied = await chat.ask(script, { wishes: asking.wishes });
      const ends = [rejected, denied].map((turn) => endedTools(turn).map(({ status, refused }) => [status, refused]));
      assert.deepEqual([ends, existsSync(path)], [[[["failed", "rejected"]], [["failed", "denied"]]], false]);
    });

    test("a command that fails is a failure with its exit code, with or without output", async () => {
      const turn = await chat.ask("[[shell echo hi; exit 3]] [[shell exit 4]] [[shell echo fine]] [[say ran]]", full);
      const ends = endedTools(turn);
      assert.deepEqual(
        ends.map(({ status, exitCode }) => `${status} ${exitCode}`),
        ["failed 3", "failed 4", "done 0"],
      );
      assert.equal(ends[2].output!.trim(), "fine");
    });

    only(route === "codex", "a command that seems stopped by the sandbox has a card, also after a resume", async () => {
      for (const attempt of ["first", "resumed"]) {
        const command = `touch ${attempt}; echo Permission denied; exit 1`;
        const turn = await chat.ask(`[[shell ${command}]] [[shell echo next]] [[say tried]]`);
        assert.deepEqual(
          endedTools(turn)
            .map((tool) => [tool.command, tool.status, tool.exitCode, tool.output?.split("\n[sandbox]")[0]])
            .sort(),
          [
            ["echo next", "done", 0, "next\n"],
            [command, "failed", 1, "Permission denied\n"],
          ],
        );
        await chat.close();
      }
    });

    only(KEEP_TODOS[route], "its todo list is shown once", async () => {
      const turn = await chat.ask(`${KEEP_TODOS[route]} [[say listed]]`, full);
      assert.deepEqual(
        endedTools(turn).flatMap((tool) => tool.todos ?? []),
        [{ text: "Dig", status: "inProgress" }],
      );
    });

    test("every request of a turn counts, while it runs, after a stop and after a resume", async () => {
      const steps = "[[shell echo 1]] [[shell echo 2]] [[shell echo 3]]";
      const whole = async () => {
        const turn = await chat.ask(`${steps} [[say counted]]`, full);
        assert.deepEqual(
          [turn.usage, spent(turn)],
          [{ input: 4 * USAGE.input, output: 4 * USAGE.output, cached: 0 }, 4 * REQUEST],
        );
      };
      await whole();

      const events: Reply["events"] = [];
      const sent = mock.requests.length;
      const running = chat.ask(`${steps} [[hold never]]`, { ...full, onEvent: (event) => events.push(event) });
      // opencode tells of a request only once the next has been answered.
      await until(() => spent({ events }) >= 2 * REQUEST && mock.requests.length === sent + 4);
      supervisor.stop(chat.session);
      const stopped = await running;
      assert.deepEqual([stopped.end, stopped.usage.input + stopped.usage.output], ["cancelled", 3 * REQUEST]);

      const { usage: before } = await chat.status();
      await chat.close();
      await whole();
      assert.equal((await chat.status()).usage.inputTokens, before.inputTokens + 4 * USAGE.input);
    });
  });
}
