// One side in a Node process of its own, so that no side pays for another's heap or event loop.
import { readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { CLIENTS } from "./clients.mjs";

const { client, conversations, ...options } = JSON.parse(process.argv[2]);
const open = await CLIENTS[client](options);
const openAll = () => Promise.all(Array.from({ length: conversations }, open));
let asks = await openAll();

async function play(ask, prompt) {
  let [text, first, last] = ["", 0, 0];
  const began = performance.now();
  const idle = performance.nodeTiming.idleTime;
  const decode = await ask(prompt, (piece) => {
    last = performance.now() - began;
    first ||= last;
    text += piece;
  });
  const end = performance.now() - began;
  const busy = end - (performance.nodeTiming.idleTime - idle);
  return { first, last, end, busy, text: decode ? decode() : text };
}

/** The ms that this thread has run, and has waited for a core. */
const scheduled = () =>
  readFileSync("/proc/thread-self/schedstat", "utf8")
    .split(" ")
    .map((ns) => ns / 1e6);

process.on("message", async ({ prompt, afresh }) => {
  if (afresh) asks = await openAll();
  const delay = conversations > 1 ? monitorEventLoopDelay({ resolution: 1 }) : undefined;
  const before = delay && scheduled();
  delay?.enable();
  const turns = await Promise.all(asks.map((ask) => play(ask, prompt)));
  delay?.disable();
  const [ran, waited] = delay ? scheduled().map((ms, index) => ms - before[index]) : [];
  process.send({
    ...turns[0],
    end: Math.max(...turns.map((turn) => turn.end)),
    delay: delay?.percentile(99) / 1e6,
    ran,
    waited,
    texts: turns.map((turn) => turn.text),
  });
});
process.on("disconnect", () => process.exit());
process.send("ready");
