// Conversations through the Node API of the last build, without dsh.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after } from "node:test";
import {
  type AgentRequest,
  type Answer,
  type AskOptions,
  type Happening,
  Supervisor,
  type Turn,
  type TurnEvent,
} from "../../plugin/api.ts";
import { scratch } from "./cleanup.ts";
import type { Env } from "./processes.ts";
import { until } from "./until.ts";

export interface Reader {
  /** Answers each request. With it, the turn counts as attended. */
  answer?: (request: AgentRequest) => Answer;
  onEvent?: (event: TurnEvent, turn: Turn) => unknown;
}

/** Reads a turn to its end. */
export async function readTurn(turn: Turn, { answer, onEvent }: Reader = {}) {
  const events: TurnEvent[] = [];
  for await (const event of turn) {
    events.push(event);
    if (event.type === "request" && answer) turn.answer(event.id, answer(event));
    await onEvent?.(event, turn);
  }
  const all = <Type extends TurnEvent["type"]>(type: Type) =>
    events.filter((event) => event.type === type) as Extract<TurnEvent, { type: Type }>[];
  const joined = (type: "text" | "reasoning") =>
    all(type)
      .map((event) => event.text)
      .join("");
  const spent = (key: "inputTokens" | "outputTokens" | "cacheReadTokens") =>
    all("usage").reduce((sum, usage) => sum + usage[key], 0);
  const finish = all("finish")[0]!;
  return {
    events,
    text: joined("text"),
    reasoning: joined("reasoning"),
    tools: all("tool"),
    requests: all("request"),
    notices: all("notice"),
    usage: { input: spent("inputTokens"), output: spent("outputTokens"), cached: spent("cacheReadTokens") },
    cost: Number(
      all("usage")
        .reduce((sum, usage) => sum + (usage.costUsd ?? 0), 0)
        .toFixed(8),
    ),
    /** `done`, `cancelled`, `maxTokens`, or the failure's message. */
    end: finish.reason === "failed" ? finish.failure.message : finish.reason,
    failure: finish.reason === "failed" ? finish.failure : undefined,
  };
}

export type Reply = Awaited<ReturnType<typeof readTurn>>;

/** Asserts that a turn ended well with this text. */
export const assertReply = ({ text, end }: Reply, expected: string) =>
  assert.deepEqual({ text, end }, { text: expected, end: "done" });

export const noticeKinds = ({ notices }: Reply) => notices.map((notice) => notice.kind);

export const endedTools = ({ tools }: Reply) => tools.filter((tool) => tool.status !== "running");

/** A supervisor with these routes, shut down when the file's tests end. */
export function startSupervisor(agents: object, env: Env, cwd: string) {
  const happenings: Happening[] = [];
  const supervisor = new Supervisor({ env, stateDir: scratch(), onHappening: (happening) => happenings.push(happening) });
  after(() => supervisor.shutdown());
  const problems = supervisor.setRoutes({ agents });
  if (problems.length > 0) throw new Error(JSON.stringify(problems));

  function conversation(route: string, defaults: AskOptions = {}) {
    const session = randomUUID();
    const start = (text: string, options?: AskOptions) => supervisor.ask(session, route, text, { cwd, ...defaults, ...options });
    const happened = (type: Happening["type"]): any[] =>
      happenings.filter((one) => one.type === type && "session" in one && one.session === session);
    let adopted = 0;
    return {
      session,
      start,
      happened,
      ask: (text: string, { answer, onEvent, ...options }: Reader & AskOptions = {}) =>
        readTurn(start(text, { ...(answer && { attended: true }), ...options }), { answer, onEvent }),
      /** Reads the next turn that the agent begins by itself. */
      async ownTurn(reader?: Reader) {
        const index = adopted++;
        const { id } = await until(() => happened("ownTurn")[index], "a turn of its own");
        return readTurn(supervisor.adopt(id)!, reader);
      },
      status: async () => (await supervisor.status()).find((agent) => agent.session === session)!,
      close: () => supervisor.close(session),
    };
  }
  return { supervisor, happenings, conversation };
}
