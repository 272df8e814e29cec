// Decides a model's reply from the [[directives]] in the conversation. docs/development.md lists them.

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  toolCalls: { name: string; arguments: string }[];
}

export interface Directive {
  verb: string;
  rest: string;
}

export interface Step {
  text: string;
  reasoning?: string;
  /** `shell`, `write` and `tool` directives. */
  calls: Directive[];
  status?: number;
  hold?: string;
  pace?: "slow" | "cut";
}

const CALLS = ["shell", "write", "tool"];
/** The tool to which a CLI, or dsh, has its model hand an answer that is to fit a schema. */
export const STRUCTURED_OUTPUT = /^structured_?output$/i;
const REPAIR_PROMPT = "Your answer cannot be used";
const OPENING = /\[\[(say|answer|repair|think|slow|cut|hold|fail|and|shell|write|tool)(?: |(?=\]\]))/g;

/** Where the directive that opens at `start` ends. Brackets nest, so a subagent's prompt can hold a script of its own. */
function closing(text: string, start: number) {
  for (let depth = 0, at = start; at < text.length; at++) {
    if (text[at] === "[") depth++;
    if (text[at] === "]" && --depth === 0) return at + 1;
  }
  return undefined;
}

/** The directives of the last line that has any: earlier lines are replayed history, or a failed prompt that the CLI kept. */
function lastScript(text: string): Directive[] {
  let script: Directive[] = [];
  let end = 0;
  for (const { 0: opening, 1: verb, index } of text.matchAll(OPENING)) {
    const close = index >= end && closing(text, index);
    if (!close) continue;
    if (text.slice(end, index).includes("\n") || script.at(-1)?.verb === "fail") script = [];
    script.push({ verb: verb!, rest: text.slice(index + opening.length, close - 2) });
    end = close;
  }
  return script;
}

/** The script that a repair turn follows: that of the latest `repair`, which is an answer unless it holds directives. */
function repairScript(messages: Message[]): Directive[] {
  const asked = messages.filter((m) => m.role === "user").flatMap((m) => lastScript(m.text));
  const { rest = "ok" } = asked.findLast(({ verb }) => verb === "repair") ?? {};
  return rest.startsWith("[[") ? lastScript(rest) : [{ verb: "answer", rest }];
}

function withAnswers(script: Directive[], tools: string[]): Directive[] {
  const tool = tools.find((name) => STRUCTURED_OUTPUT.test(name));
  const given = (rest: string) => (tool ? { verb: "tool", rest: `${tool} ${rest}` } : { verb: "say", rest });
  return script.map((directive) => (directive.verb === "answer" ? given(directive.rest) : directive));
}

/** One step per model request: each ends with its tool calls, and the last has none. */
function steps(script: Directive[]): Step[] {
  const all: Step[] = [{ text: "", calls: [] }];
  for (const [index, directive] of script.entries()) {
    const { verb, rest } = directive;
    const step = all.at(-1)!;
    if (verb === "say") step.text += rest;
    if (verb === "think") step.reasoning = rest;
    if (verb === "fail") step.status = Number(rest);
    if (verb === "hold") step.hold = rest;
    if (verb === "slow" || verb === "cut") step.pace = verb;
    if (CALLS.includes(verb)) step.calls.push(directive);
    if (CALLS.includes(verb) && script[index + 1]?.verb !== "and") all.push({ text: "", calls: [] });
  }
  return all;
}

/** The step that answers `messages`. Without tools on offer (a title, a summary), tool steps are passed over. */
export function nextStep(messages: Message[], tools: string[]): Step {
  // Codex splits one reply into several assistant messages.
  const answered = messages.findLastIndex(
    (m, at) => m.role === "assistant" && m.toolCalls.length === 0 && messages[at + 1]?.role !== "assistant",
  );
  const open = messages.slice(answered + 1);
  const prompt = open.findLastIndex(
    (m) => m.role === "user" && (lastScript(m.text).length > 0 || m.text.includes(REPAIR_PROMPT)),
  );
  const asked = open[prompt]?.text ?? "";
  const all = steps(withAnswers(asked.includes(REPAIR_PROMPT) ? repairScript(messages) : lastScript(asked), tools));
  let made = open.slice(prompt + 1).flatMap((m) => m.toolCalls).length;
  const step = (tools.length > 0 && all.find(({ calls }) => (made -= calls.length) < 0)) || all.at(-1)!;
  if (step.text || step.calls.length > 0) return step;
  // Distinct words, because Gemini CLI and Qwen Code abort a reply that repeats itself.
  if (step.pace) return { ...step, text: Array.from({ length: 3000 }, (_, n) => `word${n}`).join(" ") };
  const result = open.slice(prompt + 1).findLast((m) => m.role === "tool");
  return { ...step, text: result ? `done: ${result.text}` : "ok" };
}
