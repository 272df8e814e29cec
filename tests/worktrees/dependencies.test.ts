// What real package managers have installed works in a worktree, in the sandbox, and runs the worktree's code.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, offlineAgents, scratch, startMock, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex"]);
const output = (command: string) => execFileSync("sh", ["-c", command], { encoding: "utf8" }).trim();
const python = output("python3 -c 'import sys; print(sys.executable)'");
const npm = `node ${realpathSync(output("command -v npm"))} --offline --no-audit --no-update-notifier`;

/** A repository in which `install` has run. Its path is as awkward as people's are. */
function project(files: Record<string, string | object>, install: string, more = {}) {
  const cwd = join(scratch(), "my 应用");
  const ignored = "node_modules\ndist\n.env\n*.local\n*.html\nenv-3\n__pycache__\n";
  for (const [name, content] of Object.entries({ ".gitignore": ignored, ...files })) writeFile(join(cwd, name), content);
  const host = (script: string) => execFileSync("sh", ["-c", script], { cwd, env: agents.env, encoding: "utf8" });
  host(`${install} && git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start`);
  const connecting = connectMcp([binary, "mcp"], { env: { ...agents.env, ...more }, cwd });
  const call = async (tool: string, input: object) => (await connecting).call(tool, input);
  return {
    cwd,
    host,
    call,
    /** A subagent of its own runs the script. Its worktree is then free for the next. */
    async task(provider: string, script: string) {
      const result = await call("subagent_role", { provider, isolation: "worktree", prompt: `[[shell ${script}]]` });
      assert.equal(result.status, "done", result.text);
      await call("close_subagent", { subagent_id: result.subagent_id });
      return result;
    },
  };
}

const workspaces = (version: string) => ({
  "package.json": { workspaces: ["packages/*"], scripts: { test: "check" }, dependencies: { tool: version } },
  "pnpm-workspace.yaml": "packages: [packages/*]\n",
  "packages/tool/package.json": { name: "tool", version: "1.0.0", bin: { check: "check.js" }, dependencies: { lib: version } },
  "packages/tool/check.js": `#!/usr/bin/env node\nconsole.log("sees", require("lib"), require("lib/dist/built"))\n`,
  "packages/lib/package.json": { name: "lib", version: "1.0.0" },
  "packages/lib/index.js": `module.exports = "original"\n`,
  "packages/lib/dist/built.js": `module.exports = "built"\n`,
  ".env": "KEY=mine\n",
  "settings.local": "PORT=1\n",
});

for (const [name, tool, version, provider] of [
  ["npm", npm, "*", "codex"],
  ["pnpm", "pnpm", "workspace:*", "claude-code"],
]) {
  test(`a workspace of ${name} runs the worktree's packages, also in a worktree that is used again`, async () => {
    const { host, task } = project(workspaces(version), `${tool} install --offline`);
    for (const word of ["first", "second"]) {
      const script = `sed -i s/original/${word}/ packages/lib/index.js && ${tool} test && cat .env *.local`;
      const { output, text } = await task(provider, `${script} && echo PORT=2 > settings.local && rm packages/lib/dist/built.js`);
      assert.match(output, new RegExp(`sees ${word} built\\s+KEY=mine\\s+PORT=1`));
      assert.match(text, /git ignores, which are not merged: settings\.local\./);
      assert.doesNotMatch(text, /Install them/);
    }
    assert.match(host(`${tool} test && cat *.local`), /sees original built\s+PORT=1/);
  });
}

test("a result names a report and an installation, and the subagent keeps both when it is continued", async () => {
  const { cwd, call } = project({ "package.json": {}, "extra/package.json": { name: "extra" }, "extra/index.js": "" }, "true");
  const prompt = `[[shell ${npm} install ./extra && echo findings > report.html]]`;
  const { text, subagent_id } = await call("subagent_role", { provider: "codex", isolation: "worktree", prompt });
  assert.match(text, /its own copy of node_modules\. Install them/);
  const [, kept] = /report\.html\. They are kept in (.*?)\.(\s|$)/.exec(text)!;

  writeFile(join(cwd, ".env"), "KEY=later\n");
  const { output } = await call("send_message", { subagent_id, message: "[[shell cat report.html .env && ls node_modules]]" });
  assert.match(output, /findings\s+KEY=later\s+extra/);
  await call("close_subagent", { subagent_id });
  assert.equal(readFileSync(join(kept, "report.html"), "utf8"), "findings\n");
  assert.ok(!existsSync(join(cwd, "node_modules")));
});

/** Installs `listed` by a path and `mapped` by an import hook, the two ways of setuptools, with nothing to download. */
const BACKEND = `import os, zipfile
HOOK = """import importlib.util, sys
MAPPING = {"mapped": %r}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/app-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("src") + "\\nimport __editable___app_finder\\n")
        wheel.writestr("__editable___app_finder.py", HOOK % os.path.abspath("other/mapped.py"))
        wheel.writestr("app-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n")
        wheel.writestr("app-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("app-1.dist-info/entry_points.txt", "[console_scripts]\\ncheck = listed:main\\n")
        wheel.writestr("app-1.dist-info/RECORD", "")
    return "app-1-py3-none-any.whl"
build_editable = build_wheel
`;
const PACKAGE = {
  "pyproject.toml": `[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n`,
  "backend.py": BACKEND,
  "src/listed.py": `import mapped\ndef main(): print("sees original", mapped.VALUE)\n`,
  "other/mapped.py": `VALUE = "original"\n`,
};
const editable = (folder: string) =>
  `${python} -m venv --without-pip ${folder} && ${python} -m pip --python ${folder} install -q --no-index -e . && ${folder}/bin/check`;
const edit = (word: string) => `sed -i s/original/${word}/ src/listed.py other/mapped.py`;

test("an editable install of pip runs the worktree's code, also in a worktree that is used again", async () => {
  const { host, task } = project(PACKAGE, editable("env-3"));
  // The words are as long as the one that they replace, so that stale bytecode would pass for current.
  for (const word of ["firstone", "nextword"]) {
    const check = "unset PYTHONPATH && env-3/bin/check && . env-3/bin/activate && check";
    const { output, text } = await task("codex", `${edit(word)} && ${check}`);
    assert.match(output, new RegExp(`(sees ${word} ${word}\\s*){2}`));
    assert.doesNotMatch(text, /git ignores|Install them/);
  }
  assert.equal(host("env-3/bin/check"), "sees original original\n");
});

test("so does one in an active environment outside the checkout", async () => {
  const folder = join(scratch(), "environment");
  const active = { VIRTUAL_ENV: folder, PATH: `${folder}/bin:${agents.bin}` };
  const { task } = project(PACKAGE, editable(folder), active);
  assert.match((await task("claude-code", `${edit("changed")} && check`)).output, /sees changed changed/);
});
