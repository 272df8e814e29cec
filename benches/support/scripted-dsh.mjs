// A real `dsh web` with the scripted agent as the route `agent`, and the instant model.
import { offlineAgents } from "../../tests/support/agents.ts";
import { createDsh } from "../../tests/support/dsh.ts";
import { startMock } from "../../tests/support/mock.ts";
import { INSTANT_MODEL } from "./dsh-turns.mjs";
import { SCRIPTED } from "./sides.mjs";

export async function scriptedDsh({ routes, settings } = {}) {
  const mock = await startMock();
  const rows = [INSTANT_MODEL, { id: "dsh-host", config: { agents: { ...routes, agent: SCRIPTED } } }];
  return (await createDsh({ mock, agents: offlineAgents(mock, []), rows, settings })).web();
}
