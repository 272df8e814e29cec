// Installs the system's programs that tests need, where that can be done without asking.
import { existsSync } from "node:fs";
import { fail, run } from "./run.mjs";

export const mayInstall = () => process.getuid?.() === 0 && existsSync("/usr/bin/apt-get");

export function installPackages(...packages) {
  if (!mayInstall()) fail(`Install ${packages.join(" and ")} first. As root on Debian, that is done for you.`);
  const options = { stdio: ["ignore", process.stderr, "inherit"], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  run(["apt-get", "update", "-qq"], options);
  run(["apt-get", "install", "-qq", "--yes", "--no-install-recommends", ...packages], options);
}

/** `programs` gives the package of each program. Those that the system lacks are installed. */
export function requirePrograms(programs) {
  const exists = (name) => ["/usr/bin", "/usr/sbin"].some((folder) => existsSync(`${folder}/${name}`));
  const missing = Object.entries(programs).flatMap(([name, from]) => (exists(name) ? [] : from));
  if (missing.length > 0) installPackages(...missing);
}
