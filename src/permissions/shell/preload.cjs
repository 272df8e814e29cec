// NODE_OPTIONS loads this into a CLI that takes its shell from the PATH, and into the servers that it starts.
// Only the CLI has this flag.
if (process.argv.includes("--approval-mode")) {
  const fs = require("node:fs");
  const { join } = require("node:path");
  // Not __dirname, in which links are resolved: the stand-in finds its folder in NODE_OPTIONS under this spelling.
  const folder = /--require "([^"]*)\/preload\.cjs"/.exec(process.env.NODE_OPTIONS)[1];
  fs.accessSync(join(folder, "bash"), fs.constants.X_OK);
  process.env.PATH = `${folder}:${process.env.PATH}`;
  process.env.DSH_SUPERVISOR_CLI_PID = process.pid;
  for (const [, name] of fs.readdirSync(folder).flatMap((file) => [...file.matchAll(/^(.+)\.proved$/g)]))
    fs.renameSync(join(folder, `${name}.proved`), join(folder, name));
  fs.writeFileSync(join(folder, ".proved"), "");
}
