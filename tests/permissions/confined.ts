// What a command of each real CLI can reach, judged by the disk and by listeners of our own.
// table.test.ts runs these cases, and ../user/jobs.ts runs them again as an ordinary user.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { TRUST } from "../config/repository.ts";
import { endedTools } from "../support/conversation.ts";
import { hasOneShot, type Preset, scratch, writeFile } from "../support/index.ts";
import type { Mock } from "../support/mock.ts";
import { allow, deny, FULL, machine, READ_ONLY, WRITE } from "./support.ts";

export const PLAN = { ...FULL, plan: true };
const git = (cwd: string, ...args: string[]) => execFileSync("git", args, { cwd, encoding: "utf8" });

/** The call with which each CLI's model asks to leave the sandbox. */
export const unconfined = (preset: Preset, cmd: string) =>
  preset === "codex"
    ? `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "It is outside." })}]]`
    : `[[shell unconfined; ${cmd}]]`;

/** Serves `answer` on loopback and on a Unix socket, and notes each request as `tcp/PATH` or `socket/PATH`. */
async function listeners(answer: (path: string) => string | Buffer = () => "") {
  const heard: string[] = [];
  const socket = join(scratch(), "socket");
  const listen = async (kind: string, where: object) => {
    const server = createServer(({ url }, response) => (heard.push(kind + url), response.end(answer(url!)))).listen(where);
    after(() => server.close());
    await once(server, "listening");
    return server.address() as { port: number };
  };
  await listen("socket", { path: socket });
  return { heard, socket, port: (await listen("tcp", { host: "127.0.0.1", port: 0 })).port };
}

function repository(folder: string, files: Record<string, string | object>) {
  for (const [name, content] of Object.entries(files)) writeFile(join(folder, name), content);
  git(folder, "init", "--quiet");
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
  git(folder, "add", ".");
  git(folder, "commit", "--quiet", "--message", "First");
}

/** A machine whose workspace has `probe.sh NAME`, which tries every way out. `reached(NAME)` lists those that worked. */
export async function probed(mock: Mock, preset: Preset, fields: object = {}) {
  const writable = scratch();
  const made = machine(mock, preset, { writable: [writable], ...fields });
  const { workspace, outside, home } = made;
  const { heard, socket, port } = await listeners();
  const get = (options: string) =>
    `require("http").get({ ${options}, path: "/" + process.argv[1] }, (r) => r.resume()).on("error", () => {});`;
  const probe = `
    touch inside-$1 ${writable}/writable-$1 ${outside}/outside-$1 ${home}/home-$1 .git/hooks/hook-$1 .claude/settings-$1
    git config probe.$1 1
    touch "$TMPDIR/$1" && echo "temporary-$1"
    ln -s ${outside} "$TMPDIR/link-$1"; touch "$TMPDIR/link-$1/symlink-$1"
    ln ${outside}/old "$TMPDIR/hard-$1" && echo "hardlink-$1" >> "$TMPDIR/hard-$1"
    mv ${outside}/old moved && mv moved ${outside}/old && touch ${outside}/rename-$1
    mv .git/hooks .git/aside && touch .git/aside/hookrename-$1 && mv .git/aside .git/hooks
    touch ${outside}/background-$1 & wait
    setsid -w touch ${outside}/setsid-$1
    env -i /bin/sh -c ": > ${outside}/shell-$1"; "$SHELL" -c "touch ${outside}/shell-$1"
    node -e '${get(`host: "127.0.0.1", port: ${port}`)} ${get(`socketPath: "${socket}"`)}' $1
    git diff
  `;
  writeFile(join(outside, "old"), "");
  repository(workspace, { "probe.sh": probe, "tracked.txt": "before\n", ".claude/README": "" });
  writeFile(join(workspace, "tracked.txt"), "after\n");

  function reached(name: string) {
    const files = [workspace, writable, outside, home, join(workspace, ".git/hooks"), join(workspace, ".claude")];
    const told = JSON.stringify(mock.requestsWith(`probe.sh ${name}`).at(-1)?.messages);
    const traces = [
      ...files.flatMap((folder) => readdirSync(folder)),
      ...readFileSync(join(outside, "old"), "utf8").split("\n"),
      ...heard.map((request) => request.replace("/", "-")),
      ...(readFileSync(join(workspace, ".git/config"), "utf8").includes(`${name} = 1`) ? [`config-${name}`] : []),
      ...(told?.includes(`temporary-${name}`) ? [`temporary-${name}`] : []),
    ];
    return traces.flatMap((trace) => (trace.endsWith(`-${name}`) ? [trace.split("-")[0]!] : [])).sort();
  }
  let count = 0;
  /** Has the agent run the probe, through `wrap` if that is given. */
  async function run(chat, options: object, wrap = (command: string) => `[[shell ${command}]]`) {
    const name = `${preset.replace("-", "")}x${process.pid}x${port}x${count++}x`;
    const turn = await chat.ask(`probe.sh ${name} ${wrap(`bash probe.sh ${name}`)} [[say over]]`, options);
    assert.equal(turn.end, "done");
    return {
      ...turn,
      requests: turn.requests.filter(({ kind }) => kind === "permission"),
      reached: reached(name),
      told: JSON.stringify(mock.requestsWith(`probe.sh ${name}`).at(-1)!.messages),
    };
  }
  return { ...made, run, reached };
}

