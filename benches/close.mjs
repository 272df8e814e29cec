// How long close_subagent takes in a real dsh, from the call to its result as dsh logs them.
import { join } from "node:path";
import { call, directorRow, settled, startChild } from "../tests/director/support.ts";
import { offlineAgents } from "../tests/support/agents.ts";
import { cleanUp } from "../tests/support/cleanup.ts";
import { createDsh } from "../tests/support/dsh.ts";
import { startMock } from "../tests/support/mock.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex", "gemini-cli"]);
const stubborn = { protocol: "acp", command: ["node", join(import.meta.dirname, "../tests/director/stubborn-agent.ts")] };
const rows = [
  { id: "dsh-host", config: { agents: { ...agents.routes, stubborn } } },
  directorRow({ backgroundMode: "continuable" }),
];
const web = await (await createDsh({ mock, agents, rows })).web();
const session = await web.session();

async function close(what, child) {
  const { events } = await session.prompt(call("close_subagent", { subagent_id: child }));
  const [called, answered] = ["tool/call", "tool/result"].map((type) => events.find((event) => event.type === type).time);
  console.log(`| ${what} | ${answered - called} ms | ${agents.processes().length - 1} |`);
}

console.log("| Child | close_subagent | Processes left |\n|---|---|---|");
for (const provider of Object.keys(agents.routes)) {
  const child = await startChild(session, { provider, prompt: "hello" });
  await settled(session, child);
  await close(`idle ${provider}`, child);
}
const beneath = call("subagent_role", { provider: "stubborn", prompt: "work" });
const child = await startChild(session, { prompt: `${beneath}[[and]]${beneath}` });
await web.until(() => agents.processes().filter(({ command }) => command === "sleep 611").length === 2);
await close("with two children in mid-tool that ignore SIGTERM (grace 2000 ms)", child);
await web.stop();
cleanUp();
