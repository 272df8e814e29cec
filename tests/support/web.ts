// A running `dsh web`, driven through the API that its own page uses.
import { randomUUID } from "node:crypto";
import type { Api } from "./api/api.ts";
import { MuxApi } from "./api/mux.ts";
import { RemoteApi } from "./api/remote.ts";
import type { Dsh, Rows } from "./dsh.ts";
import type { launch } from "./processes.ts";
import { Session, type SessionOptions } from "./session.ts";
import { until } from "./until.ts";

export class Web {
  readonly dsh: Dsh;
  /** What a browser opens, with the login token where dsh has one. It changes with each start. */
  url = "";
  /** The login, as a header's value. */
  cookie = "";
  process!: ReturnType<typeof launch>;
  api!: Api;

  constructor(dsh: Dsh) {
    this.dsh = dsh;
  }

  async start() {
    this.process = this.dsh.launch(["web", "--no-open", "--host", "127.0.0.1", "--port", "0"]);
    this.url = await this.until(() => /dsh web: (http:\S+)\s/.exec(this.process.stdout)?.[1], "dsh to listen");
    const login = await fetch(this.url, { redirect: "manual" });
    this.cookie = login.headers.get("set-cookie")?.split(";")[0] ?? "";
    this.api = this.dsh.host === "0.1.0-rc.8" ? new MuxApi(this) : new RemoteApi(this);
    await this.api.connect();
    return this;
  }

  get origin() {
    return new URL(this.url).origin;
  }

  /** Signals dsh and waits for it to exit. */
  async stop(signal: NodeJS.Signals = "SIGTERM") {
    this.process.child.kill(signal);
    await until(() => !this.running, "dsh to exit");
    return { code: this.process.child.exitCode, signal: this.process.child.signalCode };
  }

  /** Sessions stay usable. */
  async restart(signal?: NodeJS.Signals) {
    await this.stop(signal);
    await this.start();
  }

  /** Replaces the rows and waits until dsh has read them; their own effects may come a little later. */
  async setRows(rows: Rows) {
    const earlier = this.dsh.rowsVersion;
    const applied = () =>
      Array.from(this.process.stdout.matchAll(/rows applied: (\d+)\./g)).some((match) => Number(match[1]) > earlier);
    let written = -Infinity;
    await this.until(() => {
      if (applied()) return true;
      // dsh's watcher drops a change that comes while it starts, or right after another. From 0.2 it waits for 2 s of quiet.
      if (performance.now() - written > 5000) {
        this.dsh.setRows(rows);
        written = performance.now();
      }
      return false;
    }, "dsh to read its rows");
  }

  get running() {
    return this.process.child.exitCode === null && this.process.child.signalCode === null;
  }

  /** As `until`, but fails at once, with dsh's output, if dsh exits. */
  until<T>(probe: () => T | Promise<T>, what = String(probe)) {
    const described = () => `${what}\n${this.process.stdout}${this.process.stderr}`;
    return until(async () => {
      const value = await probe();
      if (!value && !this.running) throw new Error(`dsh exited during the wait for ${described()}`);
      return value;
    }, described);
  }

  /** A request with the page's login. */
  fetch(path: string, { headers, ...init }: RequestInit = {}) {
    return fetch(this.origin + path, { ...init, headers: { cookie: this.cookie, ...headers } });
  }

  async post(path: string, body: object) {
    const headers = { "content-type": "application/json" };
    const response = await this.fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: HTTP ${response.status} ${await response.text()}`);
    return response.json();
  }

  /** Calls an endpoint as it is on the wire and returns its value; a refusal throws. */
  async rpc(method: string, payload: object = {}, { rpcId = randomUUID(), channel = "/api" } = {}) {
    const { result } = await this.post(`${channel}/${method}`, { type: "client-request", rpcId, method, payload });
    if (!result.ok) throw new Error(`${method}: ${result.error.code}: ${result.error.message}`);
    return result.value;
  }

  /** Calls a method that every version has, such as `session.rename`. */
  call(method: string, request: object = {}) {
    return this.api.call(method, request);
  }

  /** Makes a call of our page, without a page. */
  async callPlugin(name: string, request: object = {}) {
    const { value, error } = await this.api.callPlugin({ name, request });
    if (error !== undefined) throw new Error(error);
    return value;
  }

  /** The model picker's groups. */
  providers(): Promise<{ id: string; name: string; models: any[] }[]> {
    return this.api.providers();
  }

  /** A new session. The model is always picked, because dsh makes the last pick the default. */
  async session({
    provider = "scripted",
    model,
    reasoningEffort,
    cwd = this.dsh.workspace,
    permission,
    agentPreset,
  }: SessionOptions = {}) {
    const { workspace } = await this.call("workspace.create", { path: cwd });
    const { sessionId } = await this.call("session.create", { workspaceId: workspace.workspaceId, agentPreset });
    const session = new Session(this, sessionId);
    await session.selectModel(provider, model, reasoningEffort);
    if (permission) await session.setPermission(permission);
    return session;
  }
}
