// What the tests of the sandbox judge by, and machines on which it cannot work.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer, type ListenOptions } from "node:net";
import { delimiter, join } from "node:path";
import { defer, scratch } from "./cleanup.ts";

/** The whole path of a program of this machine, for a test whose own PATH is closed. */
export function systemProgram(name: string): string {
  const paths = ["/usr/bin", ...process.env.PATH!.split(delimiter)].map((folder) => join(folder, name));
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not installed`);
  return found;
}

/**
 * Words to put before a command, which then runs as on a kernel with no user namespaces, with no Landlock, or with that version
 * of Landlock. The command keeps the process id.
 */
export const without = (feature: "namespaces" | "landlock" | `landlock>${number}`): string[] => [
  systemProgram("python3"),
  join(import.meta.dirname, "without.py"),
  feature,
];

async function listen(options: ListenOptions) {
  let connections = 0;
  // It answers, so a client that has read the answer has been counted.
  const server = createServer((socket) => {
    connections++;
    socket.on("error", () => {}).end("reached");
  });
  await once(server.listen(options).unref(), "listening");
  defer(() => server.close());
  const address = options.path ? { path: options.path } : { host: options.host, port: (server.address() as AddressInfo).port };
  const client = `net.connect(${JSON.stringify(address)}).on("error", (error) => console.log(error.code)).pipe(process.stdout)`;
  /** `command` is for a shell, and prints `reached` or an error's code. */
  return { address, command: `node -e '${client}'`, connections: () => connections };
}

export const loopbackListener = () => listen({ host: "127.0.0.1", port: 0 });
export const socketListener = (folder = scratch()) => listen({ path: join(folder, `${randomUUID().slice(0, 8)}.sock`) });
export const abstractListener = () => listen({ path: `\0test-${randomUUID()}` });
