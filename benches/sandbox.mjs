// What the sandbox adds to a command, beside bare bubblewrap and the `srt` command of @anthropic-ai/sandbox-runtime.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requirePrograms } from "../scripts/debian.mjs";
import { scratch } from "../tests/support/cleanup.ts";
import { binary } from "../tests/support/paths.ts";
import { excess, figure, heading, interleave, row } from "./support/measure.mjs";

requirePrograms({ bwrap: "bubblewrap", socat: "socat", rg: "ripgrep" });

const [home, temp] = [scratch(), scratch()];
const env = { PATH: process.env.PATH, HOME: home, TMPDIR: temp };
const srt = [process.execPath, join(import.meta.dirname, "peers/node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")];

/** A repository that tracks a guarded file. Each package has 20 folders of 50 files, and every fifth a guarded file. */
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
  const identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
  for (const args of [
    ["add", ".env"],
    [...identity, "commit", "--quiet", "--message", "First"],
  ])
    execFileSync("git", args, { cwd: workspace });
  return workspace;
}

const folder = join(temp, `dsh-supervisor-${process.getuid()}/agent`);
mkdirSync(folder, { recursive: true });
/** What a CLI is given in place of its shell. */
const standIn = join(folder, "sh");
symlinkSync(binary, standIn);
const facts = { cli: "opencode", name: "sh", shell: "/bin/sh", writable: [], withheld: [], can_ask: true };
writeFileSync(join(folder, "stand-in.json"), JSON.stringify(facts));

async function compare(work, workspace, writes) {
  const hidden = [".dsh/supervisor", ".local/state/dsh-supervisor", ".config/dsh-supervisor"].map((path) => join(home, path));
  for (const path of hidden) mkdirSync(path, { recursive: true });
  const caches = join(home, ".cache/dsh-supervisor");
  const policy = { writes, workspace, home, hidden, caches, temporary: ["/tmp", temp], guarded: [".git", ".env"] };
  writeFileSync(join(folder, "orders.json"), JSON.stringify({ sandbox: policy, approvals: [] }));
  const settings = join(home, "srt.json");
  const filesystem = { allowWrite: writes ? [workspace] : [], denyRead: [], denyWrite: [] };
  writeFileSync(settings, JSON.stringify({ filesystem, network: { allowedDomains: [], deniedDomains: [] } }));
  const mounts = writes ? ["--tmpfs", "/tmp", "--bind", workspace, workspace] : ["--unshare-net"];
  const prefixes = {
    bare: ["/bin/sh"],
    standIn: [standIn],
    confine: [binary, "confine", folder, JSON.stringify(policy), "/bin/sh"],
    bubblewrap: ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", ...mounts, "/bin/sh"],
    srt: [...srt, "--settings", settings],
  };
  function time(prefix, script = "true") {
    const [program, ...args] = [...prefix, "-c", script];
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
    time(prefix, `touch ${join(home, name)}`);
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

heading("`sh -c true` under", "Bare", "A CLI's command", "The sandbox alone", "bubblewrap", "srt");
const small = repository(0);
await compare("workspace-write", small, true);
await compare("read-only", small, false);
await compare("workspace-write, 100,000 files", repository(100), true);
