// Guidance on roles in the system prompt, `/roles` and `/orchestrate`.

import { feature, report } from "../core.ts";
import type { Director } from "../director/state.ts";
import { acceptEventType, registerCommand } from "../host/commands.ts";
import { type Context, messageOf } from "../host/context.ts";
import { problem } from "../words.ts";
import { addGuidance, offerLookup } from "./guidance.ts";
import { Orchestrator } from "./orchestrate.ts";
import { rolesCommand } from "./roles.ts";

export function mountCommands(ctx: Context, director: Director): void {
  const orchestrator = (director.orchestrator = new Orchestrator(director));
  orchestrator.follow();
  ctx.inject(["systemPrompt"], (scope) => {
    feature("guidance on roles", () => addGuidance(scope, director));
    feature("orchestrate mode", () => orchestrator.instruct(scope));
  });
  ctx.inject(["tools"], (scope) => feature("the look-up of roles", () => offerLookup(scope, director)));
  ctx.inject(["commands"], (scope) => {
    feature("/roles", () => registerCommand(scope, rolesCommand(director)));
    feature("/orchestrate", () => registerCommand(scope, orchestrator.command()));
  });
  acceptEventType(ctx, orchestrator.rules.oldEvent).catch((error: unknown) =>
    report("sessions of Subagent Director", [problem(messageOf(error))]),
  );
}
