import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, scratch, writeFile } from "../support/index.ts";
import { call, setDirector, step } from "./support.ts";

const dsh = await createDsh();
const web = await dsh.web();

const STARTERS = ["code-reviewer", "architect", "test-engineer", "docs-writer", "researcher", "translator"];
const stored = async () => (await web.callPlugin("settings")).sections.roles.value.roles;
const clear = () => setDirector(web, {}, /no roles|还没有角色/);

/** A session in a new workspace that holds `files`. */
async function workspace(files: Record<string, string>) {
  const cwd = scratch();
  for (const [path, content] of Object.entries(files)) writeFile(join(cwd, path), content);
  return { cwd, session: await web.session({ cwd }) };
}

async function delegate(session, role: string, script = "") {
  const prompt = `task ${crypto.randomUUID()}`;
  const { toolResults } = await session.prompt(call("subagent_role", { role, prompt: `${prompt} ${script}` }));
  assert.equal(toolResults[0].isError, false, toolResults[0].text);
  return dsh.mock.requestsWith(prompt).find((request) => request.dsh?.sessionId !== session.id)!;
}

test("with no roles and no default, the system prompt is exactly as without the plugin", async () => {
  await dsh.headless("with the plugin");
  await dsh.removePlugin("headless");
  await dsh.headless("without it");
  const [ours, plain] = ["with the plugin", "without it"].map((text) => dsh.mock.requestsWith(text)[0]!);
  assert.ok(ours!.tools.includes("subagent_role") && !plain!.tools.includes("subagent_role"));
  assert.equal(ours!.system, plain!.system);
});

test("200 roles take under 8,000 characters of the system prompt, and the model looks up the rest", async () => {
  await clear();
  const session = await web.session();
  const plain = (await step(session)).request;
  const description = (n: number) => `${"Use this agent when the user asks for it. ".repeat(8)}It knows topic${n}.`;
  const roles = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`specialist-${n}`, { description: description(n) }]));
  await setDirector(web, { roles }, /200/);
  await session.command("/orchestrate");
  const { toolResults } = await step(session, call("list_roles", { query: "Topic137" }));
  assert.ok(toolResults[0].text.includes("specialist-137") && toolResults[0].text.endsWith(description(137)));
  const { system } = (await step(session)).request;
  assert.ok(system.includes("specialist-199") && system.length - plain.system.length < 8000);
  await clear();
  assert.deepEqual((await step(session)).request.tools, plain.tools);
  assert.ok(!plain.tools.includes("list_roles"));
});

test("the system prompt lists the current roles as typed, for agents that can delegate", async () => {
  const description = "Fills in {{x}}, {{model}} and {{ odd }} $& <b>模板</b>.";
  const roles = {
    'say "hi"': { displayName: "{{name}}", description, provider: "codex" },
    reader: { toolFilter: { allow: ["read"] } },
  };
  await setDirector(web, { roles, defaultModel: "large" }, /reader/);
  const session = await web.session();
  const { system } = (await step(session)).request;
  assert.ok(
    system.includes(`- subagent_role({"role": "say \\"hi\\"", "prompt": ...}) ({{name}}, on codex): ${description}`),
    system,
  );
  assert.match(system, /subagent_role runs on large/);
  assert.doesNotMatch((await delegate(session, "reader")).system, /subagent_role/);

  await setDirector(
    web,
    { roles: Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`role-${n}`, { description: `Number ${n}.` }])) },
    /600 roles/,
  );
  const later = (await step(session)).request.system;
  assert.match(later, /There are 600 roles.*\n- "role-0"\n/);
  assert.doesNotMatch(later, /reader/);
});

