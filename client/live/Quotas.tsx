// What is left of each account's allowance, where its CLI reports that.

import type { ReactNode } from "react";

import type { Quota, UsageLimit } from "../../napi/generated/status.ts";
import { type Translate, usePage } from "../page.ts";

/** With less left than this, in percent, a bar is drawn as a warning. */
const LOW = 10;

function nameOf(t: Translate, { minutes, scope }: UsageLimit): string {
  const hours = Math.ceil((minutes ?? 0) / 60);
  const length = hours < 48 ? t("quota.hours", { hours }) : t("quota.days", { days: Math.floor(hours / 24) });
  return [minutes && length, scope].filter(Boolean).join(" · ") || t("quota.limit");
}

/** In the browser's time zone. */
function timeOf(t: Translate, seconds: number): string {
  const format = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  return new Date(seconds * 1000).toLocaleString(t("quota.locale"), format);
}

function Limit({ limit }: { limit: UsageLimit }): ReactNode {
  const { t } = usePage();
  const [name, left] = [nameOf(t, limit), Math.round(Math.max(0, 100 - (limit.usedPercent ?? 0)))];
  return (
    <div className="sv-quota-limit" data-low={left < LOW}>
      <div className="sv-line">
        <span className="sv-grow">{name}</span>
        <span>{t("quota.left", { percent: left })}</span>
      </div>
      <div role="meter" aria-label={name} aria-valuenow={left}>
        <div style={{ width: `${left}%` }} />
      </div>
      {limit.resetsAt !== null && <span className="sv-hint">{t("quota.resets", { time: timeOf(t, limit.resetsAt) })}</span>}
    </div>
  );
}

export function Quotas({ quotas }: { quotas: Quota[] }): ReactNode {
  const { t } = usePage();
  if (quotas.length === 0) return null;
  return (
    <section className="sv-quotas" aria-label={t("quota.title")}>
      <h3>{t("quota.title")}</h3>
      {quotas.map(({ route, limits, limitedUntil, knowsReset }) => (
        <div key={route} className="sv-quota" data-route={route}>
          <div className="sv-quota-account">
            <div>{route}</div>
            {limitedUntil !== null && (
              <div className="sv-quota-limited">
                {t(knowsReset ? "quota.limited" : "quota.retry", { time: timeOf(t, limitedUntil) })}
              </div>
            )}
          </div>
          {limits.map((limit) => (
            <Limit key={`${limit.minutes}/${limit.scope}`} limit={limit} />
          ))}
        </div>
      ))}
    </section>
  );
}
