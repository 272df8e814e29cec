import type { Context } from "./context.ts";

/** Adds a style sheet until the plugin is unloaded. */
export function addStyles(ctx: Context, css: string): void {
  ctx.effect(() => {
    const style = document.createElement("style");
    style.textContent = css;
    document.head.append(style);
    return () => style.remove();
  });
}
