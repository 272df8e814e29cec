// Times turns of a real `dsh web` from where its page stands: from the request to the frames on the socket.
import assert from "node:assert/strict";

/** Gives the ms to the `first` text and to the turn's `end`, and the number of tool `results`. */
export async function timeTurn({ web, id }, prompt, expected) {
  const { promise, resolve } = Promise.withResolvers();
  let [text, first, results] = ["", 0, 0];
  function hear() {
    const { sessionId, event } = web.frames.pop().payload;
    if (sessionId !== id || !event) return;
    if (event.type === "tool/result") results++;
    if (event.type === "turn/end") resolve({ end: performance.now() - began, reason: event.data.reason });
    if (event.data.chunk?.type !== "text-delta") return;
    first ||= performance.now() - began;
    text += event.data.chunk.text;
  }
  web.socket.addEventListener("message", hear);
  const began = performance.now();
  await web.call("session.prompt", { sessionId: id, mode: "queue", content: [{ type: "text", text: prompt }] });
  const { end, reason } = await promise;
  web.socket.removeEventListener("message", hear);
  assert.deepEqual(reason, { kind: "completed" });
  assert.ok(text.trim() === expected.trim(), `dsh answered ${JSON.stringify(text.slice(0, 200))}`);
  return { first, end, results };
}

export const INSTANT_MODEL = { insert: [{ id: "instant-model", name: import.meta.resolve("./instant-model.mjs") }] };
