// A recipe of docs/recipes.md, and a newcomer's machine to follow it on.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { startGateway } from "../support/gateway.ts";
import { binary, type Mock, offlineAgents, type Preset, root, run, writeFile } from "../support/index.ts";
import { systemProgram } from "../support/sandbox.ts";
import { editedProject } from "../worktrees/support.ts";

const page = readFileSync(join(root, "docs", "recipes.md"), "utf8");
const sections = new Map(
  page
    .split(/^## /m)
    .slice(1)
    .map((text) => [text.split("\n")[0], text]),
);
export const TITLES = [...sections.keys()];

/** The fenced blocks in order. `file` is the path that the sentence before a block ends with. */
function blocksOf(title: string) {
  const found = sections.get(title)!.matchAll(/^( *)```(\w+)\n([^]*?)^\1```/gm);
  return [...found].map(({ 1: indent, 2: language, 3: text, index, input }) => ({
    language,
    text: text.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
    file: input
      .slice(0, index)
      .match(/(?<=`)[\w~/.-]+\.(json|yaml)(?=`)/g)
      ?.at(-1),
  }));
}

/** Saves the recipe's files where it says, and gives its commands and what it shows of their output. */
export async function follow(title: string, mock: Mock, presets: Preset[]) {
  const { env, home, bin, workspace, processes } = offlineAgents(mock, presets);
  // It passes no CONNECT on, so a CLI that calls its maker gets no further than this.
  const { url } = await startGateway(mock.urls.scripted);
  Object.assign(env, { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" });
  symlinkSync(binary, join(bin, "dsh-supervisor"));
  for (const name of ["jq", "npm"]) symlinkSync(systemProgram(name), join(bin, name));
  const [repo, blocks] = [editedProject(workspace), blocksOf(title)];
  for (const { file, text } of blocks.filter(({ language }) => ["json", "yaml"].includes(language)))
    writeFile(resolve(workspace, file!.replace("~", home)), text);
  const written = (language: string) => blocks.filter((block) => block.language === language).map(({ text }) => text.trim());
  const place = { env, cwd: workspace };
  const attempt = (script: string) => run(["bash", "-c", script], place);
  return {
    home,
    bin,
    repo,
    place,
    processes,
    commands: written("sh"),
    shown: written("text"),
    attempt,
    async succeed(script: string) {
      const outcome = await attempt(script);
      assert.equal(outcome.code, 0, outcome.stdout + outcome.stderr);
      return outcome;
    },
  };
}

/** The message that a command sends, which is the last text that it has in quotes. */
export const promptOf = (command: string) => /dsh-supervisor (?:run|compare) .*"(.+)"/.exec(command)![1];
