/** Finds the binary and the addon, and declares what the addon exports. Strings named after a type hold that type as JSON. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface NativeTurn {
  /** The batch goes to the supervisor's courier. */
  next(ticket: number): void;
  cancel(): void;
  answer(id: string, answer: string): void;
  steer(messages: string): Promise<boolean>;
  supplyHistory(messages: string): void;
  resumeState(): string | null;
}

export interface NativeSupervisor {
  setRoutes(row: string, settings: string): string;
  setLimits(row: string): string;
  routes(): string;
  check(route: string, cwd: string, wishes: string): string | null;
  prompt(turnRequest: string): NativeTurn;
  adopt(id: number): NativeTurn | null;
  warm(turnRequest: string): void;
  lastSeen(session: string, route: string): string | null;
  holds(session: string): boolean;
  setRights(session: string, rights: string): void;
  stop(session: string): void;
  close(session: string): Promise<string>;
  closeRoute(session: string, route: string): Promise<string>;
  status(): Promise<string>;
  doctor(route: string): Promise<string>;
  shutdown(): Promise<void>;
}

export interface Addon {
  Supervisor: new (
    binary: string,
    env: string,
    stateDir: string | undefined,
    listener: (happening: string) => void,
    courier: (ticket: number, batch: string) => void,
  ) => NativeSupervisor;
  title(text: string): string;
}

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

let addon: unknown;

/** `Extra` declares further exports, beside the code that uses them. */
export function loadAddon<Extra = unknown>(): Addon & Extra {
  if (addon === undefined) {
    const path = nativeFile("supervisor.node");
    try {
      addon = createRequire(import.meta.url)(path);
    } catch (error) {
      throw unusable(`its addon does not load (${(error as Error).message})`);
    }
  }
  return addon as Addon & Extra;
}

/** JSON for the addon. A string cut inside a surrogate pair is no Unicode, and Rust would refuse all of the value. */
export function encode(value: unknown): string {
  const json = JSON.stringify(value ?? null);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_, part: unknown) => (typeof part === "string" ? part.toWellFormed() : part));
}
