// Makes the screenshots of docs/images/ from the last build, with the real CLIs on the model mock.
// Each is made in both themes and both languages. `--all FOLDER` instead saves every page there. Names of pages pick some.
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { writeFile } from "../tests/support/agents.ts";
import { launchBrowser } from "../tests/support/browser.ts";
import { cleanUp } from "../tests/support/cleanup.ts";
import { callAs } from "../tests/support/leads.ts";
import { createDsh } from "../tests/support/dsh.ts";
import {
  button,
  NOTICE_READ,
  openLiveView,
  openPage,
  openPicker,
  openSettings,
  sendCommand,
  titled,
  unfold,
} from "../tests/web/page.ts";
import { root } from "./run.mjs";

const README_PAGES = ["conversation", "changes", "roles", "live-view", "history"];

const roles = {
  reviewer: {
    displayName: "Code reviewer",
    description: "Reads a change and reports bugs, most serious first.",
    provider: "codex",
  },
  researcher: {
    displayName: "Researcher",
    description: "Finds out how something works and cites its sources.",
    provider: "gemini-cli",
  },
  writer: {
    displayName: "Docs writer",
    description: "Keeps the manual in step with the code.",
    provider: "claude-code",
    toolFilter: { deny: ["bash"] },
  },
};

const delegate = (role, description, prompt) => `[[tool subagent_role ${JSON.stringify({ role, description, prompt })}]]`;

async function stage() {
  const dsh = await createDsh({
    settings: { ...NOTICE_READ, "subagent-director": { roles } },
    rows: [{ id: "subagent-director", config: { backgroundMode: "continuable" } }],
  });
  writeFile(
    join(dsh.workspace, "slug.test.js"),
    `import { slug } from './slug.js'\nconsole.assert(slug('A b') === 'a-b')\nconsole.log('1 test passed')\n`,
  );
  const web = await dsh.web();

  const lead = await titled(web, "Prepare the release");
  await lead.prompt(
    `Have the change checked. ${delegate("reviewer", "Review the parser", "Review it. [[say No bugs found.]]")} [[and]] ${delegate("researcher", "Compare slug rules", "Compare them. [[say They agree.]]")} [[say Both are done.]]`,
  );
  const asking = await titled(web, "Clean the build folder", { provider: "claude-code" });
  await asking.send("Clean up. [[shell unconfined; rm -rf build && mkdir build]]");
  const coding = await titled(web, "Add a slug helper", { provider: "claude-code", permission: "danger-full-access" });
  await coding.prompt(
    "Add a slug helper and test it. [[say I will write the helper first.]] [[write slug.js export const slug = text => text.toLowerCase().replaceAll(' ', '-')]] " +
      "[[shell node slug.test.js]] [[say The helper is in `slug.js`, and its test passes.]]",
  );
  const building = await titled(web, "Limit the slug");
  const prompt =
    "Do it. [[shell sed -i s/toLowerCase/trim\\(\\).toLowerCase/ slug.js]] [[write NOTES.md A slug has no dash at either end.]] [[say Done.]]";
  const apart = {
    provider: "claude-code",
    isolation: "worktree",
    description: "Trim the slug",
    prompt,
    run_in_background: false,
  };
  await building.prompt(`Have it trimmed. [[tool subagent_role ${JSON.stringify(apart)}]] [[say It waits for your review.]]`);
  const fresh = await web.session();
  await web.until(async () => asking.approvals().length > 0 && (await lead.children()).every((child) => child.turns.length > 0));
  return { web, lead, asking, coding, fresh };
}

/** A lead and its subagents. It would crowd the other pages, so it is staged when the history is first shown. */
async function stageTeam(web) {
  const start = (role, description, prompt) => callAs("claude-code", "subagent_role", { role, description, prompt });
  const team = await titled(web, "Add accents to slugs", { provider: "claude-code" });
  await team.prompt(
    `Add accents to slugs. ${start("researcher", "Find the rules", "Find them. [[say Use NFD.]]")} [[and]] ` +
      `${start("writer", "Write the manual", "Describe accents. [[write manual.md Accents are dropped.]] [[say Written.]]")} ` +
      `${start("reviewer", "Test the change", "Run the tests and note what fails. [[shell node accents.test.js]] [[shell node slug.test.js]] [[write review.md Accents lack a test.]] [[say One is missing.]]")} [[say Done.]]`,
  );
  await team.prompt("Sum it up. [[shell ls]] [[say Accents still need a test.]]");
}

let team;

async function openHistory(page, web, tab) {
  await (team ??= stageTeam(web));
  await (await openLiveView(page)).locator(".sv-tab").nth(tab).click();
  await page.locator(".sv-history tbody tr").first().waitFor();
  return page.locator(".sv-history");
}

async function openTimeline(page, web) {
  const view = await openHistory(page, web, 1);
  await button(view, "Add accents to slugs").click();
  await button(view, /^Test the change/).click();
  await view.getByText(web.dsh.workspace).evaluate((folder) => (folder.firstChild.data = "~/slugs"));
  return view;
}

