// The pinned CLIs on a mock model that answers at once.
import { join } from "node:path";
import { offlineAgents, writeFile } from "../../tests/support/agents.ts";
import { startMock } from "../../tests/support/mock.ts";

export async function realAgents() {
  const mock = await startMock();
  const agents = offlineAgents(mock);
  // One-shot Gemini CLI runs only in a trusted folder.
  for (const cli of [".gemini", ".qwen"])
    writeFile(join(agents.home, cli, "trustedFolders.json"), { [agents.workspace]: "TRUST_FOLDER" });
  return { mock, agents, oneShot: (preset) => ({ ...agents.routes[preset], promptVia: "stdin" }) };
}

/** A prompt and its reply. */
export const exchange = (round) => [`[[say reply${round}]]`, `reply${round}`];
