// A second machine: a home, a PATH and processes of its own.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { configFile } from "../process/trees.ts";
import { binary, launch, type Mock, offlineAgents, type Preset } from "../support/index.ts";
import { jsonLines } from "../support/terminal.ts";

export function farMachine(mock: Mock, presets: Preset[] = []) {
  const far = offlineAgents(mock, presets);
  return {
    ...far,
    install: () => symlinkSync(binary, join(far.bin, "dsh-supervisor")),
    /** What a `command` machine needs to reach it. */
    command: ["env", ...Object.entries(far.env).map(([name, value]) => `${name}=${value}`)],
  };
}

/** Runs the shell script that follows `RUN:` in its prompt. */
export const SHELL = {
  command: ["sh", "-c", `said=$(eval "$(sed -n 's/.*RUN: //p' | tail -n 1)") && echo "\${said:-ok}"`],
  promptVia: "stdin",
};

/** The command line at home, where no agent CLI is installed. */
export function home(mock: Mock, agents: object, more: object) {
  const here = offlineAgents(mock, []);
  const config = configFile(agents, more);
  const start = (cwd: string, [verb, ...args]: string[], input: string | null = "") =>
    launch([binary, verb, "--config", config, ...args], { env: here.env, cwd, input });
  return {
    ...here,
    config,
    start,
    async run(cwd: string, ...args: string[]) {
      const { code, stdout, stderr } = await start(cwd, ["run", "--json", ...args]).done;
      const events = jsonLines(stdout);
      const textOf = (type: string) => events.flatMap((event) => (event.type === type ? event.text : []));
      return { code, events, text: textOf("text").join(""), notices: textOf("notice").join("\n"), all: stdout + stderr };
    },
  };
}
