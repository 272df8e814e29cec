/** The Node API: the addon's supervisor, with turns that can be iterated. It knows nothing of dsh. */
import type * as Addon from "./addon.ts";
import { addon, binaryPath, type AgentCommand, type Happening, type TurnRequest } from "./addon.ts";
import { deliver } from "./courier.ts";
import { keepHistory } from "./runs.ts";
import { type History, Turn } from "./turn.ts";

export type * from "../napi/generated/config.ts";
export type * from "../napi/generated/events.ts";
export type * from "../napi/generated/runs.ts";
export type * from "../napi/generated/status.ts";
export type * from "../napi/generated/terminal.ts";
export type * from "../napi/generated/turn.ts";
export type * from "../napi/generated/worktrees.ts";
export type { History, Turn };

export interface SupervisorOptions {
  /** Where resume state is kept. Without it, that lasts as long as the supervisor. */
  stateDir?: string | undefined;
  /** The environment that agents start from, before it is scrubbed. Default: this process's. */
  env?: Record<string, string | undefined> | undefined;
  onHappening?: ((happening: Happening) => void) | undefined;
}

export type AskOptions = Omit<TurnRequest, "session" | "route" | "messages" | "partial">;

/** If the addon is missing, the import works all the same, and the constructor says why it cannot. */
function baseClass(): typeof Addon.Supervisor {
  try {
    return addon().Supervisor;
  } catch {
    return addon as never;
  }
}

const Core: typeof Addon.Supervisor = baseClass();

export class Supervisor extends Core {
  constructor({ stateDir, env = process.env, onHappening }: SupervisorOptions = {}) {
    const listener = (happening: Happening): void => {
      try {
        onHappening?.(happening);
      } catch (error) {
        // Thrown into the addon, it would end the host.
        process.emitWarning(error as Error);
      }
    };
    super(binaryPath(), env, stateDir, listener, deliver);
    keepHistory(this, "node-api");
  }

  /** For a caller that keeps the history. `history` gives all of it, if a `partial` request turns out to need that. */
  prompt(request: TurnRequest, history?: History): Turn {
    return new Turn(this.startTurn(request), history);
  }

  /** For a caller that does not: the session's texts are kept until `forget` or `shutdown`. */
  ask(session: string, route: string, text: string, options?: AskOptions): Turn {
    return new Turn(this.startRecordedTurn({ ...options, session, route, messages: [] }, text));
  }

  /** The slash commands and skills that `ask` would run with these options. It starts the session's agent. */
  commands(session: string, route: string, options?: AskOptions): Promise<AgentCommand[]> {
    return this.listCommands({ ...options, session, route, messages: [] });
  }

  /** The turn that an `ownTurn` happening announced, once. */
  adopt(id: number): Turn | undefined {
    const turn = this.adoptTurn(id);
    return turn ? new Turn(turn) : undefined;
  }
}

/** A session's title, from its first prompt or from dsh's request for a title. */
export function title(text: string): string {
  return addon().title(text);
}
