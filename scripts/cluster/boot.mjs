// Starts a Kubernetes of one node. It must run in the namespaces that scripts/cluster.mjs makes.
import { spawn, spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fail, run } from "../run.mjs";
import { buildImage, IMAGE } from "./image.mjs";

/** Kubernetes refuses a loopback address for a node. This range is reserved for documentation. */
const NODE_ADDRESS = "192.0.2.1";
const START_LIMIT_MS = 120_000;
/** What the kubelet sets for the whole machine, unless it reads these values. */
const KERNEL_SETTINGS = {
  "kernel/keys/root_maxbytes": 25_000_000,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
};

export function kubeconfig(token, address = "127.0.0.1", namespace = "default") {
  const cluster = { server: `https://${address}:6443`, "insecure-skip-tls-verify": true };
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    "current-context": "test",
  };
}

/** Keeps all state in the empty folder `state`. Returns the path of an administrator's kubeconfig. */
export async function boot(state) {
  const write = (name, content) => {
    writeFileSync(join(state, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(state, name);
  };
  const start = (program, flags) => {
    const log = openSync(join(state, `${program}.log`), "w");
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    spawn(program, args, { cwd: state, stdio: ["ignore", log, log] }).unref();
  };
  const deadline = Date.now() + START_LIMIT_MS;
  const succeeds = async (program, ...args) => {
    while (spawnSync(program, args, { stdio: "ignore" }).status !== 0) {
      if (Date.now() > deadline) {
        const logs = readdirSync(state).filter((name) => name.endsWith(".log"));
        const ends = logs.map((name) => `${name}: ${readFileSync(join(state, name), "utf8").slice(-1500)}`);
        fail([...ends, `The cluster did not start: ${program} ${args.join(" ")} keeps failing.`].join("\n"));
      }
      await sleep(300);
    }
  };

  run(["ip", "link", "set", "lo", "up"]);
  run(["ip", "address", "add", NODE_ADDRESS, "dev", "lo"]);
  run(["hostname", "node"]);
  run(["mount", "--make-rshared", "/"]);
  for (const folder of ["/run", "/var/lib", "/var/log"]) run(["mount", "--types", "tmpfs", "none", folder]);
  for (const [name, value] of Object.entries(KERNEL_SETTINGS).filter(([it]) => existsSync(`/proc/sys/${it}`)))
    run(["mount", "--bind", write(name.replaceAll("/", "."), `${value}\n`), `/proc/sys/${name}`]);

  const admin = write("admin.json", kubeconfig("admin"));
  const kubectl = ["kubectl", `--kubeconfig=${admin}`, `--cache-dir=${state}/cache`];
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = write("tokens.key", privateKey.export({ type: "pkcs1", format: "pem" }));
  const containerd = [
    "version = 2",
    `root = "${state}/containerd"`,
    '[plugins."io.containerd.grpc.v1.cri"]',
    `sandbox_image = "${IMAGE}"`,
    ...["disable_apparmor", "disable_cgroup", "restrict_oom_score_adj"].map((flag) => `${flag} = true`),
  ];
  start("containerd", { config: write("containerd.toml", containerd.join("\n")) });
  // Its data is in memory, so that a busy disk does not stall the API.
  start("etcd", { "data-dir": "/var/lib/etcd" });
  start("kube-apiserver", {
    "advertise-address": NODE_ADDRESS,
    "authorization-mode": "RBAC",
    "cert-dir": "api-certificates",
    // Without a network plugin the node never counts as ready, and would be tainted for it.
    "disable-admission-plugins": "TaintNodesByCondition",
    "etcd-servers": "http://127.0.0.1:2379",
    "kubelet-preferred-address-types": "InternalIP",
    "service-account-issuer": "test",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "service-cluster-ip-range": "198.51.100.0/24",
    "token-auth-file": write("tokens.csv", "admin,admin,admin,system:masters\n"),
  });
  mkdirSync(join(state, "image"));
  await succeeds("ctr", "--namespace=k8s.io", "images", "import", buildImage(join(state, "image")));
  await succeeds(...kubectl, "get", "--raw=/readyz");

  const alone = { kubeconfig: admin, "leader-elect": false, "secure-port": 0 };
  const controllers = "job,ttl-after-finished,garbagecollector,resourcequota,serviceaccount";
  start("kube-scheduler", alone);
  start("kube-controller-manager", { ...alone, controllers });
  const kubelet = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    evictionHard: { "memory.available": "1Mi" },
    failSwapOn: false,
    imageGCHighThresholdPercent: 100,
    localStorageCapacityIsolation: false,
    makeIPTablesUtilChains: false,
    resolvConf: "",
  };
  start("kubelet", { config: write("kubelet.json", kubelet), kubeconfig: admin, "node-ip": NODE_ADDRESS });
  await succeeds(...kubectl, "get", "node/node", "serviceaccount/default");
  return admin;
}
