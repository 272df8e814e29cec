// A turn with 500 tool calls in the page: an agent's cards beside dsh's own, which the instant model asks for in one reply.
import assert from "node:assert/strict";
import { join } from "node:path";
import { writeFile } from "../tests/support/agents.ts";
import { launchBrowser } from "../tests/support/browser.ts";
import { cleanUp, scratch } from "../tests/support/cleanup.ts";
import { NOTICE_READ, openPage, send, titled } from "../tests/web/page.ts";
import { figure, gain, heading, interleave, row, timed } from "./support/measure.mjs";
import { scriptedDsh } from "./support/scripted-dsh.mjs";

const CALLS = 500;

try {
  const cwd = scratch();
  writeFile(join(cwd, "card.txt"), "a line\n".repeat(CALLS));
  const [web, browser] = [await scriptedDsh({ settings: NOTICE_READ }), await launchBrowser()];
  const side = (provider, act) => async () => {
    const session = await titled(web, provider, { provider, cwd });
    const page = await openPage(browser, web, { session: session.id });
    const ms = await timed(async () => {
      await send(page, `${act} ${CALLS}`);
      const isShown = (reply) => [...document.querySelectorAll("p")].some((it) => it.textContent === reply);
      await page.waitForFunction(isShown, `ran ${CALLS}`, { polling: 50 });
    });
    assert.deepEqual(page.errors, []);
    await page.close();
    return ms;
  };
  const times = await interleave({ ours: side("agent", "run"), own: side("instant", "read") }, { rounds: 3, warmUp: 0 });
  heading("Work", "An agent's cards", "dsh's own", "Against dsh's own");
  row(`${CALLS} tool calls, to the reply after them`, figure(times.ours), figure(times.own), gain(times.own, times.ours));
  await browser.close();
  await web.stop();
} finally {
  await cleanUp();
}
