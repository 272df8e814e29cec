import { randomUUID } from "node:crypto";
import type { Session, Web } from "../support/index.ts";

export const ORCHESTRATOR_TOOLS = [
  "ask_user_question",
  "close_subagent",
  "exit_plan_mode",
  "get_goal",
  "interrupt_agent",
  "job_kill",
  "job_list",
  "job_output",
  "list_agents",
  "merge_subagent",
  "send_message",
  "subagent",
  "subagent_fork",
  "subagent_role",
  "update_goal",
];

export const call = (tool: string, args: object) => `[[tool ${tool} ${JSON.stringify(args)}]]`;

/** The requests that a session's own model got. */
export const requestsOf = ({ web, id }: Session) =>
  web.dsh.mock.requests.filter(({ dsh }) => dsh?.sessionId === id && !dsh.purpose);

/** Sends a message, and returns its turn with the first request that the model got for it. */
export async function step(session: Session, prompt = "go on") {
  const mark = randomUUID();
  const turn = await session.prompt(`${prompt}\n${mark}`);
  return { ...turn, request: session.web.dsh.mock.requestsWith(mark)[0]! };
}

/** Replaces the settings and waits until `/roles` shows `expected`. */
export async function setDirector(web: Web, section: object, expected: RegExp) {
  const session = await web.session();
  web.dsh.setSettings({ "subagent-director": section });
  await web.until(async () => expected.test((await session.command("/roles")).text!));
}

export const noticesOf = ({ events }) =>
  events
    .filter(({ type, data }) => type === "user/message" && data.source.form === "notice")
    .map(({ data }) => data.content[0].text);
