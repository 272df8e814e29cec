// What the real CLIs are given on another machine: trust, a schema, MCP servers and their own commands.
import assert from "node:assert/strict";
import { copyFileSync, globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, test } from "node:test";
import { clonedRepository, TRUST } from "../config/repository.ts";
import { addSkill, HTTP_SECRET, startServers, STDIO_SECRET } from "../own-commands/support.ts";
import { scratch, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { project } from "../worktrees/project.ts";
import { farMachine, home } from "./support.ts";

const mock = await startMock();
const PRESETS = ["claude-code", "codex"] as const;
const far = farMachine(mock, [...PRESETS]);
far.install();
const { notes, web } = await startServers();
copyFileSync(join(notes.cwd, "server.ts"), join(far.home, "server.ts"));
const mcpServers = { notes: { ...notes, cwd: "~" }, web, other: { command: "node", env: { TOKEN: "never-named-token" } } };
const sent = join(scratch(), "sent");
const here = home(
  mock,
  Object.fromEntries(
    PRESETS.flatMap((preset) => [
      [preset, { machine: "box" }],
      [`served-${preset}`, { preset, machine: "tapped", mcpServers: ["notes", "web"] }],
    ]),
  ),
  {
    mcpServers,
    machines: { box: { command: far.command }, tapped: { command: ["sh", "-c", `tee -a ${sent} | "$@"`, "sh", ...far.command] } },
  },
);
Object.assign(here.env, { ANTHROPIC_API_KEY: "never-named-key", OPENAI_API_KEY: "never-named-key", PLAIN: "never-named-value" });

for (const preset of PRESETS) {
  describe(preset, { concurrency: 2 }, () => {
    test("runs a repository's servers in the copy only once the folder is trusted here", async () => {
      const repository = clonedRepository();
      const untrusted = await here.run(repository.path, preset, "[[say hi]]");
      assert.deepEqual([untrusted.text, repository.ran()], ["hi", []], untrusted.all);
      TRUST[preset](here.home, repository.path);
      const trusted = here.run(repository.path, preset, `[[hold ${preset}]]`);
      await until(() => repository.ran().includes("server"));
      mock.release(preset);
      assert.equal((await trusted).code, 0);
    });

    test("lists the skills that it has there, and is sent no file for that", async () => {
      const folder = scratch();
      addSkill(join(far.home, preset === "codex" ? ".codex" : ".claude"), "far-skill");
      const { stdout, stderr } = await here.start(folder, ["commands", preset]).done;
      assert.match(stdout, /^\/far-skill +Does far-skill/m, stderr);
      assert.deepEqual(globSync(join(far.home, ".local/share/dsh-supervisor/copies/*/*/files", basename(folder))), []);
    });

    test("edits an ignored file, and the user is told that it stays there", async () => {
      const repo = project();
      const turn = await here.run(repo.path, preset, `[[write node_modules/patch.js x]] [[write ${repo.path}/kept.js x]]`);
      assert.equal(turn.notices, "Ignored files stay on box, so the changes to node_modules/patch.js are not in your folder.");
      assert.equal(repo.read("kept.js"), "x\n");
    });

    test("is asked again for an answer that fits the schema", async () => {
      const schema = join(scratch(), "schema.json");
      writeFile(schema, { type: "object", properties: { n: { type: "number" } }, required: ["n"] });
      const turn = await here.run(scratch(), "--schema", schema, preset, '[[say {"m":1}]] [[repair {"n":2}]]');
      assert.deepEqual(turn.events.find(({ type }) => type === "structured")?.value, { n: 2 }, turn.all);
    });

    test("gets the MCP servers that its route names, and nothing else crosses the link", async () => {
      const folder = scratch();
      const calls = ["notes", "web"].map((server) => callAs(preset, "peek", { file: join(far.home, preset + server) }, server));
      const turn = await here.run(folder, "--access", "danger-full-access", `served-${preset}`, calls.join(" "));
      const given = ["notes", "web"].map((server) => JSON.parse(readFileSync(join(far.home, preset + server), "utf8")));
      assert.deepEqual(given, [{ secret: STDIO_SECRET, keys: [] }, { secret: `Bearer ${HTTP_SECRET}` }], turn.all);
      assert.doesNotMatch(turn.all, /hush/);
      assert.match(readFileSync(sent, "latin1"), /http-hush/);
      assert.doesNotMatch(readFileSync(sent, "latin1"), /never-named/);
    });
  });
}
