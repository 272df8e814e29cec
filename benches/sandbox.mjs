// What the sandbox adds to a command, beside bare bubblewrap and the `srt` command of @anthropic-ai/sandbox-runtime.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../tests/support/cleanup.ts";
import { binary } from "../tests/support/paths.ts";
import { excess, figure, heading, interleave, row } from "./support/measure.mjs";

const NEEDED = { bwrap: "bubblewrap", socat: "socat", rg: "ripgrep" };
const missing = Object.keys(NEEDED).filter((program) => spawnSync(program, ["--version"]).error);
if (missing.length > 0) {
  const packages = missing.map((program) => NEEDED[program]);
  assert.equal(process.getuid(), 0, `The peers need these packages: ${packages.join(", ")}.`);
  for (const args of [["update"], ["install", "--yes", ...packages]]) execFileSync("apt-get", args, { stdio: ["ignore", 2, 2] });
}

const [home, temp] = [scratch(), scratch()];
const env = { PATH: process.env.PATH, HOME: home, TMPDIR: temp };
const srt = [process.execPath, join(import.meta.dirname, "peers/node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")];

/** A repository with 20 folders of 50 files in each package, and a guarded file in every fifth package. */
function repository(packages) {
  const workspace = scratch();
  execFileSync("git", ["init", "--quiet", workspace]);
  writeFileSync(join(workspace, ".env"), "");
  for (let index = 0; index < packages * 20; index++) {
    const folder = join(workspace, `package-${Math.floor(index / 20)}`, `folder-${index % 20}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 50; file++) writeFileSync(join(folder, `file-${file}`), "");
    if (index % 100 === 0) writeFileSync(join(folder, "../.env"), "");
  }
  return workspace;
}

async function compare(work, workspace, writes) {
  const folder = join(temp, "private/agent");
  mkdirSync(folder, { recursive: true });
  const hidden = [".dsh/supervisor", ".local/state/dsh-supervisor", ".config/dsh-supervisor"].map((path) => join(home, path));
  for (const path of hidden) mkdirSync(path, { recursive: true });
  const caches = join(home, ".cache/dsh-supervisor");
  const policy = { writes, workspace, home, hidden, caches, temporary: ["/tmp", temp], guarded: [".git", ".env"] };
  const settings = join(home, "srt.json");
  const filesystem = { allowWrite: writes ? [workspace] : [], denyRead: [], denyWrite: [] };
  writeFileSync(settings, JSON.stringify({ filesystem, network: { allowedDomains: [], deniedDomains: [] } }));
  const mounts = writes ? ["--tmpfs", "/tmp", "--bind", workspace, workspace] : ["--unshare-net"];
  const prefixes = {
    bare: [],
    ours: [binary, "confine", folder, JSON.stringify(policy)],
    bubblewrap: ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", ...mounts],
    srt: [...srt, "--settings", settings],
  };
  function time(prefix, command = ["/bin/true"]) {
    const [program, ...args] = [...prefix, ...command];
    const began = performance.now();
    const { status, stderr } = spawnSync(program, args, { cwd: workspace, env });
    return { ms: performance.now() - began, status, stderr: String(stderr) };
  }
  const sample = (prefix) => () => {
    const { ms, status, stderr } = time(prefix);
    assert.equal(status, 0, stderr);
    return ms;
  };
  const { bare, ...confining } = prefixes;
  for (const [name, prefix] of Object.entries(confining)) {
    time(prefix, ["touch", join(home, name)]);
    assert.ok(!existsSync(join(home, name)), `${name} did not confine the command`);
  }
  const sides = Object.fromEntries(Object.entries({ bare, ...confining }).map(([name, prefix]) => [name, sample(prefix)]));
  const times = await interleave(sides, { rounds: 21 });
  row(
    work,
    figure(times.bare),
    ...Object.keys(confining).map((name) => `${figure(times[name])}, adds ${excess(times[name], times.bare)}`),
  );
}

heading("`true` under", "Bare", "Ours", "bubblewrap", "srt");
const small = repository(0);
await compare("workspace-write", small, true);
await compare("read-only", small, false);
await compare("workspace-write, 100,000 files", repository(100), true);
