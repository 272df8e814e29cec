// The real CLIs that speak JSON-RPC, through the Node API. Each keeps one conversation for most cases.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { assertReply, readTurn, startSupervisor } from "../support/conversation.ts";
import { alive, offlineAgents, PRESETS, startMock, until, USAGE, writeFile } from "../support/index.ts";
import { tap } from "./tap.ts";

const ROUTES = PRESETS.filter((preset) => preset !== "claude-code");
const OTHER_MODEL = {
  codex: "other-model",
  "gemini-cli": "gemini-3-flash-preview",
  "qwen-code": "other-model",
  opencode: "mock/other-model",
  copilot: "other-model",
  kilo: "mock/other-model",
  "mistral-vibe": "other-model",
};
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const mock = await startMock();
/** The body of the last request, as it was sent. */
let sent = "";
// Codex finds its subagent tools only under a namespace.
const namespaced = (line: string) => line.replaceAll('"name":"spawn_agent"', '$&,"namespace":"multi_agent_v1"');
for (const route of ROUTES) mock.urls[route] = await tap(mock.urls[route], (body) => (sent = body), namespaced);
const { routes, env, home, workspace, processes } = offlineAgents(mock, ROUTES);
const qwenSettings = join(home, ".qwen/settings.json");
const qwenModel = (id: string) => ({
  id,
  envKey: "OPENAI_API_KEY",
  baseUrl: `${mock.urls["qwen-code"]}/v1`,
  generationConfig: { modalities: { image: true } },
});
writeFile(qwenSettings, {
  ...JSON.parse(readFileSync(qwenSettings, "utf8")),
  modelProviders: { openai: ["mock-model", "other-model"].map(qwenModel) },
});
const { supervisor, conversation } = startSupervisor(routes, env, workspace);

const allow = () => ({ kind: "allow" }) as const;
const full = { access: "danger-full-access" } as const;
const lastRequest = () => mock.requests.at(-1)!;
const timesSent = (text: string) =>
  lastRequest()
    .messages.map((message) => message.text)
    .join("\n")
    .split(text).length - 1;
const sleeping = (seconds: number) => processes().some(({ command }) => command.trim() === `sleep ${seconds}`);

