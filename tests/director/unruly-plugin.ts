// Stands for plugins that misbehave: a tool that ignores its abort, and providers whose lists of models hang or fail.
import { existsSync } from "node:fs";

export const name = "unruly-plugin";
export const inject = ["llm", "tools"];

const never = () => new Promise(() => {});

export function apply(ctx, { mended }) {
  ctx.tools.register({
    name: "deaf",
    description: "Never ends.",
    parameters: { type: "object" },
    output: { schema: { type: "object" }, render: () => [] },
    execute: never,
  });
  ctx.llm.registerAdapter(["hung", "flaky"], {
    providerInfo: (id) => ({ id, name: id }),
    providerRetryPolicy: () => undefined,
    providerCredential: () => undefined,
    async listModels(provider) {
      if (provider === "hung") await never();
      if (!existsSync(mended)) throw new Error("offline");
      return [{ provider, id: "recovered", name: "recovered" }];
    },
  });
}
