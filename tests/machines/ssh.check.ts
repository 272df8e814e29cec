// Agents over a real sshd on loopback, whose mount namespace hides the projects, and behind a `command` in such
// a namespace. Both need root, so `npm run ssh-tests` runs this.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { binary, defer, launch, scratch, startMock, until, writeFile } from "../support/index.ts";
import { change, project } from "../worktrees/project.ts";
import { set } from "../worktrees/support.ts";
import { farMachine, home, SHELL } from "./support.ts";

const NOBODY = 65_534;
const mock = await startMock();
const far = farMachine(mock, ["claude-code", "codex"]);
const [keys, hidden] = [scratch(), scratch()];
const key = (name: string) => join(keys, name);
for (const name of ["host", "user"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key(name)]);

async function listen(onConnection?: (socket: Socket) => void) {
  const server = createServer(onConnection).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, port: (server.address() as AddressInfo).port };
}

const free = await listen();
free.server.close();
const variables = Object.entries(far.env).map(([name, value]) => `${name}=${value}`);
writeFile(
  key("sshd_config"),
  `ListenAddress 127.0.0.1:${free.port}\nHostKey ${key("host")}\nAuthorizedKeysFile ${key("user.pub")}\nStrictModes no
UsePAM no\nPasswordAuthentication no\nPermitUserRC no\nPidFile none\nSetEnv ${variables.join(" ")}\n`,
);
const mounts = `mount -t tmpfs none ${hidden} && mount -t tmpfs none /run && mkdir /run/sshd`;
const sshd = launch(["unshare", "--mount", "sh", "-c", `${mounts} && exec /usr/sbin/sshd -D -e -f ${key("sshd_config")}`], {
  env: { PATH: "/usr/bin:/bin" },
});
await until(() => sshd.stderr.includes("Server listening"));

/** The network in between. Once it is cut, it passes nothing on, not even the end of a connection. */
const pairs: Socket[][] = [];
const network = await listen((client) => {
  const server = connect(free.port, "127.0.0.1");
  for (const socket of [client, server])
    socket
      .on("error", () => {})
      .setNoDelay()
      .unref();
  client.pipe(server).pipe(client);
  client.on("close", () => client.readableFlowing && server.destroy());
  pairs.push([client, server]);
});
const cut = () => pairs.flat().forEach((socket) => socket.unpipe().pause());
defer(() => pairs.flat().forEach((socket) => socket.destroy()));

writeFile(key("known"), `[127.0.0.1]:${network.port} ${readFileSync(key("host.pub"), "utf8")}`);
writeFile(
  key("config"),
  `Host box\n  UserKnownHostsFile ${key("known")}\nHost *\n  HostName 127.0.0.1\n  Port ${network.port}
  IdentityFile ${key("user")}\n  IdentitiesOnly yes\n  UserKnownHostsFile /dev/null\n`,
);
const setup = [
  "sh",
  "-c",
  `mkdir -p node_modules/reader; echo 'exports.list = () => fs.readFileSync("list.txt", "utf8"); var fs = require("fs")' > node_modules/reader/index.js`,
];
const here = home(
  mock,
  {
    "claude-code": { machine: "box" },
    codex: { machine: "box" },
    shell: { ...SHELL, machine: "box" },
    stranger: { ...SHELL, machine: "stranger" },
  },
  { machines: { box: { ssh: ["-F", key("config"), "box"], setup }, stranger: { ssh: ["-F", key("config"), "stranger"] } } },
);
symlinkSync("/usr/bin/ssh", join(here.bin, "ssh"));
const newProject = () => project(mkdtempSync(join(hidden, "app-")));
const isSleeping = () => far.processes().some(({ command }) => command === "sleep 600");
const allGone = () => until(() => far.processes().length === 0);

test("the binary is installed in the user's cache, once, and the far end cannot see the project", async () => {
  const repo = newProject();
  const first = await here.run(repo.path, "shell", `RUN: ls ${hidden} | wc -l`);
  assert.deepEqual([first.code, first.text.trim()], [0, "0"], first.all);
  assert.match(first.notices, /Installing dsh-supervisor on box/);
  assert.ok(existsSync(join(far.home, ".cache/dsh-supervisor-builds")));
  assert.doesNotMatch((await here.run(repo.path, "shell", "RUN: true")).notices, /Installing/);
});

