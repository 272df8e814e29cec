// The real CLIs' slash commands and skills, through the Node API, the command line and MCP.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import type { AskOptions, Message } from "../../plugin/api.ts";
import { TRUST } from "../config/repository.ts";
import { READ_ONLY } from "../permissions/support.ts";
import { assertReply, readTurn, startSupervisor } from "../support/conversation.ts";
import { binary, offlineAgents, type Preset, PRESETS, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";
import { addSkill } from "./support.ts";

/** Gemini CLI offers no skill over ACP. */
const SKILL_HOMES: Partial<Record<Preset, string>> = {
  "claude-code": ".claude",
  codex: ".codex",
  "qwen-code": ".qwen",
  opencode: ".config/opencode",
  copilot: ".copilot",
  kilo: ".config/kilo",
  "mistral-vibe": ".vibe",
};
/** A command that the CLI answers by itself, and a part of that answer. */
const LOCAL: Partial<Record<Preset, [string, RegExp]>> = {
  "claude-code": ["context", /Context Usage/],
  "gemini-cli": ["about", /Version/],
  "qwen-code": ["status", /Qwen Code/],
  copilot: ["env", /\w/],
  "mistral-vibe": ["help", /compact/],
};
const LEFT_OUT: Partial<Record<Preset, string>> = {
  "claude-code": "model",
  "gemini-cli": "restore",
  "qwen-code": "clear",
  copilot: "allow-all",
  kilo: "resume-codex",
  "mistral-vibe": "teleport",
};

const mock = await startMock();
const { routes, env, home, workspace } = offlineAgents(mock);
for (const folder of Object.values(SKILL_HOMES)) addSkill(join(home, folder), "tidy");
const missing = { preset: "codex", command: ["no-such-codex"] };
const once = { ...routes["claude-code"], input: "transcript" };
const { supervisor, conversation } = startSupervisor({ ...routes, missing, once }, env, workspace);

const said = (text: string, source = "user"): Message => ({ id: randomUUID(), source, parts: [{ type: "text", text }] });
const namesOf = async (session: string, route: string, options?: AskOptions) =>
  (await supervisor.commands(session, route, { cwd: workspace, ...options })).map(({ name }) => name);

for (const route of PRESETS) {
  describe(route, () => {
    const session = randomUUID();
    const messages = [said("Remember the walrus"), { ...said("Noted", "model"), route: "other" }];
    const ask = (...more: Message[]) => {
      messages.push(...more);
      return readTurn(supervisor.prompt({ session, route, cwd: workspace, messages }));
    };
    const only = (applies: unknown, name: string, body: () => Promise<void>) => applies && test(name, body);
    after(() => supervisor.close(session));

    test("lists its commands without a model request, and without those that are left out", async () => {
      const before = mock.requests.length;
      const names = await namesOf(session, route);
      assert.deepEqual([names.includes("tidy"), names.includes(LEFT_OUT[route]!)], [route in SKILL_HOMES, false]);
      assert.ok(names.includes(LOCAL[route]?.[0] ?? "tidy"), names.join());
      assert.equal(mock.requests.length, before);
    });

    only(LOCAL[route], "shows a command's own output, and loses no history behind it", async () => {
      const [name, output] = LOCAL[route]!;
      const before = mock.requests.length;
      const turn = await ask(said(`/agent:${name}`));
      assert.match(turn.text, output);
      assert.deepEqual([turn.end, mock.requests.length], ["done", before]);
      if (route !== "claude-code") assert.match(turn.notices[0].text, /with your next one/);
      assertReply(await ask(said("[[say next]]")), "next");
      assert.match(mock.lastBody(route), /Remember the walrus/);
    });

    only(SKILL_HOMES[route], "runs a skill with its arguments, ahead of what the host has added", async () => {
      assert.equal((await ask(said("/tidy the shed"), said("A note from a plugin", "other-plugin"))).end, "done");
      assert.match(mock.lastBody(route), /Follow the tidy steps/);
      assert.match(mock.lastBody(route), /the shed/);
      assertReply(await ask(said("[[say next]]")), "next");
      for (const text of [/Remember the walrus/, /A note from a plugin/]) assert.match(mock.lastBody(route), text);
    });

    only(LEFT_OUT[route], "says why a command is left out, and keeps its session", async () => {
      const turn = await ask(said(`/${LEFT_OUT[route]} [[say as text]]`));
      assertReply(turn, "as text");
      assert.match(turn.notices[0].text, /does not run here/);
      assert.match(mock.lastBody(route), /Remember the walrus/);
    });

    test("passes on one of dsh's own skills as text", async () => {
      const skill = said('<skill_content name="hosts">\n[[say from dsh]]\n</skill_content>', "skill-invocation");
      assertReply(await ask(said("/hosts"), skill), "from dsh");
    });
  });
}

describe("whatever the CLI", () => {
  test("the list follows the folder and the rights, and an untrusted project adds nothing", async () => {
    const [session, project] = [randomUUID(), scratch()];
    addSkill(join(project, ".claude"), "ours");
    const has = async (name: string, options: AskOptions) => (await namesOf(session, "claude-code", options)).includes(name);
    assert.equal(await has("ours", { cwd: project }), false);
    assert.deepEqual([await has("config", {}), await has("config", { wishes: READ_ONLY })], [true, false]);
    TRUST["claude-code"]!(home, project);
    assert.equal(await has("ours", { cwd: project }), true);
    await supervisor.close(session);
  });

  test("a running turn does not hold up the list, which has a skill that was just added", async () => {
    const chat = conversation("codex");
    const turn = chat.ask("listing [[hold listing]] [[say over]]");
    await until(() => mock.requestsWith("listing").length > 0);
    addSkill(join(home, ".codex"), "fresh");
    assert.ok((await namesOf(chat.session, "codex")).includes("fresh"));
    mock.release("listing");
    assertReply(await turn, "over");
    await chat.close();
  });

  test("a command that is typed in mid-turn waits for a turn of its own", async () => {
    const [session, messages] = [randomUUID(), [said("steering [[hold steering]] [[say over]]")]];
    const turn = supervisor.prompt({ session, route: "claude-code", cwd: workspace, messages, wishes: READ_ONLY });
    await until(() => mock.requestsWith("steering").length > 0);
    assert.equal(await turn.steer([...messages, said("/config model=haiku")]), false);
    mock.release("steering");
    assertReply(await readTurn(turn), "over");
    assert.equal(existsSync(join(home, ".claude/settings.json")), false);
    await supervisor.close(session);
  });

  test("a command's image goes with it, or with the next message where the agent would drop it", async () => {
    const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    const shown = said("/tidy this");
    shown.parts.push({ type: "image", mediaType: "image/png", data });
    const ask = (route: string, ...messages: Message[]) =>
      readTurn(supervisor.prompt({ session: "images", route, cwd: workspace, messages }));
    await ask("qwen-code", shown, said("A note from a plugin", "other-plugin"));
    assert.match(mock.lastBody("qwen-code"), /image\/png/);
    assert.match((await ask("opencode", shown)).notices[0].text, /takes no image with a command/);
    await ask("opencode", shown, said("And now?"));
    assert.ok(mock.lastBody("opencode").includes(data));
    await supervisor.close("images");
  });

  test("a command's arguments make opencode read no file that it would have to ask about", async () => {
    const [chat, outside] = [conversation("opencode"), join(scratch(), "note.txt")];
    for (const file of [outside, join(workspace, ".env")]) writeFile(file, "A private line");
    writeFile(join(workspace, "open.txt"), "An open line");
    await chat.ask(`/tidy @${join(workspace, "open.txt")} for me@example.com, and import '@/components/list'`);
    assert.match(mock.lastBody("opencode"), /An open line/);
    for (const path of [outside, outside.slice(1), join(workspace, ".env")]) {
      assert.match((await chat.ask(`/tidy this diff:\n+ see @${path}.`)).notices[0].text, /sent as plain text/);
      assert.doesNotMatch(mock.lastBody("opencode"), /A private line/);
    }
    await chat.close();
  });

  test("a one-shot route lists none, and a route that cannot start says why", async () => {
    assert.deepEqual(await namesOf("none", "once"), []);
    await assert.rejects(namesOf("none", "missing"), /no-such-codex. was not found/);
    await assert.rejects(namesOf("none", "nobody"), /there is no route "nobody"/);
  });

  const config = join(scratch(), "config.yaml");
  writeFile(config, { agents: { codex: routes.codex } });

  test("the command line lists and runs a skill", async () => {
    const cli = (...args: string[]) => run([binary, ...args, "--config", config], { env, cwd: workspace });
    assert.match((await cli("commands", "codex")).stdout, /^\/tidy +Does tidy <b>things<\/b>$/m);
    assert.equal((await cli("run", "codex", "/tidy from a script")).code, 0);
    assert.match(mock.lastBody("codex"), /\$tidy from a script.*Follow the tidy steps/s);
  });

  test("an MCP client reads the list, and a task runs a skill", async () => {
    const { client, call } = await connectMcp([binary, "mcp", "--config", config], { env, cwd: workspace });
    const { uri } = (await client.listResources()).resources.find(({ name }) => name === "codex commands");
    assert.ok(JSON.parse((await client.readResource({ uri })).contents[0].text).commands.some(({ name }) => name === "tidy"));
    assert.equal((await call("subagent_role", { provider: "codex", prompt: "/tidy for a client" })).status, "done");
    assert.match(mock.lastBody("codex"), /\$tidy for a client.*Follow the tidy steps/s);
  });
});
