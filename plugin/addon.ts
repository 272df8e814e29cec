// Finds the binary and loads the addon.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import type * as Addon from "../napi/generated/index.ts";

export type * from "../napi/generated/index.ts";

const platform = `${process.platform}-${process.arch}`;
// The bundle lies in dist/ and the source in plugin/, so this holds for both.
const builds = fileURLToPath(new URL("../dist/native", import.meta.url));
const REINSTALL = "Install the package built for this system, or run `npm run build` in a checkout and install that.";
const PROBE_TIMEOUT_MS = 30_000;

function unusable(cause: string, fix = REINSTALL): Error {
  return new Error(`the package cannot run on ${platform}: ${cause.trim().replace(/\s+/g, " ")}. ${fix}`);
}

function nativeFile(name: string): string {
  const path = join(builds, platform, name);
  if (existsSync(path)) return path;
  const built = existsSync(builds) ? readdirSync(builds) : [];
  throw unusable(built.length === 0 || built.includes(platform) ? `${path} is missing` : `it was built for ${built.join(", ")}`);
}

let binary: string | undefined;

/** Tried once here, so that a broken one is not reported as a failure of each agent that it should have started. */
export function binaryPath(): string {
  if (binary !== undefined) return binary;
  const path = nativeFile(process.platform === "win32" ? "dsh-supervisor.exe" : "dsh-supervisor");
  const { error, signal, status, stderr } = spawnSync(path, ["--version"], {
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
    windowsHide: true,
  });
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === "EACCES") {
    throw unusable(`${path} may not be executed`, "Run `chmod +x` on it, and check that its file system is not mounted noexec.");
  }
  if (status !== 0) throw unusable(`${path} does not start (${code ?? signal ?? (stderr.trim() || `exit code ${status}`)})`);
  return (binary = path);
}

let loaded: typeof Addon | undefined;

export function addon(): typeof Addon {
  if (loaded) return loaded;
  const path = nativeFile("supervisor.node");
  try {
    return (loaded = createRequire(import.meta.url)(path) as typeof Addon);
  } catch (error) {
    throw unusable(`its addon does not load (${(error as Error).message})`);
  }
}
