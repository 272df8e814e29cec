// What is said to the five real CLIs reaches their models, and what they report reaches the Node API.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import type { Answer, Message } from "../../plugin/api.ts";
import { assertReply, endedTools, noticeKinds, readTurn, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, type Preset, PRESETS, startMock, writeFile } from "../support/index.ts";
import { tap } from "./tap.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const mock = await startMock();
/** The body of the last request, as it was sent. */
let sent = "";
/** Added to every reply of the model API. */
let headers: Record<string, string> = {};
for (const route of PRESETS)
  mock.urls[route] = await tap(
    mock.urls[route],
    (body) => (sent = body),
    (line) => line.replace('"api_error"', '"overloaded_error"'),
    () => headers,
  );
const { routes, env, home, workspace } = offlineAgents(mock);
routes["qwen-code"].env = { ...routes["qwen-code"].env, OPENAI_MODEL: "qwen3-vl-plus" };
const COMMAND_FILES: Partial<Record<Preset, string>> = {
  "claude-code": ".claude/commands/greet.md",
  "qwen-code": ".qwen/commands/greet.md",
  opencode: ".config/opencode/command/greet.md",
};
for (const file of Object.values(COMMAND_FILES)) writeFile(join(home, file), "The command was expanded. [[say hello]]");
// Claude Code heeds the headers about usage limits only with a subscription's login.
const subscription = {
  preset: "claude-code",
  env: { ...routes["claude-code"].env, ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy-token" },
};
const overloaded = { ...routes["claude-code"], extraArgs: ["--fallback-model", "claude-haiku-4-5"] };
const { supervisor, conversation } = startSupervisor({ ...routes, subscription, overloaded }, env, workspace);

const full = { wishes: { access: "danger-full-access" } } as const;
const timesSent = (text: string) => sent.split(text).length - 1;
const said = (text: string, source = "user"): Message => ({ id: randomUUID(), source, parts: [{ type: "text", text }] });
const inTurn =
  (...answers: Answer[]) =>
  () =>
    answers.shift()!;

for (const route of PRESETS) {
  describe(route, () => {
    const chat = conversation(route);
    const only = (applies: unknown, name: string, body: () => Promise<void>) => applies && test(name, body);
    after(chat.close);

    test("a message that only looks like a command reaches the model, as the first and after a resume", async () => {
      assertReply(await chat.ask("/api/users returns 500 [[say looking]]"), "looking");
      await chat.close();
      assertReply(await chat.ask("/tmp is full [[say clearing]]"), "clearing");
    });

    test("after a stop the agent knows the calls that it made and the words that it said", async () => {
      let text = "";
      const stopped = await chat.ask("[[shell echo printed$((6*7))]] [[slow]]", {
        ...full,
        onEvent: (event, turn) => event.type === "text" && (text += event.text).includes("word3") && turn.cancel(),
      });
      assert.equal(stopped.end, "cancelled");
      assertReply(await chat.ask("[[say again]]"), "again");
      assert.deepEqual([timesSent("printed42"), timesSent("word1 word2")], [1, 1]);
    });

    test("what the user writes on rejecting a request reaches the model in that turn", async () => {
      const turn = await chat.ask("[[write refused.txt no]] [[say refused]]", {
        wishes: { access: "read-only" },
        answer: inTurn({ kind: "feedback", text: "Use a shorter name" }),
      });
      assert.deepEqual([turn.end, timesSent("Use a shorter name"), endedTools(turn)[0].refused], ["done", 1, "rejected"]);
    });

    only(
      ["codex", "opencode"].includes(route),
      "a plan is reviewed, revised and carried out, and stays in the reply",
      async () => {
        const plan = (text: string) => `[[say ${route === "codex" ? `<proposed_plan>\n${text}\n</proposed_plan>` : text}]]`;
        const turn = await chat.ask(plan("First plan"), {
          wishes: { plan: true },
          answer: inTurn({ kind: "feedback", text: plan("Second plan") }, { kind: "allow" }),
        });
        const plans = turn.requests.map((request) => request.kind === "plan" && request.plan.trim());
        assert.deepEqual([turn.end, plans], ["done", ["First plan", "Second plan"]]);
        assert.deepEqual(turn.text.split(/\n+/), ["First plan", "Second plan", "ok"]);
        assert.match(mock.requests.at(-1)!.userTexts.at(-1)!, /The plan is approved/);
        assert.doesNotMatch(mock.requests.at(-1)!.userTexts.at(-1)!, /plan mode (is )?active/i);
      },
    );

    only(route === "qwen-code", "a plan that was a tool's argument stays in the reply", async () => {
      const turn = await chat.ask('[[tool exit_plan_mode {"plan":"Step one"}]] [[write planned.txt yes]] [[say built]]', {
        wishes: { plan: true },
        answer: inTurn({ kind: "allow" }),
      });
      assert.deepEqual(
        [turn.text.trim().split(/\n+/), existsSync(join(workspace, "planned.txt"))],
        [["Step one", "built"], true],
      );
    });

    only(route === "codex", "its questions and their answers stay as a card", async () => {
      const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
      const questions = [{ id: "colour", header: "Colour", question: "Which colour?", options }];
      const turn = await chat.ask(`[[tool request_user_input ${JSON.stringify({ questions })} ]] [[say noted]]`, {
        wishes: { plan: true },
        answer: inTurn({ kind: "chosen", answers: [["Blue"]] }),
      });
      assert.deepEqual(
        endedTools(turn).map(({ status, output }) => [status, output]),
        [["done", "Which colour?\n→ Blue"]],
      );
    });

    only(route === "claude-code", "/clear is told", async () => {
      assert.match((await chat.ask("/clear")).notices[0].text, /cleared its memory/);
    });

    test("a hand-over brings its images, and a command behind it is expanded", async () => {
      const session = randomUUID();
      const messages = [
        said("Mind the gap", "agent-instructions"),
        said("A picture"),
        { ...said("Seen", "model"), route: "other" },
      ];
      messages[1].parts.push({ type: "image", mediaType: "image/png", data: PIXEL });
      const ask = (text: string) => {
        messages.push(said(text));
        return readTurn(supervisor.prompt({ session, route, cwd: workspace, messages }));
      };
      if (COMMAND_FILES[route]) assertReply(await ask("/greet"), "hello");
      assertReply(await ask("[[say next]]"), "next");
      assert.deepEqual([timesSent("A picture"), timesSent("[attached image 1]"), /image\/(png|jpeg)/.test(sent)], [1, 1, true]);
      await supervisor.close(session);
    });
  });
}

const RESET = Date.UTC(2100, 0, 2, 3, 4) / 1000;
const LIMIT_HEADERS = {
  codex: {
    "x-codex-primary-used-percent": "92",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": `${RESET}`,
  },
  subscription: {
    "anthropic-ratelimit-unified-status": "allowed_warning",
    "anthropic-ratelimit-unified-5h-utilization": "0.92",
    "anthropic-ratelimit-unified-5h-surpassed-threshold": "0.9",
    "anthropic-ratelimit-unified-5h-reset": `${RESET}`,
  },
};
for (const [route, warning] of Object.entries(LIMIT_HEADERS)) {
  test(`${route}: a usage limit that is nearly spent is told once`, async (context) => {
    const chat = conversation(route);
    context.after(() => ((headers = {}), chat.close()));
    headers = warning;
    const turns = [await chat.ask("[[say one]]"), await chat.ask("[[say two]]")];
    assert.deepEqual(turns.map(noticeKinds), [["usageLimit"], []]);
    assert.equal(
      turns[0].notices[0].text,
      "The account has used 92% of its 5-hour usage limit. It resets at 2100-01-02 03:04 UTC.",
    );
  });
}

test("codex: an answer from another model is told", async (context) => {
  const chat = conversation("codex");
  context.after(() => ((headers = {}), chat.close()));
  headers = { "openai-model": "smaller-model" };
  const { notices } = await chat.ask("[[say one]]");
  assert.match(notices.find(({ kind }) => kind === "modelChanged")!.text, /from mock-model to smaller-model/);
});

test("claude-code: a fallback to another model is told", async (context) => {
  const chat = conversation("overloaded");
  context.after(chat.close);
  let retries = 0;
  const { notices } = await chat.ask("[[fail 529]]", {
    wishes: { model: "claude-opus-4-7" },
    // The other model fails too.
    onEvent: (event, turn) => event.type === "notice" && (event.kind === "modelChanged" || ++retries > 3) && turn.cancel(),
  });
  assert.match(notices.find(({ kind }) => kind === "modelChanged")!.text, /from claude-opus-4-7 to claude-haiku-4-5/);
});
