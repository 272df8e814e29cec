// Where the pinned tools are, and their installation.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { chosenHost, HOSTS } from "./hosts.mjs";
import { executable, root, run } from "./run.mjs";

/** A path inside the installed packages of tools/NAME. */
export const toolPath = (name, ...parts) => join(root, "tools", name, "node_modules", ...parts);

export const node = toolPath("runtime", "node", "bin", executable("node"));
/** The name of a version of dsh among the tools. */
export const hostTool = (host = chosenHost) => `dsh/${host}`;
export const dshCommand = (host) => [node, toolPath(hostTool(host), "@deepseek-ai", "dsh", "lib", "bin.js")];
export const tsc = [process.execPath, join(root, "node_modules", "typescript", "bin", "tsc")];
export const oxfmt = [node, join(root, "node_modules", "oxfmt", "bin", "oxfmt")];
export const oxlint = [node, join(root, "node_modules", "oxlint", "bin", "oxlint")];
const pnpm = [toolPath("runtime", "pnpm", executable("pnpm"))];

// On Windows `npm` is a batch file, which only a shell can start; npm itself lies beside Node.
export const npm =
  process.platform === "win32"
    ? [process.execPath, join(dirname(process.execPath), "node_modules", "npm", "bin", "npm-cli.js")]
    : ["npm"];

/** The folders that hold the pinned Node and pnpm, as a part of PATH. */
export const runtimePath = [dirname(node), toolPath("runtime", ".bin")].join(delimiter);

/** This process's environment with the pinned Node and pnpm first on its PATH. */
export function runtimeEnv() {
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return { ...process.env, [name]: runtimePath + delimiter + process.env[name] };
}

const npmCi = [...npm, "ci", "--include=dev", "--no-audit", "--no-fund"];
const fromPnpm = {
  lock: "pnpm-lock.yaml",
  command: [...pnpm, "install", "--frozen-lockfile", "--prod=false"],
  env: runtimeEnv(),
};
const fromWheel = { lock: "requirements.txt", command: [node, join(root, "scripts", "wheel", "unpack.mjs")] };
const packages = {
  build: { folder: ".", lock: "package-lock.json", command: [...npmCi, "--ignore-scripts"] },
  runtime: { folder: "tools/runtime", lock: "package-lock.json", command: npmCi },
  // `npm ci` refuses this lock, which has only the Linux x64 builds of an optional package of acpx.
  peers: {
    folder: "benches/peers",
    lock: "package-lock.json",
    command: [...npm, "install", "--no-save", "--no-audit", "--no-fund", "--ignore-scripts"],
  },
  "mcp-client": { folder: "tools/mcp-client", lock: "package-lock.json", command: [...npmCi, "--ignore-scripts"] },
  agents: { folder: "tools/agents", ...fromPnpm },
  olderAgents: { folder: "tools/older-agents", ...fromPnpm },
  moreAgents: { folder: "tools/more-agents", ...fromPnpm },
  cline: { folder: "tools/cline", ...fromPnpm, command: [...fromPnpm.command, "--ignore-scripts"] },
  // Its wheel pins each of its dependencies.
  vibe: { folder: "tools/vibe", lock: "requirements.txt", command: [node, join(root, "scripts", "wheel", "venv.mjs")] },
};
for (const [host, { from }] of Object.entries(HOSTS))
  packages[hostTool(host)] = { folder: `tools/${hostTool(host)}`, ...(from === "wheel" ? fromWheel : fromPnpm) };

/** Installs each named package whose lock file differs from the one last installed. `runtime` must precede dsh and `agents`. */
export function install(...names) {
  for (const name of names) {
    const { folder, lock, command, env } = packages[name];
    const cwd = join(root, folder);
    const stamp = join(cwd, "node_modules", ".installed-lock");
    const wanted = createHash("sha256")
      .update(readFileSync(join(cwd, lock)))
      .digest("hex");
    if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) continue;
    console.error(`Installing the ${name} tools`);
    // If it is a link, `npm ci` would empty the folder that it leads to.
    rmSync(dirname(stamp), { recursive: true, force: true });
    run(command, { cwd, env, stdio: ["ignore", process.stderr, "inherit"] });
    writeFileSync(stamp, wanted);
  }
}
