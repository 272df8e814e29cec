import { createRequire } from "node:module";
import { join } from "node:path";
import { executable, root } from "../../scripts/run.mjs";
import { toolPath } from "../../scripts/tools.mjs";

export { root };

/** The command line of the last build. */
export const binary: string = join(root, "dist", "native", `${process.platform}-${process.arch}`, executable("dsh-supervisor"));

/** Loads a package of tools/agents, such as `playwright-core`. */
export const requireTool = createRequire(toolPath("agents", "..", "package.json"));
