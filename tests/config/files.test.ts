// Config files as people save them, and those that the docs show, through the command line.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, run, scratch, writeFile } from "../support/index.ts";

const home = scratch();
const env = { HOME: home, PATH: join(home, "nothing"), MY_KEY: "from-the-host" };

function command(verb: string, config: string, ...args: string[]) {
  const file = join(scratch(), "cordis.patch.yml");
  writeFile(file, config);
  return run([binary, verb, "--config", file, ...args], { env, cwd: home });
}

test("a patch with a BOM, CRLF, other letter case, bare scalars, ~ and !!js runs as it was meant", async () => {
  writeFile(
    join(home, "work/show.mjs"),
    'const { PORT, FAST, KEY, MY_KEY } = process.env\nconsole.log(PORT, FAST, KEY === "from-the-host", MY_KEY, process.cwd().endsWith("work"), process.argv[2])',
  );
  const patch = `\uFEFF- id: dsh-host

  config:
    agents:
      mine:
        command: [${JSON.stringify(process.execPath)}, ~/work/show.mjs]
        cwd: ~/work
        output: TEXT
        promptVia: Argv
        env:
          PORT: 8080
          FAST: true
          KEY: !!js process.env.MY_KEY
`;
  const { stdout, stderr } = await command("run", patch.replaceAll("\n", "\r\n"), "mine", "hello");
  assert.equal(stdout.trim(), "8080 true true undefined true hello", stderr);
});

test("a command in one string is shown as a list", async () => {
  const { code, stderr } = await command("run", "agents:\n  mine:\n    command: mytool run --fast", "mine", "hello");
  assert.equal(code, 2);
  assert.match(stderr, /agents\.mine\.command: .*\[mytool, run, --fast\]/);
});

test("every example in the docs is a config without problems", async () => {
  const pages = ["configuration", "permissions"].map((page) =>
    readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8"),
  );
  const examples = [...pages.join("").matchAll(/```yaml\n(.+?)```/gs)];
  assert.notEqual(examples.length, 0);
  const complains = async (config: string) => {
    const { stdout, stderr } = await command("doctor", config);
    return /agents\.[\w.-]+: |not valid YAML/.test(stdout + stderr);
  };
  assert.ok(await complains("agents: { mine: { command: [x], output: xml } }"));
  for (const [, example] of examples) assert.ok(!(await complains(example!)), example);
});
