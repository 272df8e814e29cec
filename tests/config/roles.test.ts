// Personas, tool filters and very long prompts, as the model behind each real CLI sees them.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startSupervisor } from "../support/conversation.ts";
import { type ModelRequest, offlineAgents, type Preset, PRESETS, startMock } from "../support/index.ts";

const mock = await startMock();
const { env, routes, workspace } = offlineAgents(mock);
const { supervisor, conversation } = startSupervisor(routes, env, workspace);

const AS_TYPED = 'Review {{x}}, {value}, {files}, {env:HOME}, ${HOME}, $& and "季".';
const long = (word: string) => `${AS_TYPED}\n${`${word} `.repeat(300_000 / (word.length + 1))}\nThe end.`;
const everything = ({ system, userTexts }: ModelRequest) => [system, ...userTexts].join("\n");

const TOOLS: Record<Preset, { shell: string; read: string; reading?: string[] }> = {
  "claude-code": { shell: "Bash", read: "Read", reading: ["Glob", "Grep", "Read"] },
  codex: { shell: "exec_command", read: "view_image" },
  "gemini-cli": {
    shell: "run_shell_command",
    read: "read_file",
    reading: ["glob", "grep_search", "list_directory", "read_file"],
  },
  "qwen-code": { shell: "run_shell_command", read: "read_file", reading: ["glob", "grep_search", "read_file"] },
  opencode: { shell: "bash", read: "read", reading: ["glob", "grep", "read"] },
  copilot: { shell: "bash", read: "view", reading: ["glob", "grep", "view"] },
  kilo: { shell: "bash", read: "read", reading: ["glob", "grep", "read"] },
  "mistral-vibe": { shell: "bash", read: "read_file" },
};
/** These get a persona ahead of their first prompt. */
const WITH_PREAMBLE = ["gemini-cli", "copilot", "kilo"];

async function requestOf(preset: Preset, prompt: string, options: object) {
  const chat = conversation(preset);
  const turn = await chat.ask(`${prompt}\n${chat.session} [[say ok]]`, options);
  await chat.close();
  assert.equal(turn.end, "done");
  return mock.requestsWith(chat.session).at(-1)!;
}

for (const preset of PRESETS) {
  const { shell, read, reading } = TOOLS[preset];

  describe(preset, () => {
    test("gets a 300 KB prompt and persona whole, and loses only the denied tools", async () => {
      const [prompt, persona] = [long("prompt"), long("persona")];
      const request = await requestOf(preset, prompt, { wishes: { persona, toolFilter: { deny: ["bash"] } } });
      assert.ok(everything(request).includes(prompt), "the prompt");
      assert.equal(everything(request).split(persona).length, 2, "the persona, once");
      assert.ok(request.system.replace(persona, "").length > 2000, "the CLI's own instructions");
      // Mistral Vibe goes on offering a denied tool, whose calls then fail.
      const offered = preset === "mistral-vibe" ? [shell, read] : [read];
      assert.deepEqual(
        [shell, read].filter((tool) => request.tools.includes(tool)),
        offered,
      );
    });

    test("has only the allowed tools, or refuses the list", async () => {
      const wishes = { persona: AS_TYPED, toolFilter: { allow: ["read", "grep", "glob"] } };
      if (!reading) return assert.match(supervisor.check(preset, workspace, wishes)!, /toolFilter.allow cannot be enforced/);
      const request = await requestOf(preset, "look", { wishes });
      // Claude Code's placeholder stands for tools that it would load later, and cannot be called.
      assert.deepEqual(request.tools.filter((tool) => tool !== "DeferredToolPlaceholder").toSorted(), reading);
      assert.ok((WITH_PREAMBLE.includes(preset) ? everything(request) : request.system).includes(AS_TYPED));
    });
  });
}

test("Codex without write and edit changes no file, even with full access", async () => {
  const [edited, touched] = [join(workspace, "edited"), join(workspace, "touched")];
  const wishes = { access: "danger-full-access", toolFilter: { deny: ["write", "edit"] } } as const;
  const turn = await conversation("codex").ask(`go [[write ${edited} text]] [[shell touch ${touched}]]`, { wishes });
  assert.match(turn.text, /touch.*touched/);
  assert.deepEqual([edited, touched].filter(existsSync), []);
});

test("a summary is written without tools", async () => {
  for (const preset of ["claude-code", "codex"] as const) {
    assert.deepEqual((await requestOf(preset, "sum up", { purpose: "summary" })).tools, []);
  }
});
