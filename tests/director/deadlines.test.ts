// No delegation waits for ever on another plugin.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, scratch, startMock } from "../support/index.ts";
import { call, directorRow, invoke, section, startChild, waitFor } from "./support.ts";

const mock = await startMock();
const mended = join(scratch(), "mended");
const unruly = { insert: [{ id: "unruly", name: import.meta.resolve("./unruly-plugin.ts"), config: { mended } }] };
const dsh = await createDsh({
  mock,
  agents: offlineAgents(mock, []),
  settings: section({ roles: { hasty: { timeoutMs: 4000 } } }),
  rows: [unruly, directorRow({ backgroundMode: "continuable" })],
});
const web = await dsh.web();

test("a list of models that hangs or fails neither blocks nor spoils a delegation", async () => {
  const session = await web.session();
  assert.equal((await waitFor(session, { prompt: "[[say unblocked]]" })).text, "unblocked");
  assert.match((await waitFor(session, { model: "none", prompt: "x" })).text, /flaky \(none\)/);
  writeFileSync(mended, "");
  assert.match((await waitFor(session, { model: "none", prompt: "x" })).text, /flaky \(recovered\)/);
});

test("close_subagent and timeoutMs end on a tool that ignores its abort, and say so", async () => {
  const prompt = `[[say so far]]${call("deaf", {})}`;
  const [first, second] = [await web.session(), await web.session()];
  const child = await startChild(first, { prompt });
  await web.until(async () => (await first.children())[0]?.events.some(({ type }) => type === "tool/call"));
  const [closed, overdue] = await Promise.all([
    invoke(first, "close_subagent", { subagent_id: child }),
    waitFor(second, { role: "hasty", prompt }),
  ]);
  assert.match(closed.text, /ignored the cancel[^]*Its output so far:\nso far$/);
  assert.match(overdue.text, /ignored the cancel[^]*time budget/);
});
