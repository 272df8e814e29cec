// A dsh plugin for tests that says which version of the patch file dsh has read.
export function apply(ctx, { version }) {
  // Only a web server is watched, and a headless dsh's output must stay its own.
  if (ctx.get("webServer")) console.log(`rows applied: ${version}.`);
}
