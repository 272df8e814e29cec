// The versions of dsh that the plugin is run on.
import { fail } from "./run.mjs";

const ONLINE = ["llm-deepseek", "llm-pi-ai", "web-search-deepseek", "session-telemetry-otel"];

/** By version: where it is published, the rows that would reach the network, and those whose packages it lacks. */
export const HOSTS = {
  "0.2.1-rc.2": { from: "wheel", online: [...ONLINE, "llm-deepseek-account", "web-deepseek-api"], broken: ["office-to-pdf"] },
  "0.1.5-rc.1": { from: "wheel", online: ONLINE, broken: ["session-title-llm"] },
  "0.1.0-rc.8": { from: "npm", online: ONLINE, broken: [] },
};

export const [MAIN_HOST, ...OLDER_HOSTS] = Object.keys(HOSTS);

/** The version that `npm start`, the tests and the benchmarks boot. */
export const chosenHost = process.env.SUPERVISOR_DSH || MAIN_HOST;
if (!HOSTS[chosenHost]) fail(`SUPERVISOR_DSH must be one of ${Object.keys(HOSTS).join(", ")}.`);

const disabled = (ids) => ids.map((id) => ({ id, disabled: true }));

/** The patch rows without which this version does not boot. */
export const bootRows = (host) => disabled(HOSTS[host].broken);

/** The patch rows that boot this version and keep it off the network. */
export const offlineRows = (host) => [...bootRows(host), ...disabled(HOSTS[host].online)];
