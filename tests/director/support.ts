// Scripts for a main model that delegates.
import assert from "node:assert/strict";
import type { Mock, Session } from "../support/index.ts";

export const call = (tool: string, args: object) => `[[tool ${tool} ${JSON.stringify(args)}]]`;
export const directorRow = (config: object) => ({ id: "subagent-director", config });
export const section = (settings: object) => ({ "subagent-director": settings });

const PREAMBLE = /^(You work in the git worktree .*\s*)?(Agent \S+ sent a message:\s*)?/;

/** The requests of the children that were asked something that starts with `text`. */
export const requestsAsking = (mock: Mock, text: string) =>
  mock.requests.filter(
    ({ dsh, userTexts }) => !dsh?.purpose && userTexts.some((user) => user.replace(PREAMBLE, "").startsWith(text)),
  );

/** Has the main model make one call, and returns its result. */
export async function invoke(session: Session, tool: string, args: object) {
  const { toolResults } = await session.prompt(call(tool, args));
  assert.equal(toolResults.length, 1);
  return toolResults[0]!;
}

export const waitFor = (session: Session, args: object) =>
  invoke(session, "subagent_role", { ...args, run_in_background: false });

export function idIn(result: { text: string }) {
  const id = /^started subagent (\S+)/.exec(result.text)?.[1];
  assert.ok(id, result.text);
  return id;
}

export const startChild = async (session: Session, args: object) => idIn(await invoke(session, "subagent_role", args));

/** Waits until the main model has been told `count` times that the child has settled, and returns the last notice. */
export async function settled(session: Session, child: string, count = 1): Promise<string> {
  const notices = async () =>
    (await session.events()).filter(
      ({ type, data }) =>
        type === "user/message" && data.source.kind === "subagent-settled" && data.source.senderSessionId === child,
    );
  const notice = await session.web.until(async () => (await notices())[count - 1], `notice ${count} about ${child}`);
  return notice.data.content.map((block) => block.text ?? "").join("\n");
}

/** Has the main model call dsh's `send_message`, whose argument for the child was renamed after 0.1.0. */
export async function sendMessage(session: Session, child: string, message: string) {
  const id = session.web.dsh.host === "0.1.0-rc.8" ? "subagent_id" : "agent_id";
  const { text, isError } = await invoke(session, "send_message", { [id]: child, message });
  assert.ok(!isError, text);
}

/** Sends a message to a child that has settled `count - 1` times, and waits for it to settle again. */
export async function followUp(session: Session, child: string, message: string, count: number) {
  await sendMessage(session, child, message);
  return settled(session, child, count);
}

/** Saves settings, and waits until a role that is new in them can be named. */
export async function applySettings(session: Session, settings: { roles?: object; [field: string]: unknown }) {
  const marker = `saved-${crypto.randomUUID()}`;
  session.web.dsh.setSettings(section({ ...settings, roles: { ...settings.roles, [marker]: {} } }));
  await session.web.until(
    async () => (await waitFor(session, { role: "?", prompt: "x" })).text.includes(marker),
    "the settings to apply",
  );
}
