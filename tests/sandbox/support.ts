// A home, a repository and a folder outside both, with three ways to run a script there in the sandbox.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { configFile } from "../process/trees.ts";
import { binary, type Env, launch, newMark, scratch, until, writeFile } from "../support/index.ts";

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

  const policy = (access: Access, { cwd = workspace, writable = [] }: Options) => ({
    writes: access === "workspace-write",
    workspace: cwd,
    writable,
    temporary: [temp],
    home,
    guarded: [".git", ".env", ".claude", ".vscode"],
    hidden: [join(home, ".local/state/dsh-supervisor")],
  });

  /** As one command of an agent. `kernel` is what `without` gives. */
  function command(script: string, access: Access, options: Options = {}) {
    const { kernel = [], cwd = workspace } = options;
    const json = JSON.stringify(policy(access, options));
    return launch([...kernel, binary, "confine", folder, json, "bash", "-c", script], { env, cwd });
  }

  /** As a CLI runs one under workspace-write, through the stand-in for its shell. */
  function start(script: string, cwd = workspace) {
    const shell = join(folder, "bash");
    if (!existsSync(shell)) symlinkSync(binary, shell);
    const facts = { cli: "opencode", name: "bash", shell: "/bin/bash", writable: [], withheld: [], can_ask: true };
    writeFile(join(folder, "stand-in.json"), facts);
    writeFile(join(folder, "orders.json"), { sandbox: policy("workspace-write", { cwd }), approvals: [] });
    return launch([shell, "-c", script], { env, cwd });
  }
  const standIn = (script: string, cwd?: string) => start(script, cwd).done;

  /** Runs `script` in the same way, in a command that lasts until the function that this gives is called. */
  async function lasting(script: string) {
    const { done } = start(`${script}; touch $TMPDIR/reached; until rm $TMPDIR/end 2>&-; do sleep 0.02; done`);
    await until(() => existsSync(join(temp, "reached")));
    return () => (host("mv $TMPDIR/reached $TMPDIR/end"), done);
  }

  /** As a custom command, through the command line. */
  function custom(script: string, access: string, { kernel = [], cwd = workspace, ...fields }: Options = {}) {
    const config = configFile({ mine: { command: ["bash", "-c", script], promptVia: "stdin", ...fields } });
    return launch([...kernel, binary, "run", "--config", config, "--access", access, "mine", "go"], { env, cwd });
  }
  return { workspace, outside, home, temp, privateFolder, env, host, command, standIn, lasting, custom };
}

interface Options {
  kernel?: string[];
  cwd?: string;
  writable?: string[];
  [field: string]: unknown;
}
