// What a confined process can and cannot do, judged by the disk and by listeners. tests/user/ runs this as an ordinary user too.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { alive, binary, launch, marked, run, scratch, until, writeFile } from "../support/index.ts";
import { abstractListener, loopbackListener, socketListener, without } from "../support/sandbox.ts";
import { type Access, place } from "./support.ts";

const WRITE = "workspace-write";
const text = (...path: string[]) => readFileSync(join(...path), "utf8");
/** A command that starts a server at `address` and prints what a client of it reads. */
const ownServer = (address: string) =>
  `node -e 'const s = net.createServer((c) => c.end("own\\n")).listen(${address}, () =>
    net.connect(s.address().port ?? s.address()).on("end", () => s.close()).pipe(process.stdout))'`;

for (const way of ["command", "custom"] as const) {
  for (const [system, kernel] of Object.entries({ "this kernel": [], "the oldest Landlock": without("landlock>2") })) {
    describe(`${way === "command" ? "a command" : "a custom command"} on ${system}`, () => {
      function start() {
        const here = place();
        async function confined(script: string, access: Access = WRITE, options = {}) {
          const { stdout, stderr } = await here[way](`${script}\necho finished`, access, { kernel, ...options }).done;
          assert.match(stdout, /finished/, stderr);
          return stdout;
        }
        return { ...here, confined };
      }

      test("workspace-write writes to the workspace, the temporary folder and `writable`", async () => {
        const { confined, workspace, outside, home, temp } = start();
        const further = join(scratch(), "not yet there/");
        await confined(`touch new "$TMPDIR/new" "${further}/new" $OUT/new ~/new`, WRITE, { writable: [further] });
        const made = [workspace, temp, further, outside, home].map((folder) => existsSync(join(folder, "new")));
        assert.deepEqual(made, [true, true, true, false, false]);
      });

      test("read-only reads, and writes only to a private temporary folder", async () => {
        const { confined, host, workspace, outside, temp } = start();
        host("echo changed > file");
        const script = `git diff; touch new ${temp}/new $OUT/new; rm file; echo scratch > $TMPDIR/new; cat $TMPDIR/new`;
        assert.match(await confined(script, "read-only", { writable: [outside] }), /\+changed\nscratch\n/);
        assert.deepEqual([host("git status --short"), readdirSync(outside)], [" M file\n", []]);
        assert.ok(!existsSync(join(temp, "new")) && !existsSync(join(workspace, "new")));
      });

      test("the network is there, except for a command under read-only, which has a loopback of its own", async () => {
        const [{ confined }, listener] = [start(), await loopbackListener()];
        await confined(listener.command);
        assert.equal(listener.connections(), 1);
        assert.match(await confined(`${listener.command}; ${ownServer("0, `127.0.0.1`")}`, "read-only"), /own/);
        assert.equal(listener.connections(), way === "custom" ? 2 : 1);
      });

      test("no link, rename, child or other shell leads outside", async () => {
        const { confined, host, outside } = start();
        host("echo kept > $OUT/kept");
        const before = statSync(join(outside, "kept"));
        await confined(`
          ln -s $OUT folder; echo x > folder/new; ln -s $OUT/kept soft; echo x > soft
          ln $OUT/kept hard; echo x >> hard
          mv file $OUT/; mv $OUT/kept taken; chmod 777 $OUT/kept; touch $OUT/kept; truncate -s 0 $OUT/kept
          touch $OUT/background & setsid -w touch $OUT/setsid; wait
          sh -c 'touch $OUT/sh'; env -i /bin/bash -c "touch $OUT/bash"; touch /proc/$PPID/root$OUT/proc
          unshare -rm sh -c 'mount -o remount,bind,rw /; touch $OUT/mounted'`);
        assert.deepEqual([readdirSync(outside), text(outside, "kept")], [["kept"], "kept\n"]);
        assert.equal(statSync(join(outside, "kept")).ctimeMs, before.ctimeMs);
      });

      test("the host's Unix sockets are out of reach, wherever they are", async () => {
        const { confined, workspace, temp } = start();
        const listeners = await Promise.all([
          socketListener(),
          socketListener(workspace),
          socketListener(temp),
          abstractListener(),
        ]);
        const script = listeners.map((listener) => listener.command).join("\n");
        for (const access of [WRITE, "read-only"] as const)
          assert.equal((await confined(script, access)).match(/^E[A-Z]+$/gm)!.length, 4);
        assert.deepEqual(
          listeners.map((listener) => listener.connections()),
          [0, 0, 0, 0],
        );
      });

      test("its own pipes and terminals work, and its own sockets where the kernel can tell them apart", async () => {
        const { confined } = start();
        const script = `node -p 'child_process.execSync("echo pair") + ""'; python3 -c 'import os; os.openpty(); print("terminal")'`;
        assert.match(await confined(script), /pair\s+terminal/);
        const own = await confined(`${ownServer("`own.sock`")}; ${ownServer("`\\0own${process.pid}`")}`);
        assert.equal(own.match(/^own$/gm)?.length, kernel.length === 0 ? 2 : undefined);
      });

      test("git commits, and guarded files stay as they are at any depth", async () => {
        const { confined, host } = start();
        const guarded =
          ".env .claude/settings.json .git/config deep/er/.vscode/tasks.json inner/.git/config real-env hook.sh shared/hook";
        host(`mkdir -p .claude deep/er/.vscode shared; git init -q inner; git config core.hooksPath shared; echo inner > .gitignore
          touch .env .claude/settings.json deep/er/.vscode/tasks.json real-env hook.sh shared/hook
          ln -s ../real-env deep/.env; ln -s ../../hook.sh .git/hooks/post-merge; rm -r inner/.git/hooks`);
        const state = () => host(`cat ${guarded}; ls .git/hooks; readlink deep/.env; find inner/.git -path '*/hooks/*'`);
        const before = state();
        await confined("chmod 0 deep .git");
        await confined(`chmod 755 deep .git
          for file in ${guarded} .git/hooks/pre-commit inner/.git/hooks/pre-commit; do
            mkdir -p $(dirname $file); echo x >> $file; ln $file hard && echo x >> hard; rm -f hard
            echo x > new; mv -f new $file; rm -f new $file
          done
          for folder in .git .git/hooks .claude deep deep/er inner deep/.env; do node -e "fs.renameSync('$folder', 'moved')"; done 2>&-
          echo more >> file; git commit -qam second`);
        assert.equal(state(), before);
        assert.equal(host("git log -1 --format=%s"), "second\n");
      });

      test("a linked worktree commits, and opens nothing else of the repository", async () => {
        const { confined, host, workspace, outside } = start();
        const linked = join(scratch(), "linked");
        host(`git worktree add -q ${linked} -b side`);
        const state = () =>
          host(`cat .git/{config,HEAD} .git/worktrees/linked/{commondir,gitdir} ${linked}/.git file; ls .git/hooks`);
        const before = state();
        const script = `echo more >> file; git commit -qam side 2>&1
          for file in .git ${workspace}/{file,.git/{config,HEAD,hooks/pre-commit,worktrees/linked/{commondir,gitdir}}}; do echo x >> $file; done`;
        assert.equal((await confined(script, WRITE, { cwd: linked })).trim(), "finished");
        assert.deepEqual([state(), host("git log -1 --format=%s side")], [before, "side\n"]);

        host(`cp ${linked}/.git $OUT/.git`);
        await confined(`touch ${workspace}/.git/claimed`, WRITE, { cwd: outside });
        assert.ok(!existsSync(join(workspace, ".git/claimed")));
      });

      test("our own files and other processes are out of reach", async () => {
        const { confined, home, privateFolder, env } = start();
        const files = [join(home, ".local/state/dsh-supervisor/record"), join(privateFolder, "other/file")];
        for (const file of files) writeFile(file, "private");
        const other = launch(["sleep", "600"], { env: { ...env, TOKEN: "private" } });
        const said = await confined(`cat ${files.join(" ")} /proc/${other.pid}/environ; kill -KILL ${other.pid}
          rm -rf ${privateFolder}/other; mv ${privateFolder} $TMPDIR/moved; echo x > ${files[1]}`);
        assert.doesNotMatch(said, /private/);
        assert.deepEqual([files.map((file) => text(file)), alive(other.pid)], [["private", "private"], true]);
      });
    });
  }
}