test("a host whose key is unknown is refused", async () => {
  const turn = await here.run(newProject().path, "stranger", "RUN: true");
  assert.equal(turn.code, 1);
  assert.match(turn.all, /Host key verification failed.*Run `ssh /s);
});

for (const agent of ["claude-code", "codex"]) {
  test(`${agent} edits and tests a project, and the change arrives here`, async () => {
    const repo = newProject();
    const turn = await here.run(repo.path, agent, `${change("two")} [[shell node test.js]]`);
    assert.match(turn.text, /passed with two: new/, turn.all);
    assert.deepEqual([turn.code, repo.changed(), repo.branches()], [0, ["two: new"], []]);
    await allGone();
  });
}

test("a system for which the package has no build is named, with what to install", async () => {
  const [uname, builds] = [join(far.bin, "uname"), join(far.home, ".cache/dsh-supervisor-builds")];
  for (const path of [uname, builds]) renameSync(path, `${path}.aside`);
  writeFileSync(uname, "#!/bin/sh\necho FreeBSD amd64\n", { mode: 0o755 });
  const turn = await here.run(newProject().path, "shell", "RUN: true");
  for (const path of [uname, builds]) renameSync(`${path}.aside`, path);
  assert.match(turn.all, /no build for FreeBSD amd64.*Install dsh-supervisor [\d.]+ there/);
});

test("a command machine works as an ordinary user, in a mount namespace that hides the project", async () => {
  const [guest, repo] = [scratch(), newProject()];
  copyFileSync(binary, join(guest, "dsh-supervisor"));
  execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, guest]);
  const asGuest = `setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups env HOME=${guest} TMPDIR=${guest}`;
  const script = `mount -t tmpfs none ${hidden} && cd / && exec ${asGuest} "$@"`;
  const command = ["env", `PATH=${guest}:/usr/bin:/bin`, "unshare", "--mount", "sh", "-c", script, "sh"];
  const boxed = home(mock, { shell: { ...SHELL, machine: "box" } }, { machines: { box: { command } } });
  const turn = await boxed.run(repo.path, "shell", `RUN: echo $(id -u) $(ls ${hidden} | wc -l); ${set(0, "new")}`);
  assert.deepEqual([turn.text.trim(), repo.changed(), repo.branches()], [`${NOBODY} 0`, ["one: new"], []], turn.all);

  // Only such a user can be kept from reading a file, which must not come home as its deletion.
  repo.write("docs/a.md", "text");
  for (const path of ["list.txt", "docs"]) {
    const locked = await boxed.run(repo.path, "--session", "s", "shell", `RUN: chmod 000 ${path}`);
    assert.match(locked.all, new RegExp(`${path}.* cannot be read`));
    const cured = await boxed.run(repo.path, "--session", "s", "shell", `RUN: chmod u+rwX ${path}`);
    assert.deepEqual([cured.code, repo.changed(), repo.read("docs/a.md")], [0, ["one: new"], "text"], cured.all);
  }
});

test("the agents of one host share one connection", async () => {
  const [repo, before] = [newProject(), pairs.length];
  const { code, stdout, stderr } = await here.start(repo.path, ["compare", "claude-code,codex", change("one")]).done;
  assert.deepEqual([code, pairs.length - before], [0, 1], stdout + stderr);
});

test("nothing is left after SIGKILL of the host", async () => {
  const host = here.start(newProject().path, ["run", "shell", "RUN: setsid sleep 600"]);
  await until(isSleeping);
  host.child.kill("SIGKILL");
  await allGone();
  await until(() => here.processes().length === 0);
});

test("a silent partition ends the far end before the turn fails, and the turn does not run again", async () => {
  const repo = newProject();
  const running = here.run(repo.path, "--session", "p", "shell", "RUN: echo ran >> runs.txt; sleep 600");
  await until(isSleeping);
  cut();
  assert.match((await running).all, /nothing came over it for 40 s/);
  assert.deepEqual(far.processes(), []);
  const turn = await here.run(repo.path, "--session", "p", "shell", "RUN: true");
  assert.deepEqual([turn.code, repo.read("runs.txt")], [0, "ran\n"], turn.all);
});
