// Times turns of a real `dsh web` from where its page stands: from the request to the frames on the socket.
import assert from "node:assert/strict";

/** Gives the ms to the `first` text and to the turn's `end`, and the number of tool `results`. */
export async function timeTurn({ web, id }, prompt, expected) {
  const live = await web.api.follow(id);
  const { promise, resolve } = Promise.withResolvers();
  let [first, results] = [0, 0];
  live.once("text", () => (first = performance.now() - began));
  live.on("event", ({ type, data }) => {
    if (type === "tool/result") results++;
    if (type === "turn/end") resolve({ end: performance.now() - began, reason: data.reason });
  });
  const began = performance.now();
  await web.api.prompt(crypto.randomUUID(), { sessionId: id, mode: "queue", content: [{ type: "text", text: prompt }] });
  const { end, reason } = await promise;
  const { text } = live.removeAllListeners();
  // Keeping every frame of a long run would slow this process down.
  web.api.frames.length = live.events.length = 0;
  assert.deepEqual(reason, { kind: "completed" });
  assert.ok(text.trim() === expected.trim(), `dsh answered ${JSON.stringify(text.slice(0, 200))}`);
  return { first, end, results };
}

export const INSTANT_MODEL = { insert: [{ id: "instant-model", name: import.meta.resolve("./instant-model.mjs") }] };