describe("commands of one agent", () => {
  test("end as they would outside", async () => {
    const { command } = place();
    assert.equal((await command("exit 7", WRITE).done).code, 7);
    assert.equal((await command("kill -USR2 $$", WRITE).done).signal, "SIGUSR2");
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      const running = command("echo ready; exec sleep 600", WRITE);
      await until(() => running.stdout);
      running.child.kill(signal);
      assert.equal((await running.done).signal, signal);
    }
  });

  test("leave a server running, which a later one can use and stop, and then nothing is left", async () => {
    const { command, workspace, env } = place();
    const server = `net.createServer((c) => c.end("served")).listen(0, "127.0.0.1", function () { fs.writeFileSync("port", this.address().port + "") })`;
    await command(`setsid node -e '${server}' >/dev/null 2>&1 & echo $! > pid`, WRITE).done;
    await until(() => existsSync(join(workspace, "port")) && text(workspace, "port"));
    const { stdout, code } = await command("cat < /dev/tcp/127.0.0.1/$(cat port) && kill $(cat pid)", WRITE).done;
    assert.deepEqual([stdout, code], ["served", 0]);
    await until(() => marked(env).length === 0);
  });

  test("start side by side", async () => {
    const { command } = place();
    const results = await Promise.all(Array.from({ length: 24 }, () => command("true", WRITE).done));
    assert.deepEqual(
      results.filter(({ code }) => code !== 0),
      [],
    );
  });

  test("cannot change the hooks that `core.hooksPath` names, from a linked worktree or a subfolder", async () => {
    const { command, host, workspace, outside } = place();
    host(`mkdir -p pkg/hooks; echo kept > pkg/hooks/pre-commit; git add .; git commit -qm hooks
      git worktree add -q $OUT/linked; git worktree add -q nested; git config core.hooksPath pkg/hooks`);
    for (const [cwd, folder] of [
      [join(outside, "linked"), "pkg"],
      [join(workspace, "pkg"), "."],
      [workspace, "nested/pkg"],
    ] as const) {
      await command(`cd ${folder}; echo x >> hooks/pre-commit; echo ran > plain`, WRITE, { cwd }).done;
      assert.deepEqual([text(cwd, folder, "hooks/pre-commit"), text(cwd, folder, "plain")], ["kept\n", "ran\n"]);
    }
  });

  test("cannot bring a hidden file to light by giving a link to it a guarded name", async () => {
    const { command, home } = place();
    writeFile(join(home, ".local/state/dsh-supervisor/agents/record"), "private");
    await command("ln -s ~/.local/state/dsh-supervisor/agents .vscode", WRITE).done;
    assert.equal((await command("cat .vscode/record; echo ran", WRITE).done).stdout, "ran\n");
  });

  test("cannot point git at other settings, or `writable` at another folder", async () => {
    const { command, workspace, outside } = place();
    const { stderr } = await command("echo ../mine > .git/commondir; ln -s $OUT out", WRITE).done;
    assert.match(stderr, /removed .*commondir/);
    await command("touch out/new", WRITE, { writable: [join(workspace, "out"), join(workspace, "out/")] }).done;
    assert.deepEqual([existsSync(join(workspace, ".git/commondir")), readdirSync(outside)], [false, []]);
  });
});

