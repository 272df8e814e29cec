// Writes napi/generated/ from the Rust types and the addon's exports.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeDeclarations } from "./declarations.mjs";
import { root, run } from "./run.mjs";

const generated = join(root, "napi", "generated");
rmSync(generated, { recursive: true, force: true });
run(["cargo", "test", "--workspace", "--lib", "--quiet", "export_bindings"], {
  env: { ...process.env, TS_RS_EXPORT_DIR: generated },
});
writeDeclarations(generated);
