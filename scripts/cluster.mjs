// Runs a command beside a real Kubernetes, with KUBECONFIG set and kubectl on its PATH. It needs root on Debian, and micromamba.
// The cluster's processes, mounts and addresses are in namespaces that end with the command. Pods share the command's
// network, so they need `hostNetwork: true`, and resource limits are not enforced.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { boot } from "./cluster/boot.mjs";
import { installPrograms, programs } from "./cluster/programs.mjs";
import { fail } from "./run.mjs";

const [program, ...args] = process.argv.slice(2);
const state = process.env.SUPERVISOR_CLUSTER;
const statusOf = (file, rest, env) => spawnSync(file, rest, { stdio: "inherit", env: { ...process.env, ...env } }).status ?? 1;

if (state) process.exit(statusOf(program, args, { KUBECONFIG: await boot(state), KUBECACHEDIR: join(state, "cache") }));
if (!program) fail("Usage: node scripts/cluster.mjs COMMAND...");
if (process.getuid?.() !== 0) fail("The cluster needs root on Linux.");
installPrograms();
const folder = mkdtempSync(join(tmpdir(), "cluster-"));
const namespaces = ["--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"];
// The shell stays the first process there, and so reaps orphans.
const inside = ["sh", "-c", '"$@"; exit', "sh", process.execPath, fileURLToPath(import.meta.url), program, ...args];
const PATH = [programs, process.env.PATH, "/usr/sbin"].join(delimiter);
process.exitCode = statusOf("unshare", [...namespaces, ...inside], { SUPERVISOR_CLUSTER: folder, PATH });
rmSync(folder, { recursive: true, force: true });
