// Installs earlier releases of the agent CLIs, and runs a few turns on each against the last build.
import { run } from "./run.mjs";
import { install, node, runtimeEnv } from "./tools.mjs";

install("runtime", "agents", "olderAgents");
run([node, "--test", "--test-timeout=300000", "--test-reporter=spec", "tests/older-agents/turns.check.ts"], {
  env: runtimeEnv(),
});
