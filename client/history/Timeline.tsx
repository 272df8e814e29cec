// One tree's runs: a lane for each session, and the details of the run that is picked.

import { type CSSProperties, type ReactNode, useCallback, useState } from "react";

import type { Lane, Run } from "../../napi/generated/runs.ts";
import { RouteName } from "../brands/marks.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import { tokens } from "../live/format.ts";
import { usePage } from "../page.ts";
import { usePoll } from "../poll.ts";
import { RunDetails } from "./RunDetails.tsx";
import { type Scale, scaleOf } from "./scale.ts";
import { activityOf, costOf, duration, endOf, moment, titleOf, tokensIn, treeTitle } from "./wording.ts";

const POLL_MS = 1000;
const RUNS_AT_ONCE = 100;

const percent = (share: number): string => `${share * 100}%`;

export function Timeline({ tree, onBack }: { tree: string; onBack(): void }): ReactNode {
  const page = usePage();
  const { call, t } = page;
  const [limit, setLimit] = useState(RUNS_AT_ONCE);
  const [pickedId, pick] = useState<string>();
  const load = useCallback(() => call("timeline", { tree, limit }), [call, tree, limit]);
  const { value, error } = usePoll(load, POLL_MS);
  const { timeline, now = 0 } = value ?? {};
  const runs = timeline?.lanes.flatMap((lane) => lane.runs) ?? [];
  const spans = runs.map((run) => ({ from: run.startedAt, to: endOf(run, now) }));
  const scale = scaleOf(spans);
  const picked = runs.find(({ id }) => id === pickedId) ?? timeline?.lanes[0]?.runs.at(-1);
  const total = timeline?.total;
  const sums = total && [
    t("history.runs", { count: total.runs }),
    t("history.busy", { time: duration(scale.busyMs) }),
    tokensIn(total.usage) > 0 && `${tokens(tokensIn(total.usage))} ${t("live.tokens")}`,
    costOf(total),
  ];

  return (
    <>
      <div className="sv-line sv-timeline-head">
        <SmallButton autoFocus onClick={onBack}>
          {t("history.back")}
        </SmallButton>
        <h3 className="sv-clip sv-grow">{total && treeTitle(page, total)}</h3>
        <span className="sv-hint">{sums?.filter(Boolean).join(" · ")}</span>
      </div>
      <ErrorText>{error && t("history.unreadable", { error })}</ErrorText>
      {value && !picked && <p className="sv-empty">{t("history.empty")}</p>}
      {timeline && picked && (
        <div className="sv-live-scroll">
          <ol className="sv-lanes">
            {timeline.lanes.map((lane) => (
              <LaneRow key={lane.runs[0]?.session} {...{ lane, scale, now, picked, pick }} />
            ))}
          </ol>
          <div className="sv-axis sv-hint">
            <span>
              {runs.length < timeline.total.runs && (
                <SmallButton onClick={() => setLimit(limit + RUNS_AT_ONCE)}>{t("history.earlier")}</SmallButton>
              )}
            </span>
            <span className="sv-line">
              <span>{moment(page, Math.min(...spans.map(({ from }) => from)))}</span>
              <span>{scale.breaks.length > 0 && t("history.breaks")}</span>
              <span>{moment(page, Math.max(...spans.map(({ to }) => to)))}</span>
            </span>
          </div>
          <RunDetails run={picked} now={now} />
        </div>
      )}
    </>
  );
}

interface LaneProps {
  lane: Lane;
  scale: Scale;
  now: number;
  picked: Run;
  pick(id: string): void;
}

function LaneRow({ lane: { depth, runs }, scale, now, picked, pick }: LaneProps): ReactNode {
  const { host, t } = usePage();
  const [first, last] = [runs[0], runs.at(-1)] as [Run, Run];
  const title = first.label ?? host.session(first.session)?.ownTitle ?? titleOf(t, first);
  return (
    <li style={{ "--sv-indent": `${8 + depth * 18}px` } as CSSProperties}>
      <div className="sv-lane-name">
        <div className="sv-line">
          {depth > 0 && <span className="sv-branch" />}
          <span className="sv-clip" title={title}>
            {title}
          </span>
          {last.role && <span className="sv-tag">{last.role}</span>}
        </div>
        <div className="sv-line sv-hint">
          {[...new Set(runs.map((run) => run.agent))].map((route) => (
            <RouteName key={route} route={route} />
          ))}
          {last.doing && <span className="sv-clip sv-grow sv-doing">· {activityOf(t, last.doing)}</span>}
        </div>
      </div>
      <div className="sv-track">
        {scale.breaks.map((place) => (
          <span key={place} className="sv-break" style={{ left: percent(place) }} />
        ))}
        {runs.map((run) => {
          const [from, to] = [scale.place(run.startedAt), scale.place(endOf(run, now))];
          const label = `${titleOf(t, run)} · ${t(`outcome.${run.outcome}`)} · ${duration(endOf(run, now) - run.startedAt)} · ${run.agent}`;
          return (
            <button
              key={run.id}
              type="button"
              className="sv-bar"
              data-outcome={run.outcome}
              style={{ left: percent(from), width: percent(to - from) }}
              title={label}
              aria-label={label}
              aria-pressed={run === picked}
              onClick={() => pick(run.id)}
            />
          );
        })}
      </div>
    </li>
  );
}
