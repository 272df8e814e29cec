// Prints what loading one side adds to a Node process that, like dsh, has already loaded a module and these built-ins.
import "node:crypto";
import "node:events";
import "node:fs";
import "node:module";
import "node:os";
import "node:path";
import "node:url";
import "node:util";
import "./replies.mjs";

const loaders = {
  acpx: () => import("../peers/acpx.mjs"),
  async ours() {
    for (const name of ["supervisor", "agents", "director"]) await import(`../../dist/${name}.js`);
    const supervisor = new (await import("../../dist/api.js")).Supervisor();
    supervisor.setLimits({});
    supervisor.setRoutes({});
    if (supervisor.routes().length !== 5) throw new Error("the five agents were not found");
  },
};

const [memory, began] = [process.memoryUsage.rss(), performance.now()];
await loaders[process.argv[2]]();
console.log(JSON.stringify({ ms: performance.now() - began, mebibytes: (process.memoryUsage.rss() - memory) / 2 ** 20 }));
