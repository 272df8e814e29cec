// A home, a repository and a folder outside both, with two ways to run a script there in the sandbox.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { configFile } from "../process/trees.ts";
import { binary, type Env, launch, newMark, scratch } from "../support/index.ts";

export type Access = "read-only" | "workspace-write";

export function place(more: Env = {}) {
  const [workspace, outside, home, temp] = [scratch(), scratch(), scratch(), scratch()];
  const identity = { GIT_AUTHOR_NAME: "a", GIT_AUTHOR_EMAIL: "a@example.com", GIT_COMMITTER_NAME: "a", EMAIL: "a@example.com" };
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, TMPDIR: temp, OUT: outside, LC_ALL: "C" };
  Object.assign(env, identity, newMark(), more);
  const privateFolder = join(temp, `dsh-supervisor-${process.getuid!()}`);
  const folder = join(privateFolder, "agent");
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  /** Runs a script outside the sandbox. */
  const host = (script: string) => execFileSync("bash", ["-ec", script], { env, cwd: workspace, encoding: "utf8" });
  host("git init -q -b main && echo text > file && git add file && git commit -qm first");

  /** As one command of an agent. `kernel` is what `without` gives. */
  function command(script: string, access: Access, { kernel = [], cwd = workspace, writable = [] }: Options = {}) {
    const policy = {
      writes: access === "workspace-write",
      workspace: cwd,
      writable,
      temporary: [temp],
      home,
      guarded: [".git", ".env", ".claude", ".vscode"],
      hidden: [join(home, ".local/state/dsh-supervisor")],
    };
    return launch([...kernel, binary, "confine", folder, JSON.stringify(policy), "bash", "-c", script], { env, cwd });
  }

  /** As a custom command, through the command line. */
  function custom(script: string, access: string, { kernel = [], cwd = workspace, ...fields }: Options = {}) {
    const config = configFile({ mine: { command: ["bash", "-c", script], promptVia: "stdin", ...fields } });
    return launch([...kernel, binary, "run", "--config", config, "--access", access, "mine", "go"], { env, cwd });
  }
  return { workspace, outside, home, temp, privateFolder, env, host, command, custom };
}

interface Options {
  kernel?: string[];
  cwd?: string;
  writable?: string[];
  [field: string]: unknown;
}