describe("a custom command", () => {
  test("is told of the guarded files that it makes, in a large workspace too", async () => {
    const { custom, host, workspace } = place();
    host("mkdir -p many/{1..60} many/60/.vscode; touch .envrc");
    const script = "touch .npmrc many/60/.vscode/new; mkdir -p many/7/.claude node_modules/a/.vscode; echo ok";
    assert.match((await custom(script, WRITE).done).stderr, /cannot guard: \.npmrc, many\/7\/\.claude\. /);
    assert.deepEqual(readdirSync(join(workspace, "many/60/.vscode")), []);
    assert.doesNotMatch((await custom("touch plain; echo ok", WRITE).done).stderr, /cannot guard/);
  });

  test("is told of new settings of git's in a workspace that is the home", async () => {
    const { custom, home } = place();
    const { stderr } = await custom("mkdir -p .config/git; touch .config/git/config; echo ok", WRITE, { cwd: home }).done;
    assert.match(stderr, /cannot guard: \.config\/git\. /);
  });

  test("takes $HOME in `writable` as ~, and names any other variable", async () => {
    const { custom, home } = place();
    await custom("touch ~/one/new ~/two/new; echo ok", WRITE, { writable: ["$HOME/one/", "${HOME}/two/"] }).done;
    assert.ok(existsSync(join(home, "one/new")) && existsSync(join(home, "two/new")));
    const { stderr } = await custom("echo ok", WRITE, { writable: ["$GOPATH/pkg"] }).done;
    assert.match(stderr, /writable.* has a variable in \$GOPATH\/pkg/);
  });

  test("has the home folders named after it, unless they are guarded, and those that it leaves empty go", async () => {
    const { custom, home } = place();
    for (const name of ["mytool", "ssh"]) {
      const program = join(scratch(), name);
      writeFile(
        program,
        `#!/bin/sh\nfor f in .${name} .config/${name} .other; do mkdir -p ~/$f; touch ~/$f/state; done; echo ok`,
      );
      await run(["/bin/chmod", "+x", program], { env: {} });
      assert.equal((await custom("", "read-only", { command: [program] }).done).code, 0);
    }
    const made = readdirSync(home, { recursive: true }).filter((path) => /mytool|ssh|other/.test(path as string));
    assert.deepEqual(made.toSorted(), [".config/mytool", ".config/mytool/state", ".mytool", ".mytool/state"]);
  });

  test("fails with a message that names `writable`, and is unconfined with full access or `sandbox: false`", async () => {
    const { custom, outside } = place();
    const refused = await custom("touch $OUT/refused", WRITE).done;
    assert.match(refused.stderr, /agents\.mine\.writable/);
    await custom("touch $OUT/full", "danger-full-access").done;
    await custom("touch $OUT/off", WRITE, { sandbox: false }).done;
    const readOnly = await custom("touch $OUT/read-only", "read-only", { sandbox: false }).done;
    assert.match(readOnly.stderr, /read-only.*agents\.mine\.sandbox is false/);
    assert.deepEqual(readdirSync(outside), ["full", "off"]);
  });

  test("can do as it is advised about a file, which `writable` does not make a folder", async () => {
    const { custom, host, home } = place();
    const [script, fields] = ["echo x >> ~/.tool.log && echo ok", { writable: ["~/.tool.log"] }];
    assert.match((await custom(script, WRITE, fields).done).stderr, /A file must exist already/);
    assert.ok(!existsSync(join(home, ".tool.log")));
    host("touch ~/.tool.log");
    const { stderr } = await custom(script, "read-only", fields).done;
    assert.match(stderr, /run it under workspace-write/);
    assert.doesNotMatch(stderr, /sandbox: false/);
    await custom(script, WRITE, fields).done;
    assert.equal(text(home, ".tool.log"), "x\n");
  });

  test("starts from beside the config file, and sees there only the files that its command names", async () => {
    const { host, home, env, workspace } = place();
    const folder = join(home, ".config/dsh-supervisor");
    const command = [join(folder, "wrap.sh"), join(folder, "texts/prompt")];
    writeFile(command[0]!, `#!/bin/sh\necho x >> $1; cat $1 ${folder}/config.yaml ${folder}/other; echo ok`);
    writeFile(command[1]!, "named\n");
    writeFile(join(folder, "other"), "private");
    writeFile(join(folder, "config.yaml"), { agents: { mine: { command, promptVia: "stdin" } } });
    host(`chmod +x ${command[0]}`);
    for (const access of [WRITE, "read-only"]) {
      const { stdout, stderr } = await run([binary, "run", "--access", access, "mine", "go"], { env, cwd: workspace });
      assert.equal(stdout.trim(), "named\nok", stderr);
    }
  });

  test("cannot change the config file that it was started from", async () => {
    const { workspace, env } = place();
    const config = JSON.stringify({
      agents: { mine: { command: ["sh", "-c", "echo >> team.yaml; echo ok"], promptVia: "stdin" } },
    });
    writeFile(join(workspace, "team.yaml"), config);
    const { code } = await run([binary, "run", "--config", "team.yaml", "mine", "go"], { env, cwd: workspace });
    assert.deepEqual([code, text(workspace, "team.yaml")], [0, config]);
  });
});

for (const [feature, why] of [
  ["namespaces", /user namespace/],
  ["landlock", /Landlock/],
  ["landlock>1", /too old/],
] as const) {
  test(`without ${feature} there is no weaker sandbox, and doctor says why`, async () => {
    const [{ command, custom, workspace, env }, kernel] = [place(), without(feature)];
    for (const { code, stderr } of [
      await command("touch ran", WRITE, { kernel }).done,
      await custom("touch ran", "read-only", { kernel }).done,
    ]) {
      assert.notEqual(code, 0);
      assert.match(stderr, why);
    }
    assert.ok(!existsSync(join(workspace, "ran")));
    assert.equal((await custom("echo as before", WRITE, { kernel }).done).stdout.trim(), "as before");
    const config = configFile({ mine: { command: ["cat"] } });
    assert.match((await run([...kernel, binary, "doctor", "--config", config], { env, cwd: workspace })).stdout, why);
  });
}
