// Each recipe of docs/recipes.md, with the commands and files that the page prints and the real CLIs.
import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { install, toolPath } from "../../scripts/tools.mjs";
import { RESET_TEXT, startAccount } from "../support/accounts.ts";
import { startGateway } from "../support/gateway.ts";
import { type Mock, type Preset, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { terminal } from "../support/terminal.ts";
import { change } from "../worktrees/project.ts";
import { follow, promptOf, TITLES } from "./page.ts";

install("cline");

const tested: string[] = [];
function recipe(title: string, presets: Preset[], body: (user: User, mock: Mock) => Promise<void>) {
  tested.push(title);
  test(title, async () => {
    const mock = await startMock();
    const user = await follow(title, mock, presets);
    await body(user, mock);
    await until(() => user.processes().length === 0);
  });
}
type User = Awaited<ReturnType<typeof follow>>;

const hand = (role: string, prompt: string) => callAs("claude-code", "subagent_role", { role, prompt });

recipe("A review in CI", ["codex"], async ({ commands: [step], attempt, succeed, repo, home, place }, mock) => {
  // Codex's own provider, which unlike the mock's wants a login.
  place.env.CODEX_API_KEY = "the-key-of-the-job";
  const api = await startGateway(mock.urls.codex);
  api.refuses = ({ headers }) => headers.authorization !== `Bearer ${place.env.CODEX_API_KEY}` && { status: 401, body: {} };
  const settings = join(home, ".codex", "config.toml");
  writeFile(settings, readFileSync(settings, "utf8").replace('model_provider = "mock"', `openai_base_url = "${api.url}/v1"`));
  repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
  repo.git("commit", "-qam", "Change the list");

  mock.script(promptOf(step), `${change("one")} [[answer {"approved":true,"problems":[]}]]`);
  await succeed(step);
  assert.match(mock.requestsWith(promptOf(step))[0].userTexts.join(), /^\+user: users$/m);
  assert.deepEqual(repo.changed(), ["user: users"]);

  mock.script(promptOf(step), `[[answer {"approved":false,"problems":["It has no test."]}]]`);
  const { code, stdout } = await attempt(step);
  assert.deepEqual([code, stdout], [1, "It has no test.\nfalse\n"]);
});

recipe(
  "Claude Code leading Codex and Gemini",
  ["claude-code", "codex", "gemini-cli"],
  async ({ commands: [task, history], succeed, repo }, mock) => {
    const review = `${change("two")} [[shell grep one: list.txt]]`;
    mock.script(promptOf(task), hand("coder", change("one")) + hand("reviewer", review));
    assert.match((await succeed(task)).stdout, /one: new[^]*gemini-cli/);
    assert.deepEqual(repo.changed(), ["one: new", "user: users"]);
    assert.match(
      (await succeed(history)).stdout,
      /claude-code +done.*\n.*codex \(coder\) +done.*\n.*gemini-cli \(reviewer\) +done/,
    );
  },
);

recipe("Parallel features", ["claude-code", "codex"], async ({ commands: [task, look], succeed, repo }, mock) => {
  const places = ["one", "two", "three"];
  const coders = places.map((place) => hand("coder", `[[hold all]] ${change(place)} [[shell node test.js]]`));
  mock.script(promptOf(task), coders.join(" [[and]] "));
  const led = succeed(task);
  await Promise.race([led, until(() => mock.requests.filter(({ client }) => client === "codex").length === 3)]);
  mock.release("all");
  await led;
  for (const place of places) assert.match(mock.lastBody("claude-code"), new RegExp(`passed with ${place}: new,user: users`));
  assert.equal(repo.values(), "new new new old old users");
  const { stdout, stderr } = await succeed(look);
  assert.equal(stdout, " M list.txt\n");
  assert.match(stderr, /no unmerged work/);
});

recipe("Best of three", ["claude-code", "codex", "gemini-cli"], async (user, mock) => {
  const {
    commands: [typed, script],
    shown: [table],
    repo,
  } = user;
  repo.write("package.json", JSON.stringify({ scripts: { test: "node test.js && ! grep wrong list.txt" } }));
  mock.script(promptOf(typed), change("one", "claude"), "claude-code");
  mock.script(promptOf(typed), change("one", "wrong"), "codex");
  mock.script(promptOf(typed), change("one", "gemini"), "gemini-cli");
  const screen = terminal(typed, user.place);
  await screen.shows("decide later: ");
  const withoutFigures = (text: string) => text.replaceAll(/\S*\d\S*/g, "0").replaceAll(/\s+/g, " ");
  assert.ok(withoutFigures(screen.raw()).includes(withoutFigures(table)), screen.raw());
  screen.type("d 1\n");
  await screen.shows("+one: claude");
  await screen.shows("decide later: ");
  screen.type("1\n");
  await screen.shows("Discard the work of the others?");
  screen.type("y\n");
  assert.deepEqual([await screen.exitCode(), repo.changed(), repo.branches()], [0, ["one: claude", "user: users"], []]);

  // The first to pass has changed nothing, so it has no work to take.
  mock.script(promptOf(script), "[[say All is well.]]", "claude-code");
  await user.succeed(script);
  assert.deepEqual([repo.changed(), repo.branches().length], [["one: gemini", "user: users"], 1]);
});

recipe("Two accounts", ["claude-code", "codex"], async (user, mock) => {
  const {
    commands: [work, doctor],
    shown: [notice],
    succeed,
    home,
  } = user;
  const [first, second] = [await startAccount(mock, "claude-code"), await startAccount(mock, "claude-code")];
  // A real login needs a browser, so each folder's settings hold its account.
  writeFile(join(home, ".claude", "settings.json"), { env: first.env });
  writeFile(join(home, ".claude-personal", "settings.json"), { env: second.env });
  delete user.place.env.ANTHROPIC_API_KEY;
  mock.script(promptOf(work), "[[say It parses.]]");

  first.spend();
  const { stdout, stderr } = await succeed(work);
  assert.equal(stdout, "It parses.\n");
  assert.ok(stderr.includes(notice.replace(/\d.* UTC/, RESET_TEXT)), stderr);
  assert.match(
    (await succeed(doctor)).stdout,
    /^claude-code: ok.*\n {2}Account.*: is limited until[^]*^personal: ok.*\n.*75% left/m,
  );

  second.spend();
  assert.match((await succeed(work)).stderr, /so codex continues/);
  assert.match(mock.lastBody("codex"), /It parses\./);
});

recipe("Adding an ACP agent", [], async (user, mock) => {
  const {
    commands: [doctor, talk],
    shown: [found],
    succeed,
    home,
  } = user;
  symlinkSync(toolPath("cline", "cline", "bin", "cline"), join(user.bin, "cline"));
  const [provider, model] = ["openai-compatible", "mock-model"];
  Object.assign(user.place.env, { CLINE_API_KEY: "dummy", CLINE_PROVIDER: provider, CLINE_MODEL: model });
  const settings = join(home, ".cline", "data", "settings");
  writeFile(join(settings, "global-settings.json"), { telemetryOptOut: true, autoUpdateEnabled: false });
  const entry = { settings: { provider, model, baseUrl: `${mock.urls.opencode}/v1` }, updatedAt: new Date().toISOString() };
  writeFile(join(settings, "providers.json"), { version: 1, providers: { [provider]: entry } });

  assert.ok((await succeed(doctor)).stdout.split("\n").includes(found));
  const [hello, again] = talk.split("\n").map(promptOf);
  mock.script(hello, "[[say Hello.]]");
  mock.script(again, "[[say Hello again.]]");
  assert.equal((await succeed(talk)).stdout, "Hello.\nHello again.\n");
  assert.ok(mock.requestsWith(again)[0].messages.some(({ role, text }) => role === "assistant" && text === "Hello."));
});

test("the page has no recipe that is not run here", () => assert.deepEqual(tested, TITLES));
