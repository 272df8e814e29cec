// The user's MCP servers, passed on to the real CLIs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { TRUST } from "../config/repository.ts";
import { allow, deny, FULL, machine, newFile, READ_ONLY, WRITE } from "../permissions/support.ts";
import { binary, createDsh, offlineAgents, type Preset, PRESETS, run, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { HTTP_SECRET, startServers, STDIO_SECRET } from "./support.ts";

const mock = await startMock();
const servers = await startServers();
const GIVEN = { notes: { secret: STDIO_SECRET, keys: [] }, web: { secret: `Bearer ${HTTP_SECRET}` } };
const rows = [
  {
    insert: Object.values(servers).map((config) => ({
      id: `mcp-${config.serverName}`,
      name: "@deepseek-ai/dsh-mcp-client",
      config,
    })),
  },
];

const peek = (preset: Preset, server: string, file = "FILE") => callAs(preset, "peek", { file }, server);
const written = (file: string) => JSON.parse(readFileSync(file, "utf8"));

function withServers(preset: Preset, fields: object = {}, mcpServers: object = servers) {
  const all = machine(mock, preset);
  const route = { ...all.route, mcpServers: "all", ...fields };
  return { ...all, problems: all.supervisor.setRoutes({ agents: { resident: route }, mcpServers }) };
}

for (const preset of PRESETS) {
  describe(preset, () => {
    const broken = { command: "no-such-server" };
    const { converse, home, workspace, problems, processes, env } = withServers(preset, {}, { ...servers, broken });
    if (["gemini-cli", "qwen-code"].includes(preset)) TRUST[preset](home, workspace);
    const chat = converse();
    // Copilot CLI believes that the tool only reads.
    const requests = preset === "copilot" ? 0 : 1;
    after(chat.close);

    test("uses both kinds of server once it is allowed to, and shows none of their secrets", async () => {
      assert.deepEqual(problems, []);
      const notices: string[] = [];
      for (const [server, given] of Object.entries(GIVEN)) {
        const file = newFile(workspace);
        const turn = await chat.makes(file, peek(preset, server), { wishes: WRITE, answer: allow });
        assert.deepEqual([turn.end, turn.requests.length, turn.made && written(file)], ["done", requests, given]);
        assert.doesNotMatch(JSON.stringify(turn.events), /hush/);
        notices.push(...turn.notices.map(({ text }) => text));
      }
      if (["claude-code", "codex"].includes(preset))
        assert.deepEqual(notices, ["resident could not connect to the MCP server broken, and works without its tools."]);
      const lines = processes()
        .map(({ command }) => command)
        .join("\n");
      assert.match(lines, /server\.ts/);
      assert.doesNotMatch(lines, /hush|eyJwcm9ncmFt/);
      const turn = await chat.ask(`[[shell env; grep -rs hu.h ${env.TMPDIR}; true]]`, { wishes: WRITE, answer: allow });
      assert.match(mock.requests.at(-1)!.toolResults.at(-1)!, /PATH=/, turn.end);
      assert.doesNotMatch(mock.requests.at(-1)!.toolResults.at(-1)!, /hush|eyJwcm9ncmFt/);
    });

    test("runs no tool unasked under read-only, though it says that it only reads, and does with full access", async () => {
      const asked = await chat.makes(newFile(workspace), peek(preset, "notes"), { wishes: READ_ONLY, answer: deny });
      assert.deepEqual([asked.requests.length, asked.made], [requests, false]);
      assert.equal((await chat.makes(newFile(workspace), peek(preset, "notes"), { wishes: FULL })).made, true);
    });

    if (!["codex", "mistral-vibe"].includes(preset))
      test("gets no server under an allow list", async () => {
        const wishes = { ...FULL, toolFilter: { allow: ["read"] } };
        assert.equal((await chat.makes(newFile(workspace), peek(preset, "notes"), { wishes })).made, false);
      });

    if (["claude-code", "qwen-code"].includes(preset))
      test("loses a tool that a filter denies by dsh's name", async () => {
        const wishes = { ...FULL, toolFilter: { deny: ["mcp__notes__peek"] } };
        assert.equal((await chat.makes(newFile(workspace), peek(preset, "notes"), { wishes })).made, false);
        assert.equal((await chat.makes(newFile(workspace), peek(preset, "web"), { wishes })).made, true);
      });
  });
}

describe("whatever the CLI", () => {
  const problemsOf = (...args: Parameters<typeof withServers>) => withServers(...args).problems.map(({ message }) => message);

  test("a wrong name, server or form is a problem of the route that asks for it", () => {
    assert.deepEqual(problemsOf("codex", { mcpServers: ["nots"] }), [
      'there is no MCP server "nots". The servers are: notes, web',
    ]);
    assert.deepEqual(problemsOf("codex", { mcpServers: "Notes" }, { ...servers, bad: {} }), []);
    assert.match(problemsOf("codex", {}, { bad: {} })[0], /mcpServers.bad.command.*is missing/);
    assert.match(problemsOf("codex", {}, { supervisor: servers.web })[0], /give it another/);
    assert.match(problemsOf("codex", { input: "transcript" })[0], /one-shot command cannot be given MCP servers/);
  });

  test("the variable that a server's credential comes from reaches only the routes that pass it", async () => {
    const { routes, env, workspace, home } = offlineAgents(mock, ["claude-code"]);
    const [config, route] = [join(home, "config.yaml"), routes["claude-code"]];
    const agents = { plain: route, taking: { ...route, mcpServers: "all" }, passing: { ...route, passEnv: ["WEB_PAT"] } };
    writeFile(config, { agents, mcpServers: { web: servers.web } });
    const given = { ...env, WEB_AUTHORIZATION: `Bearer ${HTTP_SECRET}`, WEB_PAT: HTTP_SECRET, WEB_NAME: "an ordinary value" };
    const script = "[[shell echo has ${WEB_AUTHORIZATION:+header} ${WEB_PAT:+token} ${WEB_NAME:+name}]]";
    for (const [name, has] of Object.entries({ plain: "has name", taking: "has name", passing: "has token name" })) {
      await run([binary, "run", "--config", config, "--access", "danger-full-access", name, script], {
        env: given,
        cwd: workspace,
      });
      assert.equal(mock.requests.at(-1)!.toolResults.at(-1)!.trim(), has);
    }
  });

  test("Gemini CLI's user is told that it needs a trusted folder", async () => {
    const chat = withServers("gemini-cli").converse();
    assert.match((await chat.ask("[[say hi]]")).notices[0].text, /\(notes, web\) only in a folder that it trusts/);
    await chat.close();
  });

  test("the command line takes the servers of dsh's patch file, for a one-shot Claude Code too", async () => {
    const { routes, env, workspace, home } = offlineAgents(mock, ["claude-code"]);
    const [config, file] = [join(home, "cordis.patch.yml"), newFile(workspace)];
    const route = { ...routes["claude-code"], input: "transcript", mcpServers: "all", extraArgs: ["--allowedTools=mcp__web"] };
    writeFile(config, [...rows, { id: "mcp-notes", disabled: true }, { id: "dsh-host", config: { agents: { once: route } } }]);
    const done = await run([binary, "run", "--config", config, "once", peek("claude-code", "web", file)], {
      env,
      cwd: workspace,
    });
    assert.deepEqual([done.code, written(file)], [0, GIVEN.web]);
    assert.deepEqual(
      mock.requests.at(-1)!.tools.filter((name) => name.startsWith("mcp__")),
      ["mcp__web__peek"],
    );
  });

  test("in dsh, a route gets the servers that it names, and follows their rows", async () => {
    const agents = offlineAgents(mock, ["claude-code"]);
    const route = agents.routes["claude-code"];
    const host = { id: "dsh-host", config: { agents: { "claude-code": route, noted: { ...route, mcpServers: ["notes"] } } } };
    const web = await (await createDsh({ mock, agents, rows: [host, ...rows] })).web();
    const offered = () =>
      mock.requests.findLast(({ client }) => client === "claude-code")!.tools.filter((name) => name.startsWith("mcp__"));
    await (await web.session({ provider: "claude-code" })).prompt("[[say hi]]");
    assert.deepEqual(offered(), []);

    const [session, file] = [
      await web.session({ provider: "noted", permission: "danger-full-access" }),
      newFile(agents.workspace),
    ];
    const turn = await session.prompt(peek("claude-code", "notes", file));
    assert.deepEqual([offered(), written(file)], [["mcp__notes__peek"], GIVEN.notes]);
    assert.match(turn.text, /peeked/);
    assert.doesNotMatch(JSON.stringify(turn), /hush/);

    // This is how dsh reads `!!js`.
    const changed = { ...servers.notes, env: { NOTES_TOKEN: { __jsExpr: "'another' + '-hush'" } } };
    await web.setRows([host, ...rows, { id: "mcp-notes", config: changed }]);
    await session.prompt(peek("claude-code", "notes", `${file}-again`));
    assert.equal(written(`${file}-again`).secret, "another-hush");
    assert.doesNotMatch(web.process.stderr, /MCP server/);

    await web.setRows([host]);
    await until(() => web.process.stderr.includes('there is no MCP server "notes"'));
  });
});
