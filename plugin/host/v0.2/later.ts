// A dsh after 0.2.1, which the plugin has not been run on. Going by its source, it settles a step's tools and route
// before the step begins, and starts subagents in another way. What needs either is refused at load.

import { readFileSync } from "node:fs";

import type { Line } from "../line.ts";

/** `line` as far as it works on the dsh whose package.json is `manifest`. */
export function fitToVersion(line: Line, manifest: string): Line {
  const { version } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
  const [release = ""] = version.split("-");
  if (release.localeCompare("0.2.1", "en", { numeric: true }) <= 0) return line;
  const refuse = (): never => {
    throw new Error(`this needs dsh 0.2.1 or older, and dsh is ${version}. Look for a newer dsh-supervisor.`);
  };
  return { ...line, subagents: refuse, refuseCards: refuse, pinRoute: () => () => {} };
}
