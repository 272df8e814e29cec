// Runs agents over a real ssh against the last build. It needs root, and installs Debian's OpenSSH if that is missing.
import { requirePrograms } from "./debian.mjs";
import { fail, run } from "./run.mjs";

if (process.getuid?.() !== 0) fail("The ssh tests need root on Linux, to start sshd in a mount namespace of its own.");
requirePrograms({ sshd: "openssh-server" });
run([process.execPath, "scripts/test.mjs", "tests/machines/ssh.check.ts"]);
