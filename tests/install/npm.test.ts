// The tarball without dsh. This file needs none of the pinned tools, and the release workflow runs it on Windows too.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packedPlugin } from "../../scripts/profile.mjs";
import { executable, root } from "../../scripts/run.mjs";
import { npm } from "../../scripts/tools.mjs";
import { scratch } from "../support/cleanup.ts";
import { type Env, run } from "../support/processes.ts";

const options = {
  cwd: scratch(),
  env: { ...process.env, XDG_STATE_HOME: scratch(), npm_config_cache: scratch(), npm_config_offline: "true" } as Env,
};
writeFileSync(join(options.cwd, "package.json"), "{}");
const installed = await run([...npm, "install", "--no-audit", packedPlugin()], options);
assert.equal(installed.code, 0, installed.stderr);
const folder = join(options.cwd, "node_modules", "dsh-supervisor");
const read = (...path: string[]) => readFileSync(join(folder, ...path), "utf8");
const manifest = JSON.parse(read("package.json"));

test("it holds all that its manifest names, and needs no script and no other package", () => {
  const exported = Object.values<any>(manifest.exports).flatMap((target) =>
    typeof target === "string" ? target : Object.values<string>(target),
  );
  for (const path of [...exported, manifest.dsh.bundle.patch, "LICENSE", "NOTICE.md", "CHANGELOG.md"])
    assert.ok(read(path), path);
  const native = join("dist", "native", `${process.platform}-${process.arch}`);
  assert.deepEqual(readdirSync(join(folder, native)).toSorted(), [
    "LICENSES.txt",
    executable("dsh-supervisor"),
    "supervisor.node",
  ]);
  assert.match(read(native, "LICENSES.txt"), /^==== .*\btokio-\d/m);
  assert.deepEqual(
    Object.keys(manifest.scripts).filter((name) => name.endsWith("install")),
    [],
  );
  assert.deepEqual(
    Object.keys(manifest).filter((name) => /dependencies$/i.test(name)),
    ["devDependencies"],
  );
});

test("its bin is the command line, of the same version", async () => {
  const bin = (...args: string[]) => [...npm, "exec", "--no", "--", "dsh-supervisor", ...args];
  assert.equal((await run(bin("--version"), options)).stdout.trim(), `dsh-supervisor ${manifest.version}`);
  const { code, stdout } = await run(bin("chat", "demo"), { ...options, input: "the first\nthe second\n" });
  assert.match(stdout, /the first.*the second/s);
  assert.equal(code, 0);
});

test("the Node API's example runs on its addon", async () => {
  const [, example] = /```js\r?\n(.*?)```/s.exec(readFileSync(join(root, "docs", "node-api.md"), "utf8"))!;
  const { code, stdout, stderr } = await run([process.execPath, "--input-type=module"], { ...options, input: example });
  assert.match(stdout, /Hello.*And again/s, stderr);
  assert.equal(code, 0);
});
