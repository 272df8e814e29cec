// Installs a dsh that is published only as a Python wheel. Run in its folder of tools/dsh/.
// The wheel holds one packed executable, whose web page does not load, so its modules are copied out to node_modules/.
import { cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { offlineRows } from "../hosts.mjs";
import { run } from "../run.mjs";

const scratch = mkdtempSync(resolve(".unpack-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const python = process.platform === "win32" ? "python" : "python3";
const quietly = ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore"];
run([python, "-m", "pip", "install", ...quietly, "--no-deps", "--target", scratch, "--requirement", resolve("requirements.txt")]);

const runtime = join(scratch, "deepseek_harness_runtime", "runtime");
const packed = readdirSync(runtime).find((name) => /^deepseek-harness-sdk-runtime-\w+-\w+(\.exe)?$/.test(name));
const modules = join(scratch, "node_modules");
const copier = { id: "copy-modules", name: import.meta.resolve("./copy-modules.mjs") };
writeFileSync(join(scratch, "cordis.patch.yml"), JSON.stringify([...offlineRows(basename(process.cwd())), { insert: [copier] }]));
run([join(runtime, packed), "--profile", "headless", "unpack"], {
  cwd: scratch,
  env: { PATH: process.env.PATH, HOME: scratch, DSH_HOME: scratch, DSH_TELEMETRY_DISABLED: "1", UNPACK_TO: modules },
});

// In 0.2 this package lies where the workspace controller, which imports it too, cannot find it.
const scope = (...names) => names.flatMap((name) => ["node_modules", "@deepseek-ai", name]);
const picker = join(scratch, ...scope("dsh", "dsh-host-directory-picker-browse", "dsh-host-directory-picker"));
if (existsSync(picker)) cpSync(picker, join(scratch, ...scope("dsh-host-directory-picker")), { recursive: true });
renameSync(modules, "node_modules");
