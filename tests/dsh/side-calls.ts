// Stands for a plugin that asks the session's model questions of its own, in the session's name, while a step is under way.
export const name = "side-calls";
export const inject = ["llm", "agents"];

export function apply(ctx) {
  async function ask(text: string, request: object, history = []) {
    const question = {
      id: crypto.randomUUID(),
      role: "user",
      source: { kind: "user" },
      content: [{ type: "text", text: `${text} [[say side answer]]` }],
    };
    let answer = "";
    for await (const chunk of ctx.llm.stream({ ...request, messages: [...history, question] })) answer += chunk.text ?? "";
    console.log(`${text}: ${answer}.`);
  }
  const wanted = (messages) => messages.some(({ content }) => content[0]?.text?.startsWith("with-side-calls"));
  const done = new Set();

  ctx.on("llm/stream", async function* ({ provider, model, sessionId, signal, messages, purpose }, next) {
    if (!purpose && wanted(messages) && !done.has(sessionId)) {
      done.add(sessionId);
      await Promise.all([
        ask("side-guard", { provider, model, sessionId, signal }),
        ask("side-question", { provider, model, sessionId }, messages),
      ]);
    }
    yield* next();
  });
}
