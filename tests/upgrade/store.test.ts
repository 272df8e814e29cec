// The move from a file for each record to the database, in real processes.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, launch, newMark, scratch, writeFile } from "../support/index.ts";
import { inStore } from "../support/store.ts";

test("a migration that is killed half way loses nothing, and two that start together finish it", async () => {
  const env = { PATH: scratch(), HOME: scratch(), XDG_STATE_HOME: scratch(), ...newMark() };
  const folder = join(env.XDG_STATE_HOME, "dsh-supervisor");
  const keys = Array.from({ length: 6000 }, () => randomUUID());
  for (const key of keys) writeFile(join(folder, `${key}.json`), JSON.stringify(key));
  const files = () => readdirSync(folder).filter((name) => name.endsWith(".json"));
  const start = (session: string) => launch([binary, "run", "--session", session, "demo", "hello"], { env, input: "" });

  const killed = start("killed");
  const watcher = watch(folder, (_, name) => name?.endsWith(".json") && killed.child.kill("SIGKILL"));
  await killed.done;
  watcher.close();
  assert.ok(files().length < keys.length, "the migration had not begun");

  const ends = await Promise.all([start("one").done, start("two").done]);
  assert.deepEqual([ends.map(({ code }) => code), files()], [[0, 0], []]);
  const rows = inStore(folder, "SELECT key, CAST(value AS TEXT) AS value FROM entries");
  const values = new Map(rows.map(({ key, value }) => [key, value]));
  assert.deepEqual(
    keys.filter((key) => values.get(key) !== JSON.stringify(key)),
    [],
  );
});
