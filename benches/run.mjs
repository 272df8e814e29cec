// `npm run bench [-- [--built] PART...]`. Each part prints Markdown tables. `--built` keeps the last build.
import { cpus, loadavg, totalmem } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { installChromium } from "../scripts/browser.mjs";
import { capture, fail, run } from "../scripts/run.mjs";
import { hostTool, install, node, runtimeEnv } from "../scripts/tools.mjs";

const PARTS = [
  "api",
  "command",
  "session",
  "sandbox",
  "footprint",
  "crowd",
  "bounds",
  "agents",
  "dsh",
  "history",
  "runs",
  "width",
  "load",
  "delegation",
  "close",
  "mcp",
  "worktrees",
  "machines",
  "pods",
  "pages",
  "cards",
];

const { values: flags, positionals } = parseArgs({ options: { built: { type: "boolean" } }, allowPositionals: true });
const unknown = positionals.find((name) => !PARTS.includes(name));
if (unknown) fail(`There is no benchmark "${unknown}". The parts are: ${PARTS.join(", ")}.`, 2);
if (process.platform !== "linux") fail("The benchmarks read /proc, so they need Linux.");
// The cluster needs root.
const parts = positionals.length > 0 ? positionals : PARTS.filter((part) => part !== "pods");

install("runtime", hostTool(), "agents", "mcp-client", "peers");
if (parts.includes("pages") || parts.includes("cards")) installChromium();
if (!flags.built) run([process.execPath, "scripts/build.mjs"]);

const machine = `${cpus().length} cores of ${cpus()[0].model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
console.log(`${machine}, Node ${capture([node, "--version"]).trim()}. Figures are medians, with the quartiles in brackets.`);
for (const part of parts) {
  console.log(`\n## ${part} (load ${loadavg()[0].toFixed(1)})\n`);
  const began = performance.now();
  const cluster = part === "pods" ? [node, "scripts/cluster.mjs"] : [];
  run([...cluster, node, "--expose-gc", join(import.meta.dirname, `${part}.mjs`)], { env: runtimeEnv() });
  console.error(`${part} took ${((performance.now() - began) / 1000).toFixed(0)} s`);
}
