// A dsh row that copies the modules out of the packed executable that loads it, and ends that dsh.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// The executable's virtual file system does not support `cpSync`.
function copy(from, to) {
  if (statSync(from).isFile()) return writeFileSync(to, readFileSync(from), { mode: 0o755 });
  mkdirSync(to);
  for (const name of readdirSync(from)) copy(join(from, name), join(to, name));
}

const [packedRoot] = process.argv[1].split(/runtime-bootstrap\.mjs|node_modules/);
copy(join(packedRoot, "node_modules"), process.env.UNPACK_TO);
process.exit(0);
