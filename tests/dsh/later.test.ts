// A dsh newer than any that the plugin has run on: here the main one under a later version number.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "node:test";
import { createDsh, offlineAgents, scratch, startMock, writeFile } from "../support/index.ts";

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code"]) });

test("what cannot work on a later dsh is switched off at load, and a turn with a tool still ends well", async () => {
  const preload = join(scratch(), "renumber.mjs");
  writeFile(
    preload,
    `import fs from "node:fs";
     import { syncBuiltinESMExports } from "node:module";
     const read = fs.readFileSync;
     fs.readFileSync = (path, ...rest) =>
       String(path).endsWith("/@deepseek-ai/dsh/package.json")
         ? JSON.stringify({ ...JSON.parse(read(path)), version: "0.2.10-alpha.2" })
         : read(path, ...rest);
     syncBuiltinESMExports();`,
  );
  const { code, stdout, stderr } = await dsh.headless("[[write later.txt text]] [[say written]]", {
    provider: "claude-code",
    env: { NODE_OPTIONS: `--import=${pathToFileURL(preload)}` },
  });
  assert.deepEqual([code, stdout, existsSync(join(dsh.workspace, "later.txt"))], [0, "written\n", true], stderr);
  const off = Array.from(stderr.matchAll(/dsh-supervisor: (.*): switched off: .*dsh is 0\.2\.10-alpha\.2/g), (match) => match[1]);
  assert.deepEqual(off.toSorted(), ["delegation", "tool cards"]);
});
