// What the three rows share. dsh keeps module state when it reloads a row, so running agents outlive a reload.

import { EventEmitter } from "node:events";

import { addon, binaryPath, type Finish, type Happening, type Problem, type Supervisor, type Usage } from "./addon.ts";
import { deliver } from "./courier.ts";
import { type Context, homePath, messageOf } from "./host/context.ts";
import { chooseLine } from "./host/line.ts";
import { followModes } from "./host/session.ts";
import { keepHistory } from "./runs.ts";
import { problem } from "./words.ts";

interface Signals {
  happening: Happening;
  /** How an agent CLI's turn ended. It is sent before dsh learns of the end, unless dsh cancelled the turn. */
  turnEnd: { session: string; finish: Finish };
  /** What an external turn has just spent. */
  usage: { session: string; usage: Usage };
  /** The routes, their models or the problems changed. */
  change: undefined;
}

/** `path` begins with the row or feature that the problem is in, and `field` is the rest of it. */
type Reported = Problem & { field: string };

let shared: Supervisor | undefined;
let holders = 0;
const reported = new Map<string, Reported[]>();
const signals = new EventEmitter();

/** The supervisor, held until the row is unloaded. If it cannot be loaded, that is reported and there is none. */
export function hold(ctx: Context): Supervisor | undefined {
  chooseLine(ctx);
  try {
    const listener = (happening: Happening): void => emit("happening", happening);
    shared ??= new (addon().Supervisor)(binaryPath(), process.env, homePath(ctx, "supervisor"), listener, deliver);
    keepHistory(shared, "dsh");
  } catch (error) {
    report("addon", [problem(messageOf(error))]);
    return undefined;
  }
  report("addon", []);
  const supervisor = shared;
  followModes(ctx);
  ctx.effect(() => {
    holders += 1;
    return async () => {
      holders -= 1;
      if (holders > 0) return;
      shared = undefined;
      await supervisor.shutdown();
    };
  });
  return supervisor;
}

/** Listens until the row is unloaded. */
export function on<Name extends keyof Signals>(ctx: Context, name: Name, listener: (value: Signals[Name]) => void): void {
  function guarded(value: Signals[Name]): void {
    try {
      listener(value);
    } catch (error) {
      warn(messageOf(error));
    }
  }
  signals.on(name, guarded);
  ctx.effect(() => () => void signals.off(name, guarded));
}

export function emit<Name extends keyof Signals>(name: Name, value: Signals[Name]): void {
  signals.emit(name, value);
}

/** dsh shows no plugin's log, so this goes to stderr. */
export function warn(text: string): void {
  process.stderr.write(`dsh-supervisor: ${text}\n`);
}

export function describeProblem({ path, message }: Problem): string {
  return [path, message].filter(Boolean).join(": ");
}

/** Replaces the problems of `source`, a row or a feature. New ones go to stderr; the settings page shows all. */
export function report(source: string, found: Problem[]): void {
  const known = new Set(reported.get(source)?.map(describeProblem));
  const placed = found.map((each) => ({ ...each, path: each.path ? `${source}: ${each.path}` : source, field: each.path }));
  reported.set(source, placed);
  const fresh = placed.map(describeProblem).filter((line) => !known.has(line));
  fresh.forEach(warn);
  if (fresh.length > 0 || known.size !== found.length) emit("change", undefined);
}

export function problems(): Reported[] {
  return [...reported.values()].flat();
}

/** Sets up a feature. If this host cannot carry it, it is reported as off and dsh boots all the same. */
export function feature(name: string, start: () => void): void {
  try {
    start();
    report(name, []);
  } catch (error) {
    report(name, [problem({ en: `switched off: ${messageOf(error)}`, zh: `已停用：${messageOf(error)}` })]);
  }
}
