// The test cluster's only image. It is nearly empty: a pod mounts this machine's /usr for its programs.
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { capture, run } from "../run.mjs";

export const IMAGE = "test.invalid/bare:1";
export const USER = 1000;

/** Writes the image into the empty folder `cwd`, and returns an archive as `docker save` writes it. */
export function buildImage(cwd) {
  const tree = join(cwd, "tree");
  for (const folder of ["etc", "pause", "tmp", "home/agent"]) mkdirSync(join(tree, folder), { recursive: true });
  for (const name of ["bin", "sbin", "lib", "lib64"]) symlinkSync(`usr/${name}`, join(tree, name));
  for (const folder of ["tmp", "home/agent"]) chmodSync(join(tree, folder), 0o1777);
  writeFileSync(join(tree, "etc/passwd"), `root:x:0:0::/root:/bin/sh\nagent:x:${USER}:${USER}::/home/agent:/bin/bash\n`);
  // The container that holds a pod's namespaces has no mounts, so `sleep` comes with its libraries.
  const libraries = capture(["ldd", "/bin/sleep"]).match(/\/\S+/g);
  for (const file of ["/bin/sleep", ...libraries]) copyFileSync(file, join(tree, "pause", basename(file)));
  const loader = basename(libraries.find((file) => basename(file).startsWith("ld-")));
  run(["tar", "--create", "--file=layer.tar", "--directory=tree", "."], { cwd });
  const layer = createHash("sha256")
    .update(readFileSync(join(cwd, "layer.tar")))
    .digest("hex");
  const files = {
    "config.json": {
      os: "linux",
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      rootfs: { type: "layers", diff_ids: [`sha256:${layer}`] },
      config: { User: `${USER}`, Cmd: [`/pause/${loader}`, "--library-path", "/pause", "/pause/sleep", "infinity"] },
    },
    "manifest.json": [{ Config: "config.json", Layers: ["layer.tar"], RepoTags: [IMAGE] }],
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), JSON.stringify(content));
  run(["tar", "--create", "--file=image.tar", "layer.tar", ...Object.keys(files)], { cwd });
  return join(cwd, "image.tar");
}
