// What a release has stored, as one JSON file with no path of the machine that recorded it.
import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { constants, zstdCompressSync } from "node:zlib";
import { readLog } from "../dsh/support.ts";
import type { Dsh } from "../support/index.ts";
import type { Played } from "./play.ts";

const DSH_FILES = ["settings.yaml", "storages/workspace.json", "supervisor/**/*.json", "sessions/*/*/*.zstd"];
const LEFT_OUT = "(dsh's own text)";

const fileOf = (version: string, host: string) => join(import.meta.dirname, "recorded", `${version}-on-dsh-${host}.json`);

/** Each placeholder with what it stands for. dsh and Claude Code each name a folder after the workspace. */
const places = ({ home, workspace, agents }: Dsh) =>
  Object.entries({
    "<dsh-project>": `-${workspace.replaceAll("/", "-")}--`,
    "<claude-project>": workspace.replace(/[^a-z0-9]/gi, "-"),
    "<dsh-home>": home,
    "<agents>": dirname(agents.home),
  });

/** dsh's prompts and tool descriptions are most of a log's bytes, and none of our concern. */
function withoutHostText(line: string) {
  const { source } = JSON.parse(line).data?.message ?? JSON.parse(line).data ?? {};
  const isHosts = source?.plugin?.startsWith("@deepseek-ai/");
  return JSON.stringify(JSON.parse(line), (key, value) => {
    if (key === "tools") return value.map(({ name }) => ({ name, description: LEFT_OUT, parameters: {} })).slice(0, 1);
    return key === "system" || (isHosts && key === "text") ? LEFT_OUT : value;
  });
}

/** Of Claude Code's own record, the messages, each linked to the one before. */
function messagesOnly(transcript: string) {
  const messages = linesOf(transcript)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "user" || type === "assistant");
  return messages.map((entry, at) => `${JSON.stringify({ ...entry, parentUuid: messages[at - 1]?.uuid ?? null })}\n`).join("");
}

const linesOf = (text: string) => text.trimEnd().split("\n");

/** A log is kept as its lines, and any other file as its text. */
export function record(dsh: Dsh, version: string, sessions: Played) {
  const files = {};
  for (const path of globSync(DSH_FILES.map((pattern) => join(dsh.home, pattern))).toSorted()) {
    const isLog = path.endsWith(".zstd");
    files[path] = isLog ? linesOf(readLog(path)).map(withoutHostText) : readFileSync(path, "utf8");
  }
  for (const path of globSync(join(dsh.agents.home, ".claude/projects/*/*.jsonl")).toSorted()) {
    files[path] = messagesOnly(readFileSync(path, "utf8"));
  }
  const text = places(dsh).reduce(
    (all, [name, path]) => all.replaceAll(path, name),
    JSON.stringify({ sessions, files }, null, 1),
  );
  writeFileSync(fileOf(version, dsh.host), `${text}\n`);
}

/** Puts what `version` stored on this dsh's host into its home, and returns the sessions' ids. */
export function restore(dsh: Dsh, version: string): Played {
  const text = places(dsh).reduce(
    (all, [name, path]) => all.replaceAll(name, path),
    readFileSync(fileOf(version, dsh.host), "utf8"),
  );
  const { sessions, files } = JSON.parse(text);
  const frame = (line: string) => zstdCompressSync(`${line}\n`, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });
  for (const [path, content] of Object.entries<string | string[]>(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : Buffer.concat(content.map(frame)));
  }
  return sessions;
}
