/** Finds and loads the addon, and declares what it exports. Strings named after a type hold that type as JSON. */
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

export interface NativeTurn {
  next(): Promise<string>
  cancel(): void
  answer(id: string, answer: string): void
  steer(messages: string): Promise<boolean>
  supplyHistory(messages: string): void
  resumeState(): string | null
}

export interface NativeSupervisor {
  setRoutes(row: string, settings: string): string
  setLimits(row: string): string
  routes(): string
  check(route: string, cwd: string, wishes: string): string | null
  prompt(turnRequest: string): NativeTurn
  adopt(id: number): NativeTurn | null
  warm(turnRequest: string): void
  lastSeen(session: string, route: string): string | null
  holds(session: string): boolean
  stop(session: string): void
  close(session: string): Promise<string>
  status(): Promise<string>
  doctor(route: string): Promise<string>
  shutdown(): Promise<void>
}

export interface Addon {
  Supervisor: new (
    binary: string,
    env: string,
    stateDir: string | undefined,
    listener: (happening: string) => void,
  ) => NativeSupervisor
  title(text: string): string
}

const platform = `${process.platform}-${process.arch}`

function unusable(cause: string): Error {
  return new Error(
    `dsh-supervisor cannot run on ${platform}: ${cause}. ` +
      'Install the package built for this system, or run `npm run build` in a checkout and install that.',
  )
}

function nativeFile(name: string): string {
  // The bundle lies in dist/ and the source in plugin/, so this holds for both.
  const path = fileURLToPath(new URL(`../dist/native/${platform}/${name}`, import.meta.url))
  if (!existsSync(path)) throw unusable(`${path} is missing`)
  return path
}

export function binaryPath(): string {
  return nativeFile(process.platform === 'win32' ? 'dsh-supervisor.exe' : 'dsh-supervisor')
}

let addon: unknown

/** `Extra` declares further exports, beside the code that uses them. */
export function loadAddon<Extra = unknown>(): Addon & Extra {
  if (addon === undefined) {
    const path = nativeFile('supervisor.node')
    try {
      addon = createRequire(import.meta.url)(path)
    } catch (error) {
      throw unusable(`its addon does not load (${(error as Error).message})`)
    }
  }
  return addon as Addon & Extra
}

/** JSON for the addon. A string cut inside a surrogate pair is no Unicode, and Rust would refuse all of the value. */
export function encode(value: unknown): string {
  const json = JSON.stringify(value ?? null)
  if (!json.includes('\\ud')) return json
  return JSON.stringify(value, (_, part: unknown) => (typeof part === 'string' ? part.toWellFormed() : part))
}
