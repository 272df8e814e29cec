// Installing what is already built.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packedPlugin } from "../../scripts/profile.mjs";
import { freshDsh, journey } from "./journey.ts";
import { unpacked } from "./package.ts";

test("from the tarball", async () => {
  await journey(await freshDsh(), [packedPlugin()]);
});

test("from a linked folder, which is left as it was", async () => {
  const folder = unpacked();
  await journey(await freshDsh(), [`link:${folder}`]);
  assert.ok(existsSync(join(folder, "dist", "supervisor.js")));
});
