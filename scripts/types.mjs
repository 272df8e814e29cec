// Writes napi/generated/ from the Rust types and the addon's exports.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeDeclarations } from "./declarations.mjs";
import { root, run } from "./run.mjs";

const generated = join(root, "napi", "generated");
// A build that fails leaves the last types in place.
const draft = join(root, "target", "generated-draft");
rmSync(draft, { recursive: true, force: true });
run(["cargo", "test", "--workspace", "--lib", "--quiet", "export_bindings"], {
  env: { ...process.env, TS_RS_EXPORT_DIR: draft },
});
writeDeclarations(draft);
rmSync(generated, { recursive: true, force: true });
cpSync(draft, generated, { recursive: true });
