// The work that dsh runs for its sessions, and how to end it.

import { type Context, service, within } from "./context.ts";
import { line } from "./line.ts";
import { addToNextStep, type Agent, agentOf, type HostMessage, queueTurn } from "./session.ts";

/** How long a wait on dsh may last. */
const DEADLINE_MS = 10_000;

export function loadedAgents(ctx: Context): Agent[] {
  return service<{ list(): Agent[] }>(ctx, "agents")?.list() ?? [];
}

/** The agent of a session that a page has just opened, which dsh loads in the background. */
export async function whenLoaded(ctx: Context, session: string): Promise<Agent | undefined> {
  const known = agentOf(ctx, session);
  if (known) return known;
  let stop: (() => void) | undefined;
  const loaded = new Promise<Agent>((resolve) => {
    stop = ctx.on("agent/created", ({ agent }: { agent: Agent }) => {
      if (agent.id === session) resolve(agent);
    });
  });
  return within(DEADLINE_MS, loaded).finally(stop);
}

export interface Job {
  id: string;
  kind: string;
  status: string;
}

interface Jobs {
  /** Those of `owner`, and those that belong to no session. */
  list(owner?: unknown): Job[];
  kill(id: string, owner: unknown, reason: string): unknown;
  wait(id: string, timeoutMs: number, owner: unknown): Promise<Job>;
}

const isLive = ({ status }: Job): boolean => status === "running" || status === "stopping";

/** The session's background jobs that have not ended: commands, and subagents that answer once. */
export function jobsOf(ctx: Context, agent: Agent): Job[] {
  const jobs = service<Jobs>(ctx, "jobs");
  if (!jobs) return [];
  const unowned = new Set(jobs.list().map(({ id }) => id));
  return jobs.list(line.jobOwner(agent)).filter((job) => isLive(job) && !unowned.has(job.id));
}

/** Resolves when the jobs have ended. dsh wakes no session for the end of a job that someone waits for. */
export async function killJobs(ctx: Context, agent: Agent, doomed: Job[]): Promise<void> {
  const [jobs, owner] = [ctx.get("jobs") as Jobs, line.jobOwner(agent)];
  async function kill({ id }: Job): Promise<void> {
    const ended = jobs.wait(id, DEADLINE_MS, owner);
    jobs.kill(id, owner, "The user stopped it.");
    if (isLive(await ended)) throw new Error(`The background job ${id} was told to stop, and still runs.`);
  }
  await Promise.all(doomed.map(kill));
}

interface Pausable extends Agent {
  send(message: HostMessage, target: "next-turn", wake: false): void;
}

/**
 * Runs `work` once the session's cancelled turn has ended. A notice that comes meanwhile, such as that a subagent has
 * stopped, starts no turn: the model gets it with the user's next message.
 */
export async function withoutWaking(agent: Agent, work: () => Promise<unknown>): Promise<void> {
  const isIdle = await within(
    DEADLINE_MS,
    agent.whenIdle().then(() => true),
  );
  if (!isIdle) return void (await work());
  const paused = agent as Pausable;
  const waiting = (): HostMessage[] => [...paused.inbox.nextStep, ...paused.inbox.nextTurn];
  const earlier = new Set(waiting().map(({ id }) => id));
  await paused.runMaintenance(async () => {
    try {
      await work();
    } finally {
      // Only emptying the queue makes dsh forget that it was asked to wake.
      const messages = waiting();
      agent.cancel({ kind: "user" });
      for (const message of messages) {
        if (message.source.kind !== "user") addToNextStep(agent, message);
        else if (earlier.has(message.id)) paused.send(message, "next-turn", false);
        else queueTurn(agent, message);
      }
    }
  });
}
