// Writes plugin/generated/ from the Rust types.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./run.mjs";

const generated = join(root, "plugin", "generated");
rmSync(generated, { recursive: true, force: true });
run(["cargo", "test", "--workspace", "--lib", "--quiet", "export_bindings"], {
  env: { ...process.env, TS_RS_EXPORT_DIR: generated },
});
