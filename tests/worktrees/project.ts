// A small repository for subagents to change at once, and scripts that change it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, writeFile } from "../support/index.ts";

/** Far enough apart that git merges a change of each. */
export const PLACES = ["one", "two", "three", "four", "five", "user"];

export function project(path = scratch()) {
  const env = { PATH: process.env.PATH, HOME: path, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=User", "-c", "user.email=user@example.com", ...args], {
      cwd: path,
      env,
      encoding: "utf8",
    });
  const read = (file = "list.txt") => readFileSync(join(path, file), "utf8");
  const write = (file: string, text: string) => writeFile(join(path, file), text);
  write("list.txt", PLACES.map((place) => `${place}: old\n\n\n\n`).join(""));
  write(".gitignore", "node_modules\n");
  write("node_modules/reader/index.js", `exports.list = () => require("fs").readFileSync("list.txt", "utf8");`);
  write("test.js", `console.log("passed with", require("reader").list().match(/\\w+: (?!old)\\w+/g).join());`);
  git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-qm", "Start");
  return {
    path,
    git,
    read,
    write,
    /** The places of list.txt that no longer say "old". */
    changed: () => read().match(/\w+: (?!old)\w+/g) ?? [],
    /** The branches that hold unmerged work. */
    branches: () => git("for-each-ref", "--format=%(refname:short)", "refs/heads/dsh").split("\n").filter(Boolean),
  };
}

/** The directive that sets a place of list.txt. */
export const change = (place: string, to = "new") => `[[shell perl -pi -e 's/^${place}: .*/${place}: ${to}/' list.txt]]`;
