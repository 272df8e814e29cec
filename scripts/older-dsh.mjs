// Runs the main journey, the subagents' requests and the agents' commands, against the last build, on each dsh that `npm test` does not boot.
import { OLDER_HOSTS } from "./hosts.mjs";
import { run } from "./run.mjs";

for (const host of OLDER_HOSTS) {
  console.log(`\n== dsh ${host}`);
  run(
    [
      process.execPath,
      "scripts/test.mjs",
      "tests/web/journey.test.ts",
      "tests/web/requests.test.ts",
      "tests/web/agent-commands.test.ts",
    ],
    {
      env: { ...process.env, SUPERVISOR_DSH: host },
    },
  );
}