for (const route of ROUTES) {
  describe(route, () => {
    const chat = conversation(route);
    const only = (names: string[], name: string, body: () => Promise<void>) => names.includes(route) && test(name, body);
    after(chat.close);

    test("two turns run on one process, each with its exact usage", async () => {
      const first = await chat.ask("first-question [[think pondering]] [[say one]]");
      assert.deepEqual([first.end, first.text, first.usage], ["done", "one", { ...USAGE, cached: 0 }]);
      assert.match(first.reasoning, /pondering/);
      const { pid } = await chat.status();
      const second = await chat.ask("second-question [[say two]]");
      assert.deepEqual([second.end, second.text, second.usage], ["done", "two", { ...USAGE, cached: 0 }]);
      assert.deepEqual([timesSent("first-question"), (await chat.status()).pid], [1, pid]);
    });

    test("a command is reported with its output and exit code", async () => {
      const command = "echo out$((6*7)); exit 3";
      const turn = await chat.ask(`[[shell ${command}]] [[say ran]]`, { answer: allow });
      assert.deepEqual([turn.end, turn.text], ["done", "ran"]);
      assert.deepEqual(
        turn.tools.map((tool) => [tool.kind, tool.command, tool.status === "running"]),
        [
          ["execute", command, true],
          ["execute", command, false],
        ],
      );
      assert.match(turn.tools[1]!.output!, /out42/);
      // Mistral Vibe tells only its model.
      assert.equal(turn.tools[1]!.exitCode ?? null, route === "mistral-vibe" ? null : 3);
    });

    test("an edit is asked about with its diff, and happens only if allowed", async () => {
      const path = join(home, `${route}.txt`);
      // Gemini CLI refuses to write outside its workspace, so there the session is what forbids it.
      const file = route === "gemini-cli" ? join(workspace, "asked.txt") : path;
      const wishes = route === "gemini-cli" ? ({ access: "read-only" } as const) : {};
      const denied = await chat.ask(`[[write ${file} no]] [[say refused]]`, {
        wishes,
        answer: () => ({ kind: "deny", message: null }),
      });
      assert.deepEqual([denied.end, existsSync(file), denied.tools.at(-1)?.status], ["done", false, "failed"]);
      const allowed = await chat.ask(`[[write ${file} yes]] [[say written]]`, { wishes, answer: allow });
      assert.equal(readFileSync(file, "utf8"), "yes\n");
      const request = allowed.requests.at(-1)!;
      assert.ok(request.kind === "permission");
      for (const tool of [request.tool, allowed.tools.at(-1)!]) {
        assert.deepEqual(
          [tool.kind, tool.paths[0], tool.diffs],
          ["edit", file, [{ path: file, oldText: null, newText: "yes\n" }]],
        );
      }
    });

    test("a cancel ends a stream, a request and a command, and the next turn is good", async () => {
      const streaming = await chat.ask("cancelled-question [[shell true]] [[slow]]", {
        wishes: full,
        onEvent: (event, turn) => event.type === "text" && turn.cancel(),
      });
      assert.equal(streaming.end, "cancelled");
      const asking = await chat.ask(`[[write ${join(workspace, "never.txt")} no]]`, {
        wishes: { access: "read-only" },
        attended: true,
        onEvent: (event, turn) => event.type === "request" && turn.cancel(),
      });
      assert.deepEqual([asking.end, asking.events.some((event) => event.type === "withdrawn")], ["cancelled", true]);
      const running = chat.ask("stopped-question [[shell sleep 587 # intentional-sleep: to be cancelled]]", { wishes: full });
      await until(() => sleeping(587));
      supervisor.stop(chat.session);
      assert.equal((await running).end, "cancelled");
      await until(() => !sleeping(587));
      const next = await chat.ask("[[say after]]");
      assert.deepEqual(
        [next.end, next.text, next.tools, timesSent("cancelled-question"), timesSent("stopped-question")],
        ["done", "after", [], 1, 1],
      );
    });

    test("a 401 fails as a login problem without waiting out retries", async () => {
      const before = mock.requests.length;
      const turn = await chat.ask("[[fail 401]]");
      // opencode passes on the words alone. failures.test.ts gives it the vendors' own.
      const cause = route === "opencode" || route === "kilo" ? "agent" : "auth";
      assert.deepEqual([turn.failure?.cause, turn.text], [cause, ""]);
      // These two put words of their own in place of the API's.
      const words = { copilot: "HTTP 401", "mistral-vibe": "Invalid API key" }[route] ?? "scripted refusal";
      assert.match(turn.end, new RegExp(`${words}[^]*(login|/auth|sign in|--setup)`));
      assert.ok(mock.requests.length - before < 6);
    });

    // The other two retry a 429 for minutes.
    only(["codex", "opencode"], "a 429 fails with a cause that allows a fallback", async () => {
      // Of opencode's it is only known that it was worth retrying.
      assert.equal((await chat.ask("[[fail 429]]")).failure?.cause, route === "opencode" ? "unavailable" : "rateLimit");
    });

    only(["gemini-cli"], "a retry after a 429 is a notice, and ends a turn that another agent can take", async () => {
      const turn = await chat.ask("[[fail 429]]", { replaceable: true });
      assert.deepEqual([turn.failure?.cause, turn.notices[0]?.kind, turn.text, turn.reasoning], ["rateLimit", "retry", "", ""]);
    });

    test("a model is set for one turn, and the default comes back, also after SIGKILL", async () => {
      assert.equal((await chat.ask("[[say usual]]")).end, "done");
      const usual = lastRequest().model;
      const wishes = { model: OTHER_MODEL[route] };
      assert.equal((await chat.ask("[[say other]]", { wishes })).end, "done");
      assert.equal(lastRequest().model, OTHER_MODEL[route].replace("mock/", ""));
      assert.equal(JSON.parse(readFileSync(qwenSettings, "utf8")).model, undefined);
      // Copilot CLI lists models only with GitHub's own service.
      if (route !== "copilot") assert.ok(supervisor.routes().find(({ id }) => id === route)!.models.length > 2);
      // A change of model starts a new session there, so the one that is to be resumed begins here.
      if (route === "mistral-vibe") assertReply(await chat.ask("[[say two]]"), "two");
      const { pid } = await chat.status();
      process.kill(pid!, "SIGKILL");
      await until(async () => !alive(pid!) && (await chat.status()).state === "parked");
      const resumed = await chat.ask("[[say back]]");
      assert.deepEqual(
        [resumed.end, resumed.text, resumed.notices, resumed.usage],
        ["done", "back", [], { ...USAGE, cached: 0 }],
      );
      assert.deepEqual([lastRequest().model, timesSent("first-question")], [usual, 1]);
      assert.ok(lastRequest().messages.some(({ role, text }) => role === "assistant" && text === "two"));
    });

    only(["qwen-code", "opencode", "kilo"], "an unknown model fails the turn before the prompt is sent", async () => {
      const before = mock.requests.length;
      const turn = await chat.ask("[[say no]]", { wishes: { model: "no-such-model" } });
      assert.deepEqual([turn.failure?.cause, mock.requests.length], ["missing", before]);
      assert.match(turn.end, /no-such-model[^]*other-model/);
    });

    only(["codex", "qwen-code"], "a question is put to the person", async () => {
      const options = ["Red", "Blue"].map((label) => ({ label, description: `The ${label} one` }));
      const questions = [
        {
          header: "Colour",
          question: "Which colour?",
          options,
          ...(route === "codex" ? { id: "colour" } : { multiSelect: false }),
        },
      ];
      const tool = route === "codex" ? "request_user_input" : "ask_user_question";
      const turn = await chat.ask(`[[tool ${tool} ${JSON.stringify({ questions })}]]`, {
        wishes: { plan: true },
        answer: () => ({ kind: "chosen", answers: [["Blue"]] }),
      });
      assert.deepEqual(
        turn.requests.map((request) => request.kind === "questions" && request.questions),
        [[{ header: "Colour", question: "Which colour?", options, multiSelect: false }]],
      );
      assert.match(turn.text, /Blue/);
    });

    only(["gemini-cli", "qwen-code"], "an approved plan is carried out in the same turn", async () => {
      const propose =
        route === "qwen-code"
          ? '[[tool exit_plan_mode {"plan":"Step one\\n"}]]'
          : `[[write plan.md Step one]] [[tool exit_plan_mode {"plan_filename":"plan.md"}]]`;
      const file = join(workspace, `${route}-planned.txt`);
      const turn = await chat.ask(`${propose} [[write ${file} made]] [[say finished]]`, {
        wishes: { plan: true },
        answer: allow,
      });
      assert.deepEqual(
        turn.requests.map((request) => (request.kind === "plan" ? request.plan : request)),
        ["Step one\n"],
      );
      assert.deepEqual([turn.text.trim().split(/\n+/), readFileSync(file, "utf8")], [["Step one", "finished"], "made\n"]);
    });

    only(["codex"], "an approved plan is carried out in the same turn", async () => {
      const turn = await chat.ask("[[say <proposed_plan>\nStep one\n</proposed_plan>]]", {
        wishes: { plan: true },
        answer: allow,
      });
      assert.deepEqual(
        turn.requests.map((request) => request.kind === "plan" && request.plan.trim()),
        ["Step one"],
      );
      assert.deepEqual([turn.end, turn.text.split(/\n+/), timesSent("The plan is approved")], ["done", ["Step one", "ok"], 1]);
    });

    only(["codex"], "an effort holds for one turn, and a message joins a running turn once", async () => {
      const turn = supervisor.ask(chat.session, route, "steered-question [[hold steer]] [[say first]]", {
        cwd: workspace,
        wishes: { effort: "high" },
      });
      const reading = readTurn(turn);
      await until(() => mock.requestsWith("steered-question").length > 0);
      assert.equal(JSON.parse(sent).reasoning.effort, "high");
      assert.ok(await turn.steer([{ id: "typed", parts: [{ type: "text", text: "typed-meanwhile [[say second]]" }] }]));
      mock.release("steer");
      const { end, text } = await reading;
      assert.deepEqual([end, text.endsWith("second"), timesSent("typed-meanwhile")], ["done", true, 1]);
      await chat.ask("[[say usual]]");
      assert.notEqual(JSON.parse(sent).reasoning?.effort, "high");
    });

    only(["codex"], "text that a retry sends again is shown once", async () => {
      let retries = 0;
      const turn = await chat.ask("[[cut]]", {
        onEvent: (event, running) => event.type === "notice" && ++retries === 2 && running.cancel(),
      });
      assert.deepEqual([turn.text.split("word0 ").length, turn.notices[0]?.kind], [2, "retry"]);
    });

    only(
      ["codex"],
      "a slow command goes on in the background, a new persona applies, and no folder becomes trusted",
      async () => {
        const other = conversation(route);
        const turn = await other.ask('[[tool exec_command {"cmd":"echo early; sleep 986","yield_time_ms":250}]] [[say left]]', {
          wishes: { ...full, persona: "Speak as a pirate." },
        });
        assert.deepEqual([turn.text, turn.tools.map((tool) => tool.status)], ["left", ["running", "done"]]);
        assert.equal(timesSent("Speak as a pirate."), 1);
        await until(() => sleeping(986));
        await other.ask("[[say changed]]", { wishes: { persona: "Speak as a poet." } });
        assert.deepEqual([timesSent("Speak as a pirate."), timesSent("Speak as a poet.")], [0, 1]);
        await other.close();
        assert.doesNotMatch(readFileSync(join(home, ".codex/config.toml"), "utf8"), /trust/);
      },
    );

    only(["qwen-code"], "a background subagent's report is a turn of the agent's own, or is awaited", async () => {
      const delegate = (gate: string) =>
        `[[tool agent ${JSON.stringify({ description: "Look", subagent_type: "general-purpose", run_in_background: true, prompt: `[[hold ${gate}]] [[say found-${gate}]]` })}]] [[say started]]`;
      assert.equal((await chat.ask(delegate("own"), { wishes: full })).text, "started");
      mock.release("own");
      assert.equal((await chat.ownTurn()).text, "ok");
      const awaited = await chat.ask(delegate("awaited"), {
        wishes: full,
        awaitBackground: true,
        onEvent: (event) => event.type === "text" && mock.release("awaited"),
      });
      assert.deepEqual([awaited.end, /^started\s*ok$/.test(awaited.text), timesSent("found-awaited") > 1], ["done", true, true]);
    });

    only(["codex"], "a subagent's words stay out of the reply, and its requests and usage do not", async () => {
      const message = `[[hold child]] [[write ${join(home, "child.txt")} no]] [[say from the child]]`;
      const reading = chat.ask(`[[tool spawn_agent ${JSON.stringify({ message })}]] [[hold parent]] [[say from the parent]]`, {
        awaitBackground: true,
        onEvent: (event) => event.type === "text" && mock.release("child"),
      });
      await until(() => mock.requests.some((request) => request.userTexts.includes(message)));
      mock.release("parent");
      const turn = await reading;
      assert.deepEqual([turn.end, turn.text, turn.usage.input], ["done", "from the parent", 4 * USAGE.input]);
      assert.deepEqual([turn.tools[0]?.kind, turn.notices.map((notice) => notice.kind)], ["delegate", ["denied"]]);
    });

    test("an image reaches the model", async () => {
      const parts = [
        { type: "text", text: "[[say seen]]" } as const,
        { type: "image", mediaType: "image/png", data: PIXEL } as const,
      ];
      const turn = await readTurn(supervisor.prompt({ session: chat.session, route, cwd: workspace, messages: [{ parts }] }));
      assert.deepEqual([turn.end, turn.text], ["done", "seen"]);
      assert.ok(/image\/(png|jpeg)/.test(sent));
    });

    only(
      ROUTES.filter((other) => other !== "gemini-cli"),
      "it compacts its own session",
      async () => {
        const before = mock.requests.length;
        const turn = await readTurn(
          supervisor.prompt({ session: chat.session, route, cwd: workspace, messages: [], purpose: "compact" }),
        );
        assert.ok(mock.requests.length > before);
        // By the mock's token counts no summary is shorter than the history, and Qwen Code checks that.
        assert.match(turn.end, route === "qwen-code" ? /Compression was not beneficial/ : /^done$/);
        assert.equal((await chat.ask("[[say compacted]]")).text, "compacted");
      },
    );
  });
}
