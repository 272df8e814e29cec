// The launcher that stands between npm's link and the binary.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launch, offlineAgents, root, run, startMock, until } from "../support/index.ts";

const agents = offlineAgents(await startMock(), []);
const options = { env: agents.env, cwd: agents.workspace };
const bin = join(root, "dist", "bin.js");
const launchers = {
  "with execve": [process.execPath, bin],
  "without execve, as on Windows and Node 20": [process.execPath, "--import", "data:text/javascript,delete process.execve", bin],
};

async function stopChat(launcher: string[], signal: NodeJS.Signals) {
  const chat = launch([...launcher, "chat", "demo"], { ...options, input: null });
  chat.child.stdin.write("are you there\n");
  await until(() => chat.stdout.includes("are you there"));
  chat.child.kill(signal);
  await chat.done;
  await until(() => agents.processes().length === 0);
}

for (const [name, launcher] of Object.entries(launchers)) {
  test(`arguments, exit codes and signals pass ${name}`, async () => {
    const prompt = `a "quoted" $HOME & 中文`;
    const { code, stdout, stderr } = await run([...launcher, "run", "demo", prompt], options);
    assert.ok(code === 0 && stdout.includes(prompt) && !stderr.includes("Warning"), stdout + stderr);
    assert.equal((await run([...launcher, "no-such-command"], options)).code, 2);
    await stopChat(launcher, "SIGTERM");
    await stopChat(launcher, "SIGKILL");
  });
}
