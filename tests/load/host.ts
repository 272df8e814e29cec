// A host to be killed: it keeps starting agents that leave descendants. The argument is the `dsh-host` row.
import { Supervisor } from "../../dist/api.js";

const supervisor = new Supervisor();
supervisor.setRoutes(JSON.parse(process.argv[2]!));
supervisor.setLimits({ maxProcesses: 3 });
console.log("started");
await Promise.all(
  ["a", "b", "c", "d"].map(async (session) => {
    for (;;) for await (const event of supervisor.ask(session, "load", "spawn x")) void event;
  }),
);
