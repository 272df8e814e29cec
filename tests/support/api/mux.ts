// The page's API in dsh 0.1.0, where one socket carries the events of all sessions.
import assert from "node:assert/strict";
import { once } from "node:events";
import { OWN_CHANNEL } from "../../../plugin/names.ts";
import type { Web } from "../web.ts";
import { ALL_MESSAGES, type Api, Live, type Request } from "./api.ts";

const KINDS = { "approval/requested": "approval", "question/requested": "questions" };

export class MuxApi implements Api {
  readonly frames: object[] = [];
  readonly requests: Request[] = [];
  readonly #web: Web;
  readonly #live = new Map<string, Live>();

  constructor(web: Web) {
    this.#web = web;
  }

  async connect() {
    const socket = new WebSocket(`${this.#web.origin.replace("http", "ws")}/api/events.mux`);
    socket.addEventListener("message", ({ data }) => this.#hear(JSON.parse(data)));
    await once(socket, "open");
  }

  #hear({ rpcId, payload }) {
    const { type, sessionId: session, event, approvalId } = payload;
    this.frames.push(payload);
    if (type === "session/event") {
      this.#liveOf(session).log(event);
      this.#liveOf(session).stream(event.data.chunk);
    }
    if (KINDS[type]) this.requests.push({ kind: KINDS[type], id: rpcId, session, payload, open: true });
    if (type !== "approval/resolved") return;
    for (const request of this.requests) if (request.payload.approvalId === approvalId) request.open = false;
  }

  #liveOf(session: string) {
    if (!this.#live.has(session)) this.#live.set(session, new Live());
    return this.#live.get(session)!;
  }

  call(method: string, request: object) {
    return this.#web.rpc(method, request);
  }

  callPlugin(payload: object) {
    return this.#web.rpc(OWN_CHANNEL.endpoint, payload, OWN_CHANNEL);
  }

  async providers() {
    return (await this.call("llm.models", {})).groups;
  }

  async follow(session: string) {
    return this.#liveOf(session);
  }

  prompt(rpcId, request: object) {
    return this.#web.rpc("session.prompt", request, { rpcId });
  }

  command(agentId: string, line: string) {
    return this.call("commands/execute", { args: { agentId, line, images: [] } });
  }

  async #history(method: string, address: object) {
    const { events } = await this.call(method, { ...address, maxMessages: ALL_MESSAGES });
    return events.map((entry) => entry.event);
  }

  history(sessionId: string) {
    return this.#history("session.history", { sessionId });
  }

  async children(parentSessionId: string) {
    const { entries } = await this.call("subagent.list", { parentSessionId });
    const withLog = async (child) => ({
      ...child,
      events: await this.#history("subagent.history", { parentSessionId, childSessionId: child.id, mode: child.mode }),
    });
    return Promise.all(entries.filter((entry) => entry.kind === "child").map(withLog));
  }

  async answer(request: Request, answer: unknown) {
    const { kind, id: rpcId, session: sessionId, payload } = request;
    request.open = false;
    const value = { sessionId, ...(kind === "approval" ? { approvalId: payload.approvalId, outcome: answer } : { answer }) };
    const receipt = await this.#web.post("/api/respond", { type: "client-response", rpcId, result: { ok: true, value } });
    assert.deepEqual(receipt, { accepted: true });
  }
}
