// A large repository, with or without dependencies.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../../tests/support/cleanup.ts";
import { bareEnv } from "./sides.mjs";

export const DEPENDENCY_BYTES = 8334;

/** Ten files to a folder, and ten folders to a package. */
const pathOf = (index) => `package-${Math.floor(index / 100)}/folder-${Math.floor(index / 10) % 10}/file-${index % 10}.js`;

/** One commit, for `git fast-import`. That is many times quicker than `git add` and `git gc`, and gives a pack as a clone has. */
function commitOf(files) {
  const file = (path, text) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const sources = Array.from({ length: files }, (_, index) =>
    file(pathOf(index), `export const value${index} = ${index};\n`.repeat(40)),
  );
  const head = "commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 5\nStart\n";
  return Buffer.concat([head, file(".gitignore", "node_modules\n"), ...sources].map((part) => Buffer.from(part)));
}

export function repository(files, { dependencyFiles = 0 } = {}) {
  const [cwd, env] = [scratch(), { ...bareEnv(), PATH: process.env.PATH }];
  const git = (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8" });
  git("init", "--quiet", "--initial-branch=main");
  execFileSync("git", ["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--depth=0"], {
    cwd,
    env,
    input: commitOf(files),
  });
  git("-c", "checkout.workers=0", "reset", "--quiet", "--hard");
  if (dependencyFiles > 0) {
    for (let index = 0; index < dependencyFiles; index++) {
      const file = join(cwd, "node_modules", pathOf(index));
      if (index % 10 === 0) mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "x".repeat(DEPENDENCY_BYTES));
    }
    writeFileSync(join(cwd, "has-dependencies"), "");
  }
  execFileSync("sync");
  return { cwd, env, git };
}
