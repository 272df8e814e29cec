// A host for the test to mistreat. It runs the turn in each line of stdin, prints how that ended, and shuts down at the end.
import { join } from "node:path";
import { createInterface } from "node:readline";

const [folder, row, user] = process.argv.slice(2) as [string, string, string];
// Root is bound by neither permissions nor a limit on processes.
if (process.getuid!() !== Number(user)) process.setuid!(Number(user));
const { Supervisor } = await import(join(folder, "dist/api.js"));
const supervisor = new Supervisor({ stateDir: join(folder, "state") });
supervisor.setRoutes(JSON.parse(row));

async function run({ name, session, act, restarts }) {
  if (restarts) await supervisor.close(session);
  const notices = [];
  for await (const event of supervisor.ask(session, "load", `${act} ${name}`)) {
    if (event.type === "notice") notices.push(event.text);
    if (event.type === "finish") console.log(JSON.stringify({ name, notices, ...event }));
  }
}

for await (const line of createInterface({ input: process.stdin })) void run(JSON.parse(line));
await supervisor.shutdown();