test("/roles lists each role with its resolved route", async () => {
  const roles = {
    reviewer: {
      displayName: "Reviewer",
      description: "Reviews a change.",
      provider: "claude-code",
      model: "opus",
      fallback: ["codex"],
      toolFilter: { deny: ["write", "edit"] },
    },
    helper: {},
    lost: { provider: "gone" },
    unclear: { model: "large" },
  };
  await setDirector(web, { roles, defaultRole: "helper" }, /4 roles/);
  const session = await web.session({ provider: "codex" });
  const lines = (await session.command("/roles")).text!.split("\n");
  assert.deepEqual(lines.slice(0, 6), [
    "4 roles:",
    "- reviewer (Reviewer): claude-code/opus, else codex/default",
    "  Reviews a change.",
    "  Tools denied: write, edit.",
    "- helper, the default role: codex/default (this session's)",
    "- lost: codex/default (this session's)",
  ]);
  assert.match(
    lines.slice(6).join("\n"),
    /no model provider "gone".*\n- unclear: cannot run\n.*Several providers list the model "large"/,
  );
  const { kind, text } = await session.command("/roles export");
  assert.equal(kind, "error");
  assert.match(text!, /does not take "export".*\/roles starter \[en\|zh\]/);
});

test("/roles starter adds six working roles and keeps those that exist", async () => {
  await setDirector(web, { roles: { architect: { persona: "Mine." } } }, /architect/);
  const session = await web.session();
  assert.match((await session.command("/roles starter")).text!, /^Added 5 roles: .*\nLeft as they are.*: architect\.$/);
  assert.deepEqual(Object.keys(await stored()).toSorted(), STARTERS.toSorted());
  assert.deepEqual((await stored()).architect, { persona: "Mine." });
  const { system, tools } = await delegate(session, "code-reviewer");
  assert.match(system, /You review code/);
  assert.ok(tools.includes("read") && !tools.includes("write") && !tools.includes("edit"));
  assert.match((await session.command("/roles starter zh")).text!, /^No role was added/);
});

test("/roles starter speaks the language asked for, else dsh's", async (t) => {
  const session = await web.session();
  t.after(() => setDirector(web, {}, /no roles/));
  for (const [line, name] of [
    ["/roles starter", "译者"],
    ["/roles starter en", "Translator"],
    ["/roles Starter 中文", "译者"],
  ]) {
    dsh.setSettings({ locale: { preference: "zh" } });
    await web.until(async () => (await session.command("/roles")).text!.includes("还没有角色"));
    assert.match((await session.command(line!)).text!, /^已添加 6 个角色/);
    assert.equal((await stored()).translator.displayName, name);
  }
});

test("a file that is not YAML loads, and a hopeless one is named and hides nothing", async () => {
  await clear();
  const { session } = await workspace({
    ".claude/agents/a-hopeless.md": "---\n\t{{{ ]",
    ".claude/agents/good.md": "---\nname: good\ndescription: Fine.\n---\nBe good.",
    ".claude/agents/loose.md": "---\nname: loose\ndescription: Use when: reviewing\n---\nBe loose.",
  });
  const { kind, text } = await session.command("/roles import");
  assert.equal(kind, "success");
  assert.match(text!, /^Added 2 roles: good, loose\.\n- .*a-hopeless\.md: not imported: .*---[^\n]*$/);
  assert.equal((await stored()).loose.description, "Use when: reviewing");
});