/** Each page: the session to open, and the steps to it. They may return the part of the window to save. */
const pagesOf = ({ web, lead, asking, coding, fresh }) => ({
  conversation: [
    coding,
    async (page) => {
      for (const kind of ["edit", "execute"])
        await (await unfold(page, page.locator(`.sv-card[data-kind=${kind}] .sv-card-title`))).click();
    },
  ],
  changes: [
    lead,
    async (page) => {
      await button(await openLiveView(page), /Trim the slug$/).click();
      await page.locator(".sv-changes .sv-diff").nth(1).waitFor();
      return page.locator(".sv-changes");
    },
  ],
  picker: [coding, async (page) => void (await openPicker(page))],
  narrow: [
    lead,
    async (page) => {
      await page.setViewportSize({ width: 500, height: 720 });
      await page.locator(".sv-entry[data-wide=false]").waitFor();
      await (await openLiveView(page)).locator("[data-kind=subagent]").first().waitFor();
    },
  ],
  commands: [
    fresh,
    async (page) => {
      await sendCommand(page, "/orchestrate on");
      await page.locator(".sv-dock [data-command]").waitFor();
      await page.locator(".sv-mode").waitFor();
    },
  ],
  approval: [asking, (page) => page.locator(".sv-approval pre").waitFor()],
  subagent: [
    lead,
    async (page) => {
      await button(await openLiveView(page), "Review the parser").click();
      await page.locator(".sv-subagent").waitFor();
    },
  ],
  "live-view": [
    lead,
    async (page) => {
      const view = await openLiveView(page);
      await view.locator("[data-kind=subagent]").first().waitFor();
      return view;
    },
  ],
  roles: [
    lead,
    async (page) => {
      await (await openSettings(page)).locator("[data-role]").first().waitFor();
      return page.getByRole("dialog");
    },
  ],
  "role-editor": [
    lead,
    async (page) => {
      await (await openSettings(page)).locator('[data-focus="edit:researcher"]').click();
      await page.setViewportSize({ width: 1280, height: 900 });
      await page.locator("[data-editing]").scrollIntoViewIfNeeded();
      return page.getByRole("dialog");
    },
  ],
  defaults: [
    lead,
    async (page) => {
      await (await openSettings(page, 1)).getByRole("combobox").first().waitFor();
      return page.getByRole("dialog");
    },
  ],
  agents: [
    lead,
    async (page) => {
      const card = (await openSettings(page, 2)).locator("[data-agent=codex]");
      for (const index of [0, 1]) await card.getByRole("button").nth(index).click();
      await card.locator("output").waitFor();
      return page.getByRole("dialog");
    },
  ],
  history: [lead, (page) => openTimeline(page, web)],
  "history-list": [lead, (page) => openHistory(page, web, 1)],
  "history-agents": [lead, (page) => openHistory(page, web, 2)],
  "history-narrow": [lead, (page) => page.setViewportSize({ width: 500, height: 720 }).then(() => openTimeline(page, web))],
});

/** The directives that steer the mock are no part of what a user would type. */
function hideDirectives() {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replace(/^unconfined; | \[\[.*/s, "");
}

const atRest = () =>
  document
    .getAnimations()
    .every(({ effect, playState }) => playState !== "running" || effect.getTiming().iterations === Infinity);

const { values, positionals: picked } = parseArgs({ options: { all: { type: "string" } }, allowPositionals: true });
const { all } = values;
const looks = ["light", "dark"].flatMap((colorScheme) => ["en-US", "zh-CN"].map((locale) => ({ colorScheme, locale })));
try {
  const { web, ...sessions } = await stage();
  const browser = await launchBrowser();
  for (const [name, [session, show]] of Object.entries(pagesOf({ web, ...sessions }))) {
    if (picked.length > 0 ? !picked.includes(name) : !all && !README_PAGES.includes(name)) continue;
    for (const look of looks) {
      const page = await openPage(browser, web, { session: session.id, viewport: { width: 1180, height: 820 }, ...look });
      await page.locator("[role=treeitem] [data-sv-brand]").first().waitFor();
      const part = (await show(page)) ?? page;
      await page.mouse.move(0, 0);
      await page.waitForFunction(atRest);
      await page.evaluate(hideDirectives);
      const text = await (part === page ? page.locator("body") : part).innerText();
      if (!all && [root, dirname(web.dsh.home)].some((folder) => text.includes(folder)))
        throw new Error(`The page ${name} shows a path of this machine.`);
      const suffix = `${look.colorScheme === "dark" ? "-dark" : ""}${look.locale === "zh-CN" ? ".zh" : ""}`;
      const path = join(all ?? join(root, "docs", "images"), `${name}${suffix}.png`);
      await part.screenshot({ path });
      console.log(path, ...page.errors);
      await page.close();
    }
  }
  await browser.close();
} finally {
  await cleanUp();
}
