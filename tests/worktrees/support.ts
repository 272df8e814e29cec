// The project with an uncommitted edit of the user's, and an agent that runs the shell script in its prompt.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { scratch, until, writeFile } from "../support/index.ts";
import { PLACES, project } from "./project.ts";

export function editedProject(path?: string) {
  const repo = project(path);
  repo.write("list.txt", repo.read().replace("user: old", "user: users"));
  repo.write(".git/info/exclude", "*.pdf\n");
  return {
    ...repo,
    has: (file: string) => existsSync(join(repo.path, file)),
    /** What each place of list.txt says. */
    values: () => [...repo.read().matchAll(/: (\w+)/g)].map(([, value]) => value).join(" "),
  };
}

/** The command that gives the nth place of list.txt a new value. */
export const set = (at: number, value: string) => `perl -pi -e 's/^${PLACES[at]}: .*/${PLACES[at]}: ${value}/' list.txt`;

/** The worktrees that subagents hold, without the spares. */
export function worktreesIn(home: string) {
  const folder = join(home, ".local/share/dsh-supervisor/worktrees/checkouts");
  return existsSync(folder) ? readdirSync(folder) : [];
}

export function shellAgent() {
  const gates = scratch();
  const script = `said=$(eval "$(sed -n 's/.*RUN: //p' | tail -n 1)") && echo "\${said:-ok}"`;
  return {
    route: { command: ["sh", "-c", script], promptVia: "stdin", writable: [gates] },
    /** A command that waits for `release`. */
    hold: (name: string) => `: > ${gates}/${name}.held; until test -e ${gates}/${name}; do sleep 0.05; done`,
    held: (name: string) => until(() => existsSync(join(gates, `${name}.held`))),
    release: (name: string) => writeFile(join(gates, name), ""),
  };
}
