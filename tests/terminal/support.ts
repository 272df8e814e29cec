// The CLIs' own interfaces, as a user drives them.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type Mock, type OfflineAgents, run, until, writeFile } from "../support/index.ts";
import { terminal } from "../support/terminal.ts";

export const UNKNOWN_ID = "11111111-1111-4111-8111-111111111111";

/** Answers what each CLI asks on its first interactive start in a folder. */
export function skipOnboarding({ home }: OfflineAgents, folder: string, claudeHome = home) {
  const [claude, codex] = [join(claudeHome, ".claude.json"), join(home, ".codex/config.toml")];
  const known = existsSync(claude) ? JSON.parse(readFileSync(claude, "utf8")) : {};
  writeFile(claude, {
    ...known,
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["dummy"], rejected: [] },
    projects: { ...known.projects, [folder]: { hasTrustDialogAccepted: true } },
  });
  // As for a user, Codex may start its background server, which would hold the session after the interface has quit.
  const settings = readFileSync(codex, "utf8").replace("daemon_auto_start = false\n", "");
  writeFile(codex, `${settings}\n[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`);
}

/** Runs `line` on a terminal, and waits until the interface shows the earlier reply `shown`. */
export async function openInterface({ env, home }: OfflineAgents, line: string, shown: string, more = {}) {
  const tty = terminal(`stty cols 120 rows 40; ${line}`, { env: { ...env, TERM: "xterm-256color", ...more }, cwd: home });
  await tty.shows(shown);
  /** An Enter that follows the text at once counts as part of a paste, so it is pressed until it has had its effect. */
  async function enter(text: string, isDone: () => unknown) {
    tty.type(`\x1b[200~${text}\x1b[201~`);
    await until(
      () => isDone() || void tty.type("\r"),
      () => `${text} to be taken: ${stripVTControlCharacters(tty.raw()).slice(-3000)}`,
    );
  }
  return {
    async say(mock: Mock, text: string) {
      await enter(`${text} [[say noted]]`, () => mock.requestsWith(text).length > 0);
      await until(() => /noted(?!\]\])/.test(stripVTControlCharacters(tty.raw())), "the reply");
    },
    async quit() {
      let code: number | undefined;
      void tty.exitCode().then((ended) => (code = ended));
      await enter("/exit", () => code !== undefined);
      assert.equal(code, 0);
    },
  };
}

/** Begins a session without us, and gives its id. */
export async function beginOwnSession({ env }: OfflineAgents, cli: "claude-code" | "codex", cwd: string, text: string) {
  const command =
    cli === "codex" ? ["codex", "exec", "--json", "--skip-git-repo-check"] : ["claude", "-p", "--output-format=json"];
  const { stdout, stderr } = await run([...command, text], { env, cwd });
  return /"(?:session|thread)_id":"(.+?)"/.exec(stdout)?.[1] ?? assert.fail(stderr);
}

/** Asserts that the request which ends in the last of `texts` has each as a message of its own, in this order. */
export function assertTurns(mock: Mock, texts: string[]) {
  const { userTexts } = mock.requestsWith(texts.at(-1)!).findLast(({ tools }) => tools.length > 0)!;
  const held = userTexts.map((message) => texts.filter((text) => message.includes(text))).filter((found) => found.length > 0);
  assert.deepEqual(
    held,
    texts.map((text) => [text]),
  );
}
