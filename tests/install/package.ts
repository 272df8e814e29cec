import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { packedPlugin } from "../../scripts/profile.mjs";
import { root } from "../../scripts/run.mjs";
import { scratch } from "../support/cleanup.ts";

/** A copy of the tarball's files. */
export function unpacked() {
  const folder = scratch();
  execFileSync("tar", ["-xzf", packedPlugin(), "-C", folder, "--strip-components=1"]);
  return folder;
}

/** A repository that holds the sources as they are now, committed or not. */
export function repository() {
  const folder = join(scratch(), "dsh-supervisor.git");
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, env: { PATH: process.env.PATH } });
  git("init", "--quiet", "--bare", "--initial-branch=main", folder);
  const inIt = [`--git-dir=${folder}`, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  git(...inIt, "add", "--all");
  git(...inIt, "commit", "--quiet", "--message=Sources");
  return folder;
}
