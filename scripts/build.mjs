// Builds dist/. `--debug`, or SUPERVISOR_BUILD=debug, uses cargo's debug profile; `--js` keeps the native files of the last build.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { crateNotices } from "./notices.mjs";
import { capture, executable, root, run } from "./run.mjs";
import { install, tsc } from "./tools.mjs";

const dist = join(root, "dist");

function buildNative(debug) {
  const messages = capture([
    "cargo",
    "build",
    "--workspace",
    "--message-format=json-render-diagnostics",
    ...(debug ? [] : ["--release"]),
  ])
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const built = (kind) =>
    messages.findLast(({ target, filenames }) => filenames && target.kind.includes(kind) && /^dsh.supervisor/.test(target.name));
  const folder = join(dist, "native", `${process.platform}-${process.arch}`);
  // Writing over a file that a running process has mapped would crash that process.
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  copyFileSync(built("bin").executable, join(folder, executable("dsh-supervisor")));
  copyFileSync(
    built("cdylib").filenames.find((file) => /\.(so|dylib|dll)$/.test(file)),
    join(folder, "supervisor.node"),
  );
  writeFileSync(join(folder, "LICENSES.txt"), crateNotices(messages));
}

async function bundle() {
  // Imported late: a fresh clone has no esbuild until `install` has run.
  const { build } = await import("esbuild");
  const { name } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const shared = { absWorkingDir: root, bundle: true, logLevel: "warning" };
  for (const entry of readdirSync(dist)) if (entry !== "native") rmSync(join(dist, entry), { recursive: true });
  await build({
    ...shared,
    entryPoints: {
      ...Object.fromEntries(["supervisor", "agents", "director", "api"].map((entry) => [entry, `plugin/${entry}.ts`])),
      bin: "bin/main.mjs",
    },
    outdir: dist,
    platform: "node",
    target: "node20",
    format: "esm",
    // The rows must share one instance of each module, and so one core.
    splitting: true,
    external: ["@deepseek-ai/*"],
  });
  await build({
    ...shared,
    entryPoints: ["client/index.tsx"],
    outfile: join(dist, "client.js"),
    target: "es2022",
    format: "cjs",
    jsx: "automatic",
    minify: true,
    external: ["react", "react-dom", "@deepseek-ai/*"],
    loader: { ".css": "text", ".svg": "text" },
    // dsh's page loads a classic script that hands it a CommonJS factory.
    banner: {
      js: `window.__ModuleLoader__.load({id:${JSON.stringify(name)},factory(require){const module={exports:{}},exports=module.exports;`,
    },
    footer: {
      js: `return module.exports}})\n/*! Includes jsdiff.\n${readFileSync(join(root, "node_modules", "diff", "LICENSE"), "utf8")}*/`,
    },
  });
  run([...tsc, "--project", "tsconfig.api.json"]);
}

const { values: flags } = parseArgs({ options: { debug: { type: "boolean" }, js: { type: "boolean" } } });
install("build");
mkdirSync(dist, { recursive: true });
if (!flags.js) buildNative(flags.debug || process.env.SUPERVISOR_BUILD === "debug");
await bundle();
