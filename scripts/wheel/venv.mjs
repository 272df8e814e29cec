// Installs requirements.txt into node_modules/, as a Python environment. Mistral Vibe needs Python 3.12.
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { fail, run } from "../run.mjs";

const works = (program, ...args) => spawnSync(program, args, { stdio: "ignore" }).status === 0;
const folder = resolve("node_modules");
const python = ["python3", "python3.13", "python3.12"].find((name) =>
  works(name, "-c", "import sys; assert sys.version_info >= (3, 12)"),
);
if (python) run([python, "-m", "venv", folder]);
else if (works("micromamba", "--version"))
  run(["micromamba", "create", "--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge", "python=3.12", "pip"]);
else fail("Mistral Vibe needs Python 3.12 or later. Put that on the PATH, or micromamba, which can fetch it.");

const quietly = ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore", "--no-cache-dir", "--no-compile"];
run([resolve(folder, "bin", "python"), "-m", "pip", "install", ...quietly, "--requirement", resolve("requirements.txt")]);
symlinkSync("bin", resolve(folder, ".bin"));
