// A dsh plugin for tests: logs the event in which Subagent Director kept orchestrate mode.
export const inject = ["commands"];

export function apply(ctx) {
  ctx.commands.register({
    name: "old-orchestrate",
    description: "Logs orchestrate/change",
    handler({ agent, rawInput }) {
      agent.session.append("orchestrate/change", { mode: rawInput.trim() });
      return { kind: "success" };
    },
  });
}
