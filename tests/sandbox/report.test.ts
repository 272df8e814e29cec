// The notice of a new guarded file, for a command of a real CLI.
import assert from "node:assert/strict";
import { test } from "node:test";
import { machine, WRITE } from "../permissions/support.ts";
import { startMock, writeFile } from "../support/index.ts";

const mock = await startMock();

test("a guarded file that a CLI's command makes is named once", async () => {
  const { converse, workspace } = machine(mock, "claude-code");
  writeFile(`${workspace}/make.sh`, "mkdir -p app && touch app/.npmrc");
  const chat = converse();
  const ask = async () =>
    (await chat.ask("[[shell sh make.sh]] [[say over]]", { wishes: WRITE })).notices.map(({ text }) => text);
  assert.match((await ask()).join(), /cannot guard: app\/\.npmrc\. /);
  assert.deepEqual(await ask(), []);
});
