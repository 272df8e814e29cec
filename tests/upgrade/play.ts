// A user's sessions before an upgrade: each of the ways in which the plugin leaves something in a log.
import assert from "node:assert/strict";
import { call, directorRow, idIn, invoke, settled } from "../director/support.ts";
import type { Dsh } from "../support/index.ts";

export const ROWS = [directorRow({ backgroundMode: "continuable" })];

export const ROLES = {
  reviewer: {
    displayName: "代码审查",
    description: "审查改动：\n找出缺陷。",
    provider: "claude-code",
    persona: "你是审查者。\n\nSteps:\n- read\n- 报告 {{x}}\n",
    toolFilter: { deny: ["Write"] },
  },
  译者: { description: "Translates.\nBoth ways.", provider: "scripted-b", model: "small" },
};

/** Plays them on a dsh that has `ROLES`, and returns their ids once it has stopped. */
export async function playSessions(dsh: Dsh) {
  const task = "denied-task [[write ../outside text]][[say tried]]";
  assert.match((await dsh.headless(task, { provider: "claude-code", permission: "workspace-write" })).stdout, /denied/i);

  dsh.setRows([...ROWS, { insert: [{ id: "old-plugin", name: import.meta.resolve("../commands/old-plugin.ts") }] }]);
  const web = await dsh.web();
  const denied: string = (await web.call("session.list")).items[0].sessionId;

  const failed = await web.session({ provider: "claude-code" });
  await failed.prompt("failed-task [[say noted]]");
  const overloaded = await failed.send("[[fail 529]]");
  await web.until(async () => (await failed.events()).some(({ data }) => data.source?.form === "notice"));
  await failed.cancel();
  await overloaded.turn();
  assert.equal((await failed.prompt("[[fail 400]]")).end.kind, "error");
  const fork = await failed.fork();

  const orchestrated = await web.session();
  await orchestrated.command(
    `/orchestrate orchestrated-task ${call("subagent_role", { role: "reviewer", prompt: "first-child-task" })}`,
  );
  const child = idIn((await web.until(async () => (await orchestrated.turns())[0])).toolResults[0]);
  await settled(orchestrated, child);
  await orchestrated.prompt("[[say noted]]");
  const stock = idIn(await invoke(orchestrated, "subagent", { description: "Stock", prompt: "stock-task" }));
  await settled(orchestrated, stock);
  await orchestrated.prompt("[[say noted]]");

  const director = await web.session();
  await director.prompt("director-task");
  await director.command("/old-orchestrate on");
  await web.stop();
  return { denied, failed: failed.id, fork: fork.id, orchestrated: orchestrated.id, child, stock, director: director.id };
}

export type Played = Awaited<ReturnType<typeof playSessions>>;
