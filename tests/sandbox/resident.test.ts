// An ACP agent with no preset, confined whole.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startSupervisor } from "../support/conversation.ts";
import { place } from "./support.ts";

test("an ACP agent is restarted in another sandbox when its access changes, and only then", async () => {
  const { workspace, outside, env } = place();
  const script = 'echo started >> log; echo started >> $OUT/log; exec "$@"';
  const agent = [process.execPath, join(import.meta.dirname, "../faults/fake-rpc-agent.ts"), "acp"];
  const route = { protocol: "acp", command: ["sh", "-c", script, "sh", ...agent] };
  const chat = startSupervisor({ mine: route }, env, workspace).conversation("mine");
  const starts = (folder: string) =>
    existsSync(join(folder, "log")) ? readFileSync(join(folder, "log"), "utf8").match(/started/g)!.length : 0;
  const seen = [];
  for (const access of ["read-only", "workspace-write", "workspace-write", "danger-full-access", "read-only"] as const) {
    assert.equal((await chat.ask('[["say", "ok"], ["end"]]', { wishes: { access } })).end, "done");
    seen.push({ pid: (await chat.status()).pid, logs: [starts(workspace), starts(outside)].join() });
  }
  assert.deepEqual(
    seen.map(({ logs }) => logs),
    ["0,0", "1,0", "1,0", "2,1", "2,1"],
  );
  assert.equal(new Set(seen.map(({ pid }) => pid)).size, 4);
});
