// A dsh plugin that logs a notice as version 0.1.0 of ours did, when the user asks for an "old notice".
export function apply(ctx) {
  const text = "Nobody could be asked.";
  const source = { kind: "dsh-supervisor", form: "notice", summary: text, notice: "denied", textZh: "无人可以询问。" };
  ctx.on("agent/inbox/claimed", ({ agent, message }) => {
    if (!message.content[0]?.text?.startsWith("old notice")) return;
    agent.inject({ id: crypto.randomUUID(), role: "user", content: [{ type: "text", text }], source });
  });
}
