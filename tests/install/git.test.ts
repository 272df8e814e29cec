// Installing from the sources, and what `prepare` does elsewhere.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { storeEnv } from "../../scripts/profile.mjs";
import { npm, runtimeEnv } from "../../scripts/tools.mjs";
import { root, run, scratch } from "../support/index.ts";
import { add, freshDsh, journey } from "./journey.ts";
import { repository } from "./package.ts";

const BUILD_TIMEOUT_MS = 1_200_000;
const sources = repository();

// The developer's own tools and caches. With the checkout's debug build at hand, only our two crates are compiled.
const buildEnv = {
  ...Object.fromEntries(Object.entries(runtimeEnv()).filter(([name]) => !/^npm_(?!config_)/.test(name))),
  ...storeEnv,
  npm_config_prefer_offline: "true",
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(root, "target"),
  SUPERVISOR_BUILD: "debug",
};

test("from a git URL, after the one approval", { timeout: BUILD_TIMEOUT_MS }, async () => {
  const dsh = await freshDsh();
  const env = { ...buildEnv, DSH_HOME: dsh.home, DSH_TELEMETRY_DISABLED: "1" };
  const url = `git+file://${sources}`;
  const refused = await add(dsh, [url], env);
  assert.match(refused.stdout + refused.stderr, /ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED/);
  await journey(dsh, [`--allow-build=dsh-supervisor@${url}`, url], env);
});

test("in a checkout, npm builds nothing, and packs no empty package", async () => {
  const cwd = scratch();
  execFileSync("git", ["clone", "--quiet", sources, cwd]);
  for (const command of ["install", "ci"]) {
    const { code, stderr } = await run([...npm, command, "--omit=dev", "--no-audit"], { env: buildEnv, cwd });
    assert.deepEqual([code, existsSync(join(cwd, "dist"))], [0, false], stderr);
  }
  const { code, stderr } = await run([...npm, "pack"], { env: buildEnv, cwd });
  assert.match(stderr, /run `npm run build` first/);
  assert.deepEqual([code, readdirSync(cwd).filter((name) => name.endsWith(".tgz"))], [1, []]);
});
