// The command line as a person at a terminal has it, and as a script reads it.
import { stripVTControlCharacters } from "node:util";
import { type Env, launch } from "./processes.ts";
import { until } from "./until.ts";

export const jsonLines = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const quoted = (words: string[]) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** Runs a line of shell on a pseudo-terminal. */
export function terminal(line: string, { env, cwd }: { env: Env; cwd: string }) {
  const args = process.platform === "linux" ? ["-qefc", line, "/dev/null"] : ["-qF", "/dev/null", "sh", "-c", line];
  // `script` takes a pipe, but on macOS not the socket that Node would give it.
  const host = launch(["sh", "-c", 'cat | { /usr/bin/script "$@"; echo "[$?]" >&2; }', "sh", ...args], {
    env,
    cwd,
    input: null,
  });
  let read = 0;
  return {
    cwd,
    raw: () => host.stdout,
    type: (text: string) => host.child.stdin.write(text),
    async shows(text: string) {
      const screen = () => stripVTControlCharacters(host.stdout);
      await until(
        () => screen().includes(text, read),
        () => `${text} in ${screen()}`,
      );
      read = screen().indexOf(text, read) + text.length;
    },
    async exitCode() {
      const code = await until(() => /\[(\d+)]/.exec(host.stderr)?.[1]);
      host.child.stdin.end();
      return Number(code);
    },
  };
}
