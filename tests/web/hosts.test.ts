// The page's channel on hosts other than the one that the page tests boot.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../../client/channel.ts";
import { projectLastRoute, serveCalls, storedSection } from "../../plugin/host/web.ts";

const host = (services: object): any => ({ get: (name) => services[name] });

test("where dsh has routes behind /api, the page finds ours there", async () => {
  const routes = new Map();
  const connection = {
    fetch: { register: (route) => routes.set(route.path, route) },
    rpc: { handle: () => assert.fail("such a host gives plugins no channel") },
  };
  serveCalls(host({ connection }), async ({ name, request }: any) =>
    name === "doctor" ? { value: request } : { error: `no ${name}` },
  );

  const call = connect({
    rpc: {
      async call(channel, method, payload) {
        const route = routes.get(`${channel}/${method}`);
        if (!route) throw new Error("HTTP 404");
        const body = JSON.stringify({ type: "client-request", rpcId: "one", method, payload });
        const { type, rpcId, result } = await (
          await route.fetch(new Request("http://localhost/", { method: "POST", body }))
        ).json();
        assert.deepEqual([type, rpcId, result.ok], ["server-response", "one", true]);
        return result;
      },
    },
  });
  assert.deepEqual(await call("doctor", { route: "demo" }), { route: "demo" });
  await assert.rejects(call("overview", {}), /no overview/);
});

test("a host that lacks a service is told apart, by name", () => {
  assert.throws(() => serveCalls(host({ connection: {} }), async () => ({})), /no channel/);
  assert.throws(() => projectLastRoute(host({})), /no session projections/);
  assert.equal(storedSection(host({ settings: {} }), "supervisor"), undefined);
});