test("files as people save them, in the workspace and at home, become roles that run on their own CLIs", async (t) => {
  await clear();
  const personal = join(dsh.agents.home, ".codex/agents");
  t.after(() => rmSync(personal, { recursive: true }));
  writeFile(
    join(personal, "scout.toml"),
    '\uFEFF\r\nname = "scout"\r\ndescription = "Ищет"\r\nmodel = "gpt-5.5"\r\nsandbox_mode = "read-only"\r\n\r\ndeveloper_instructions = """\r\nТолько {{читай}}.\r\n"""\r\n',
  );
  writeFile(join(personal, "twin.toml"), 'name = "审查员"\ndeveloper_instructions = "From home."');
  const { cwd, session } = await workspace({
    ".claude/agents/team/Review.MD":
      "\uFEFF\r\n--- \r\nName: 审查员\r\n\r\ndescription: 审查：代码\r\nTools: read，Grep, Bash(git diff:*)\r\nmodel: haiku\r\n---\r\n\r\n你是{{x}}。\r\n第二行\r\n",
  });
  const { text } = await session.command("/roles import");
  assert.match(text!, /^Added 2 roles: 审查员, scout\./);
  assert.match(text!, /Review\.MD: for Bash\(git diff:\*\), it has a read-only shell/);
  assert.match(text!, /twin\.toml: not imported: .*Review\.MD has the same name/);

  const claude = await delegate(session, "审查员");
  assert.deepEqual(
    [claude.client, claude.tools.toSorted()],
    ["claude-code", ["Bash", "DeferredToolPlaceholder", "Grep", "Monitor", "Read"]],
  );
  assert.match(claude.model, /haiku/);
  assert.ok(claude.system.includes("你是{{x}}。\n第二行"));

  await session.setPermission("danger-full-access");
  const codex = await delegate(session, "scout", "[[shell touch made.txt; echo ran-$((1 + 1))]]");
  assert.deepEqual([codex.client, codex.model], ["codex", "gpt-5.5"]);
  assert.ok(codex.messages.some((message) => message.text.includes("Только {{читай}}.")));
  assert.match(
    dsh.mock
      .requestsWith("made.txt")
      .findLast(({ client }) => client === "codex")!
      .toolResults.join(),
    /ran-2/,
  );
  assert.equal(existsSync(join(cwd, "made.txt")), false);
  const elsewhere = await session.prompt(call("subagent_role", { role: "scout", provider: "scripted", prompt: "anything" }));
  assert.equal(elsewhere.toolResults[0].isError, false);
});

test("an imported deny list holds on a native model", async () => {
  await clear();
  const { session } = await workspace({
    ".claude/agents/careful.md": "---\ndescription: Careful.\ndisallowedTools: Edit, WebFetch, Bash(rm:*)\n---\nGo slowly.",
  });
  await session.command("/roles import");
  const { tools } = await delegate(session, "careful");
  assert.deepEqual(
    ["bash", "edit", "read", "write"].filter((name) => tools.includes(name)),
    ["read", "write"],
  );
});

test("an import overwrites and widens only when asked", async () => {
  await setDirector(web, { roles: { mine: { persona: "Mine." } } }, /mine/);
  const { session } = await workspace({
    ".claude/agents/mine.md": "---\ndescription: Theirs.\n---\nTheirs.",
    ".claude/agents/guarded.md": "---\ndescription: Guarded.\nhooks:\n  PreToolUse:\n    - matcher: Bash\n---\nQuery.",
  });
  assert.match(
    (await session.command("/roles import")).text!,
    /^No role was added\.\nLeft as they are.*mine\.\n.*guarded\.md: not imported: a role cannot enforce hooks/,
  );
  assert.deepEqual(await stored(), { mine: { persona: "Mine." } });
  assert.match((await session.command("/roles import widen")).text!, /^Added 1 role: guarded\.[^]*imported without hooks/);
  assert.equal((await stored()).mine.persona, "Mine.");
  assert.match((await session.command("/roles import overwrite")).text!, /^Added 1 role: mine\./);
  assert.equal((await stored()).mine.persona, "Theirs.");
});

test("nothing is added to invalid settings, and an empty import says where it looked", async () => {
  await clear();
  const { session } = await workspace({});
  assert.match((await session.command("/roles import")).text!, /no agent files in .*\.claude.agents, .*\.codex.agents/);
  await setDirector(web, { roles: { architect: { toolFilter: { alow: ["read"] } } } }, /invalid/);
  const before = readFileSync(dsh.settingsFile, "utf8");
  const { kind, text } = await session.command("/roles starter");
  assert.equal(kind, "error");
  assert.match(text!, /alow[^]*No role was added/);
  assert.equal(readFileSync(dsh.settingsFile, "utf8"), before);
});
