// Records what a released tarball stores, for the upgrade test: `node tests/upgrade/record.ts TARBALL DSH_VERSION`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { section } from "../director/support.ts";
import { createDsh } from "../support/index.ts";
import { record } from "./fixture.ts";
import { playSessions, ROLES, ROWS } from "./play.ts";

const [tarball, host] = process.argv.slice(2);
const dsh = await createDsh({ host, rows: ROWS, settings: section({ roles: ROLES }) });
for (const profile of ["web", "headless"]) {
  const { code, stderr } = await dsh.launch(["plugin", "--profile", profile, "add", resolve(tarball)]).done;
  assert.equal(code, 0, stderr);
}
const { version } = JSON.parse(readFileSync(join(dsh.profile("web"), "node_modules/dsh-supervisor/package.json"), "utf8"));
record(dsh, version, await playSessions(dsh));
process.exit(0);
