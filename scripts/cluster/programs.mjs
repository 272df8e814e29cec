// The programs of the test cluster, from conda-forge and Debian, kept in the user's cache folder.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { installPackages } from "../debian.mjs";
import { run } from "../run.mjs";

const KUBERNETES = "1.34.3";
const FROM_CONDA = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl"];
const FROM_DEBIAN = ["bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr", "sbin/runc"];

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "dsh-supervisor");
export const programs = join(cache, `kubernetes-${KUBERNETES}`);

/** Debian's packages are unpacked and not installed, which would start a service. */
export function installPrograms() {
  if (existsSync(programs)) return;
  mkdirSync(cache, { recursive: true });
  const cwd = mkdtempSync(`${programs}-`);
  const [conda, debian, kept] = ["conda", "debian", "kept"].map((name) => join(cwd, name));
  const packages = ["server", "node", "client"].map((part) => `kubernetes-${part}=${KUBERNETES}`);
  const micromamba = ["micromamba", "create", "--yes", "--quiet", "--root-prefix", join(cwd, "downloads"), "--prefix", conda];
  run([...micromamba, "--channel", "conda-forge", ...packages, "etcd"], {
    env: { ...process.env, CONDA_PKGS_DIRS: join(cwd, "downloads") },
  });
  installPackages("iproute2", "libseccomp2");
  run(["apt-get", "download", "-qq", "containerd", "runc"], { cwd });
  for (const name of readdirSync(cwd).filter((it) => it.endsWith(".deb"))) run(["dpkg", "--extract", name, debian], { cwd });
  mkdirSync(kept);
  run([
    "mv",
    ...FROM_CONDA.map((name) => join(conda, "bin", name)),
    ...FROM_DEBIAN.map((path) => join(debian, "usr", path)),
    kept,
  ]);
  renameSync(kept, programs);
  rmSync(cwd, { recursive: true });
}
