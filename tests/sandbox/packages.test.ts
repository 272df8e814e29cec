// Real package managers in the sandbox, with a registry of the test's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { toolPath } from "../../scripts/tools.mjs";
import { scratch, writeFile } from "../support/index.ts";
import { place } from "./support.ts";

const served = scratch();
const server = createServer(({ url }, response) => {
  const file = join(served, url!.endsWith("/") ? `${url}index.html` : url!);
  if (!existsSync(file)) return void response.writeHead(404).end();
  const type = file.endsWith(".html") ? "text/html" : "application/octet-stream";
  response.writeHead(200, { "content-type": type, "cache-control": "max-age=600" }).end(readFileSync(file));
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const registry = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

function write(folder: string, files: Record<string, string | object>) {
  for (const [name, content] of Object.entries(files)) writeFile(join(folder, name), content);
  return folder;
}

/** Serves the files as an archive, and gives its SHA-256. */
function publish(name: string, files: Record<string, string | object>) {
  const cwd = write(scratch(), files);
  const packer = name.endsWith(".whl") ? ["python3", "-m", "zipfile", "-c"] : ["tar", "czf"];
  execFileSync(packer[0]!, [...packer.slice(1), join(served, name), ...readdirSync(cwd)], { cwd });
  return createHash("sha256")
    .update(readFileSync(join(served, name)))
    .digest("hex");
}

/** Runs the script and a commit. The user's settings name the registry, and the home gains nothing but our cache. */
async function builds(cache: string, tools: string, settings: object, project: object, script: string) {
  const { custom, host, workspace, home } = place({ PATH: `${tools}:${process.env.PATH}`, XDG_RUNTIME_DIR: scratch() });
  write(home, { ...settings });
  write(workspace, { ...project, ".gitignore": "node_modules\n.venv\ntarget\n__pycache__\n" });
  const inHome = () => host("cd; find . -type f -not -path '*/dsh-supervisor/*'");
  const before = inHome();
  const { code, stdout, stderr } = await custom(`${script} && git add -A && git commit -m built`, "workspace-write").done;
  assert.equal(code, 0, stdout + stderr);
  assert.doesNotMatch(stderr, /cannot guard/);
  assert.deepEqual([host("git log -1 --format=%s"), inHome()], ["built\n", before]);
  assert.notDeepEqual(readdirSync(join(home, ".cache/dsh-supervisor", cache)), []);
}

test("npm installs a package, again from scratch, and runs the tests", async () => {
  const manifest = { name: "answer", version: "1.0.0" };
  publish("answer.tgz", { "package/package.json": manifest, "package/index.js": "module.exports = 42", "package/.vscode/a": "" });
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry}/answer.tgz` } } };
  write(served, { "npm/answer": { name: "answer", "dist-tags": { latest: "1.0.0" }, versions } });
  const settings = { ".npmrc": `registry=${registry}/npm/\naudit=false\nupdate-notifier=false\n` };
  const project = {
    "package.json": { scripts: { test: "node check.js" } },
    "check.js": "require('assert').equal(require('answer'), 42)",
  };
  await builds("npm", dirname(process.execPath), settings, project, "npm install answer && npm ci && npm test");
});

test("pnpm installs a package", async () => {
  publish("local.tgz", { "package/package.json": { name: "local", version: "1.0.0" } });
  const script = `${toolPath("runtime", ".bin", "pnpm")} add --offline ${served}/local.tgz`;
  await builds("pnpm-store", dirname(process.execPath), {}, { "package.json": {} }, script);
});

test("pnpm works when the user and an agent take turns, whoever begins, and the user's store is not written", async () => {
  const pnpm = toolPath("runtime", ".bin", "pnpm");
  for (const turns of [
    ["user", "agent", "user"],
    ["agent", "user", "agent"],
  ]) {
    const { custom, host, workspace } = place({ XDG_RUNTIME_DIR: scratch() });
    write(workspace, { "package.json": {} });
    const inStore = () => host("find ~/.local/share/pnpm -type f -exec cksum {} + 2>&- || true");
    for (const [index, who] of turns.entries()) {
      const name = `turn${index}`;
      publish(`${name}.tgz`, { "package/package.json": { name, version: "1.0.0" } });
      const [script, before] = [`${pnpm} add --offline ${served}/${name}.tgz`, inStore()];
      if (who === "user") host(script);
      else {
        const { code, stdout, stderr } = await custom(script, "workspace-write").done;
        assert.deepEqual([code, inStore()], [0, before], stdout + stderr);
      }
    }
    assert.equal(host("ls node_modules"), "turn0\nturn1\nturn2\n");
  }
});

test("pip installs a package into a virtual environment, and the tests run", async () => {
  const wheel = "answer-1.0-py3-none-any.whl";
  publish(wheel, {
    "answer.py": "VALUE = 42\n",
    "answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
    "answer-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "answer-1.0.dist-info/RECORD": "",
  });
  write(served, { "pip/answer/index.html": `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>` });
  const pip = `[global]\nindex-url = ${registry}/pip/\ntrusted-host = 127.0.0.1\ndisable-pip-version-check = true\n`;
  const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  const project = { "check.py": "import answer, multiprocessing\nmultiprocessing.Lock()\nassert answer.VALUE == 42\n" };
  const script =
    "python3 -m venv --without-pip .venv && python3 -m pip --python .venv install answer && .venv/bin/python check.py";
  await builds("pip", dirname(python), { ".config/pip/pip.conf": pip }, project, script);
});

test("cargo fetches a crate and runs the tests", async () => {
  const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const cksum = publish("answer.crate", {
    "answer-1.0.0/Cargo.toml": manifest("answer"),
    "answer-1.0.0/src/lib.rs": "pub const VALUE: u8 = 42;",
  });
  write(served, {
    "cargo/config.json": { dl: `${registry}/{crate}.crate` },
    "cargo/an/sw/answer": JSON.stringify({ name: "answer", vers: "1.0.0", deps: [], features: {}, cksum }),
  });
  const settings = `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${registry}/cargo/"\n`;
  const toolchain = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
  const project = {
    "Cargo.toml": `${manifest("app")}[dependencies]\nanswer = "1"\n`,
    "src/lib.rs": "#[test] fn is_right() { assert_eq!(answer::VALUE, 42) }",
  };
  await builds("cargo/registry", join(toolchain, "bin"), { ".cargo/config.toml": settings }, project, "cargo test --lib");
});
