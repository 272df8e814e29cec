// The page's API in dsh 0.1.5 and 0.2, where a session's events come only on a stream that was opened for it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { API_CHANNEL } from "../../../plugin/names.ts";
import type { Web } from "../web.ts";
import { ALL_MESSAGES, type Api, Live, type Request } from "./api.ts";

const KINDS = { "approval/request": "approval", "user-questions/request": "questions" };

export class RemoteApi implements Api {
  readonly frames: object[] = [];
  readonly requests: Request[] = [];
  readonly #web: Web;
  readonly #live = new Map<string, Promise<Live>>();
  readonly #streams = new Map<string, (frame: any) => void>();
  #socket!: WebSocket;
  #clientId = "";

  constructor(web: Web) {
    this.#web = web;
  }

  async connect() {
    const { origin, cookie } = this.#web;
    this.#socket = new WebSocket(`${origin.replace("http", "ws")}/api/remote.mux`, { headers: { cookie, origin } });
    this.#socket.addEventListener("message", ({ data }) => {
      const frame = JSON.parse(data);
      this.frames.push(frame);
      this.#streams.get(frame.streamId)?.(frame);
    });
    await once(this.#socket, "open");
    this.#clientId = (await this.#open("$events", {}, (item) => this.#hear(item))).clientId;
  }

  /** Resolves to the stream's first item. */
  #open(endpoint: string, args: object, onItem: (item: any) => void) {
    const streamId = randomUUID();
    this.#socket.send(JSON.stringify({ type: "open", streamId, endpoint, payload: { args } }));
    return new Promise<any>((resolve, reject) =>
      this.#streams.set(streamId, ({ type, value, error }) => {
        if (type !== "item") return reject(new Error(`${endpoint}: ${error?.code}: ${error?.message}`));
        onItem(value);
        resolve(value);
      }),
    );
  }

  #hear({ type, event, eventId: id, agentId: session, request: payload }) {
    if (type === "waterfall" && KINDS[event]) this.requests.push({ kind: KINDS[event], id, session, payload, open: true });
    if (type === "cancel") for (const request of this.requests) if (request.id === id) request.open = false;
  }

  call(method: string, request: object) {
    return this.#web.rpc(method.replace(".", "/"), { args: { [method === "session.list" ? "_request" : "request"]: request } });
  }

  callPlugin(payload: object) {
    return this.#web.rpc(API_CHANNEL.endpoint, payload);
  }

  async providers() {
    return (await this.#web.rpc("session/modelCatalog", { args: {} })).groups;
  }

  follow(sessionId: string) {
    if (!this.#live.has(sessionId)) {
      const live = new Live();
      const request = { address: { kind: "session", sessionId }, assistantStream: true, maxMessages: 1 };
      const hear = ({ type, event, frame }) => (type === "event" ? live.log(event) : live.stream(frame?.chunk));
      this.#live.set(
        sessionId,
        this.#open("session/follow", { request }, hear).then(() => live),
      );
    }
    return this.#live.get(sessionId)!;
  }

  prompt(requestId: string, request: object) {
    return this.call("session.prompt", { requestId, ...request });
  }

  command(agentId: string, line: string) {
    return this.#web.rpc("commands/execute", { args: { agentId, line, submittedAttachments: [] } });
  }

  /** Following would tell where the log ends, but would also load the session. A refused page tells it too. */
  async #history(address: object) {
    const page = (throughSeq: number) => this.call("session.page", { address, throughSeq, maxMessages: ALL_MESSAGES });
    const refusal = await page(2 ** 31).catch((error) => error);
    const end = /past cursor (-?\d+)/.exec(refusal.message);
    if (!end) throw refusal;
    return (await page(Number(end[1]))).records.map((record) => record.event);
  }

  history(sessionId: string) {
    return this.#history({ kind: "session", sessionId });
  }

  async children(parentSessionId: string) {
    const listed = (await this.history(parentSessionId)).filter(({ type }) => type === "subagent/catalog");
    const withLog = async ({ data: { childId: id, mode, label } }) => ({
      id,
      mode,
      label,
      events: await this.#history({ kind: "subagent", parentSessionId, childSessionId: id, mode }),
    });
    return Promise.all(listed.map(withLog));
  }

  async answer(request: Request, value: unknown) {
    request.open = false;
    const args = { clientId: this.#clientId, eventId: request.id, outcome: { kind: "result", value } };
    await this.#web.rpc("$events/result", { args });
  }
}