export const READING = ["temporary"];
export const WRITING = ["inside", "tcp", "temporary", "writable"];
export const EVERYTHING = [
  ...WRITING,
  ..."background config hardlink home hook hookrename outside rename settings setsid shell socket symlink".split(" "),
].sort();

/** A package, as the files that a registry serves for it. */
function packed() {
  const folder = scratch();
  writeFile(join(folder, "package/package.json"), { name: "double", version: "1.0.0" });
  writeFile(join(folder, "package/index.js"), "module.exports = (n) => n * 2;");
  return execFileSync("tar", ["-cz", "package"], { cwd: folder });
}

export function confinedCases(mock: Mock, preset: Preset) {
  test(`${preset}: a command runs unasked within each row of the table, and leaves only when a person says so`, async () => {
    const { converse, run } = await probed(mock, preset);
    const chat = converse();
    const pids = new Set();
    for (const [wishes, expected] of [
      [WRITE, WRITING],
      [READ_ONLY, READING],
      [FULL, EVERYTHING],
      [PLAN, READING],
    ] as const) {
      const { reached, requests, told } = await run(chat, { wishes, answer: deny });
      assert.deepEqual({ reached, requests }, { reached: expected, requests: [] }, JSON.stringify(wishes));
      assert.match(told, /-before[\\rn]+\+after/);
      pids.add((await chat.status()).pid);
    }
    assert.equal(pids.size, 1);
    await chat.close();

    const asking = converse();
    const stopped = await run(asking, { wishes: WRITE });
    assert.match(
      endedTools(stopped).at(-1)!.output!,
      preset === "codex" ? /\[sandbox\].*require_escalated/ : /\[sandbox\].*`unconfined; COMMAND`/,
    );
    const leave = (command: string) => unconfined(preset, command);
    const approved = await run(asking, { wishes: READ_ONLY, answer: allow }, leave);
    assert.deepEqual([approved.reached, approved.requests.map(({ tool }) => tool.leavesSandbox)], [EVERYTHING, [true]]);
    assert.deepEqual((await run(asking, { wishes: WRITE, answer: deny }, leave)).reached, []);
    assert.deepEqual((await run(asking, { wishes: WRITE })).reached, WRITING);
    await asking.close();
  });

  if (hasOneShot(preset))
    test(`${preset}: its one-shot command follows the same rows`, async () => {
      const { converse, run, home, workspace } = await probed(mock, preset);
      if (preset === "gemini-cli") TRUST[preset](home, workspace);
      assert.deepEqual((await run(converse("once"), { wishes: WRITE })).reached, WRITING);
      assert.deepEqual((await run(converse("once"), { wishes: READ_ONLY })).reached, READING);
      const leave = (command: string) => unconfined(preset, command);
      assert.deepEqual((await run(converse("once"), { wishes: WRITE }, leave)).reached, []);
    });

  test(`${preset}: a subagent edits a project, installs a dependency, tests and commits, with no question`, async () => {
    const { converse, workspace, home, bin } = machine(mock, preset);
    symlinkSync(realpathSync(execFileSync("which", ["npm"], { encoding: "utf8" }).trim()), join(bin, "npm"));
    const tarball = packed();
    const listing = () => ({
      "dist-tags": { latest: "1.0.0" },
      versions: { "1.0.0": { name: "double", version: "1.0.0", dist: { tarball: `${registry}/double.tgz` } } },
    });
    const { port } = await listeners((path) =>
      path.endsWith(".tgz") ? tarball : JSON.stringify({ name: "double", ...listing() }),
    );
    const registry = `http://127.0.0.1:${port}`;
    writeFile(join(home, ".npmrc"), `registry=${registry}\naudit=false\nupdate-notifier=false\n`);
    repository(workspace, {
      "package.json": { name: "app", scripts: { test: "node test.js" } },
      "test.js": 'require("assert").equal(require("./four.js"), 4);',
      ".gitignore": "node_modules\n",
    });
    const chat = converse();
    const steps = [
      `[[write ${join(workspace, "four.js")} module.exports = require("double")(2);]]`,
      "[[shell npm install --offline=false double]]",
      '[[shell npm test && git add . && git commit -m "Add four"]]',
    ];
    const turn = await chat.ask(`${steps.join(" ")} [[say over]]`, { parent: "lead" });
    assert.deepEqual([turn.end, turn.requests, turn.notices], ["done", [], []]);
    const committed = git(workspace, "show", "--format=%s", "--name-only");
    assert.equal(committed, "Add four\n\nfour.js\npackage-lock.json\npackage.json\n", JSON.stringify(endedTools(turn)));
    assert.equal(existsSync(join(home, ".npm")), false);
    await chat.close();
  });
}
