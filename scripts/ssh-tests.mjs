// Runs agents over a real ssh against the last build. It needs root, and installs Debian's OpenSSH if that is missing.
import { existsSync } from "node:fs";
import { fail, run } from "./run.mjs";

if (process.getuid?.() !== 0) fail("The ssh tests need root on Linux, to start sshd in a mount namespace of its own.");
if (!existsSync("/usr/sbin/sshd")) {
  const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  run(["apt-get", "update", "--quiet"], options);
  run(["apt-get", "install", "--yes", "--quiet", "--no-install-recommends", "openssh-server"], options);
}
run([process.execPath, "scripts/test.mjs", "tests/machines/ssh.check.ts"]);
