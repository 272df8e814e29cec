// A namespace in the cluster of scripts/cluster.mjs, and an account that has only the role which the package ships.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { kubeconfig } from "../../scripts/cluster/boot.mjs";
import { IMAGE } from "../../scripts/cluster/image.mjs";
import { programs } from "../../scripts/cluster/programs.mjs";
import { type Mock, type OfflineAgents, root, until, writeFile } from "../support/index.ts";
import { farMachine } from "./support.ts";

assert.ok(process.env.SUPERVISOR_CLUSTER, "This needs a cluster: run `npm run kubernetes-tests`.");

export const command = async (program: string, ...args: string[]) => (await promisify(execFile)(program, args)).stdout.trim();

export async function namespace(mock: Mock, name: string) {
  const kubectl = (...args: string[]) => command("kubectl", `--namespace=${name}`, ...args);
  const far = farMachine(mock, ["claude-code", "codex"]);
  far.install();
  const logins = { ...far.env, HOME: "/home/agent", TMPDIR: "/tmp", XDG_RUNTIME_DIR: "/tmp", CLAUDE_CODE_TMPDIR: "/tmp" };
  const literals = (values: object) => Object.entries(values).map(([key, value]) => `--from-literal=${key}=${value}`);
  await kubectl("create", "namespace", name);
  await kubectl("create", "secret", "generic", "logins", ...literals(logins));
  await kubectl("create", "configmap", "codex", ...literals({ settings: readFileSync(join(far.home, ".codex/config.toml")) }));
  await kubectl("create", `--filename=${join(root, "kubernetes/rbac.yaml")}`);
  await kubectl("create", "serviceaccount", "user");
  await kubectl("create", "rolebinding", "user", "--role=dsh-supervisor", `--serviceaccount=${name}:user`);
  const token = await kubectl("create", "token", "user");

  // Programs only: no project and no home of this machine is mounted.
  const lent = ["/usr", "/etc/alternatives", join(root, "tools"), join(root, "dist"), far.bin];
  const container = {
    imagePullPolicy: "Never",
    envFrom: [{ secretRef: { name: "logins" } }],
    volumeMounts: [
      ...lent.map((mountPath, at) => ({ name: `lent-${at}`, mountPath, readOnly: true })),
      { name: "codex-home", mountPath: "/home/agent/.codex" },
      { name: "codex", mountPath: "/home/agent/.codex/config.toml", subPath: "settings" },
    ],
  };
  const volumes = [
    ...lent.map((path, at) => ({ name: `lent-${at}`, hostPath: { path } })),
    { name: "codex-home", emptyDir: {} },
    { name: "codex", configMap: { name: "codex" } },
  ];
  const names = async (kinds: string) => (await kubectl("get", kinds, "--output=name")).split("\n").filter(Boolean);
  return {
    kubectl,
    processes: far.processes,
    pods: () => names("pods"),
    /** An entry of `machines`. `spec` and `own` add to the pod and to its container. */
    machine: ({ spec = {}, own = {}, setup = [] as string[], ...fields }: Record<string, any> = {}) => ({
      setup,
      kubernetes: {
        image: IMAGE,
        namespace: name,
        podTemplate: { spec: { hostNetwork: true, volumes, containers: [{ ...container, ...own }], ...spec } },
        ...fields,
      },
    }),
    /** Gives a home kubectl, and the account. */
    logIn({ home, bin }: Pick<OfflineAgents, "home" | "bin">, address?: string) {
      symlinkSync(join(programs, "kubectl"), join(bin, "kubectl"));
      writeFile(join(home, ".kube/config"), kubeconfig(token, address));
    },
    left: async () => [...(await names("jobs,pods")), ...far.processes().map((it) => it.command)],
    /** Waits for the cluster to remove everything by itself. */
    async emptied() {
      await until(() => far.processes().length === 0);
      await kubectl("wait", "--for=delete", "jobs,pods", "--all", "--timeout=150s");
      assert.deepEqual(await names("jobs,pods"), []);
    },
  };
}
