// A Node program that runs one turn through the API: api-host.ts CONFIG ROUTE PROMPT
import { readFileSync } from "node:fs";

const { Supervisor } = await import(new URL("../../dist/api.js", import.meta.url).href);
const [config, route, prompt] = process.argv.slice(2);
const supervisor = new Supervisor();
supervisor.setRoutes(JSON.parse(readFileSync(config, "utf8")));
for await (const event of supervisor.ask("session", route, prompt)) console.log(JSON.stringify(event));
// No shutdown: a host that just exits must leave nothing either.
