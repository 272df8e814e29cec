// A subscription in front of the mock. It reports its usage as its vendor does, and can be used up.
import { type Rule, startGateway } from "./gateway.ts";
import type { Mock } from "./mock.ts";

/** In seconds. Claude Code leaves out a limit whose reset is further off than its length allows. */
export const RESET = Math.floor(Date.now() / 1000) + 4 * 3600;
/** As the product words it. */
export const RESET_TEXT = `${new Date(RESET * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;
const WEEK_RESET = RESET + 86_400;

const VENDORS = {
  "claude-code": {
    headers: (used: number, reset: number) =>
      prefixed("anthropic-ratelimit-unified-", {
        status: used < 100 ? "allowed" : "rejected",
        "representative-claim": "five_hour",
        reset,
        "5h-utilization": used / 100,
        "5h-reset": reset,
        "7d-utilization": 0.4,
        "7d-reset": WEEK_RESET,
      }),
    body: { type: "error", error: { type: "rate_limit_error", message: "This request would exceed your account's rate limit." } },
  },
  codex: {
    headers: (used: number, reset: number) =>
      prefixed("x-codex-", {
        "primary-used-percent": used,
        "primary-window-minutes": 300,
        "primary-reset-at": reset,
        "secondary-used-percent": 40,
        "secondary-window-minutes": 10_080,
        "secondary-reset-at": WEEK_RESET,
      }),
    body: { error: { type: "usage_limit_reached", message: "The usage limit has been reached", plan_type: "plus" } },
  },
};

function prefixed(prefix: string, values: object) {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, String(value)]));
}

export async function startAccount(mock: Mock, preset: keyof typeof VENDORS) {
  const [gateway, { headers, body }] = [await startGateway(mock.urls[preset]), VENDORS[preset]];
  gateway.headers = headers(25, RESET);
  return Object.assign(gateway, {
    /** For a Claude Code route. It heeds the headers about usage only with a subscription's login. */
    env: { ANTHROPIC_BASE_URL: gateway.url, ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy-token" },
    /** Refuses the requests that `when` picks. `reset` gives the time that it names, if any. */
    spend(when: (request: Parameters<Rule>[0]) => unknown = () => true, reset: () => number | undefined = () => RESET) {
      gateway.refuses = (request) => {
        const time = reset();
        return !!when(request) && { status: 429, body, headers: time ? headers(100, time) : {} };
      };
    },
    refill: () => void (gateway.refuses = undefined),
  });
}
