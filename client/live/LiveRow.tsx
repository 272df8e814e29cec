import { StateDot } from "@deepseek-ai/dsh-client-ui-primitives";
import { type CSSProperties, type ReactNode, useState } from "react";

import type { OverviewRow } from "../../napi/generated/overview.ts";
import type { AgentState } from "../../napi/generated/status.ts";
import { RouteName } from "../brands/marks.tsx";
import { useRoutes } from "../brands/routes.ts";
import { ErrorText, SmallButton } from "../controls.tsx";
import { activityOf } from "../history/wording.ts";
import { useAction, usePage } from "../page.ts";
import { clock, cost, memory, tokens } from "./format.ts";

const DOTS: Record<AgentState, "done" | "warning" | "ongoing"> = {
  queued: "warning",
  starting: "ongoing",
  idle: "done",
  inTurn: "ongoing",
  waiting: "warning",
  cancelling: "warning",
  stopping: "warning",
  parked: "done",
};

export function LiveRow({ row, onChange, onLeave }: { row: OverviewRow; onChange(): void; onLeave(): void }): ReactNode {
  const { host, call, t, say } = usePage();
  const action = useAction();
  const [stderrOpen, setStderrOpen] = useState(false);
  const { session, kind, state, pid } = row;
  const listed = host.session(session);
  const title = kind === "process" ? t("live.other") : (row.title ?? listed?.title ?? session);
  const indent = { "--sv-indent": `${8 + row.depth * 18}px` } as CSSProperties;
  const stderr = row.stderr.trimEnd();

  // A process on another route than its session's is ended alone.
  const route = kind === "process" ? (row.route ?? undefined) : undefined;
  const routes = useRoutes();

  const button = (verb: "stop" | "release", possible: boolean) => (
    <SmallButton
      aria-label={t(`${verb}.named`, { title: route ? routes.labelOf(route).name : title })}
      title={t(route ? "stop.otherHint" : `${verb}.hint`)}
      inactive={!possible || action.busy}
      onClick={() =>
        action.run(() => (verb === "stop" ? call(verb, { session, route }) : call(verb, { session })).finally(onChange))
      }
    >
      {t(verb)}
    </SmallButton>
  );

  return (
    <tbody data-session={session} data-kind={kind} data-state={state} style={indent}>
      <tr>
        <th scope="row">
          <div className="sv-line">
            {row.depth > 0 && <span className="sv-branch" />}
            {listed && kind !== "process" ? (
              <button
                type="button"
                className="sv-link sv-clip"
                title={title}
                onClick={() => action.run(() => host.openSession(session).then(onLeave))}
              >
                {title}
              </button>
            ) : (
              <span className="sv-clip">{title}</span>
            )}
            {row.role && <span className="sv-tag">{row.role}</span>}
          </div>
          {row.doing && <div className="sv-hint sv-clip sv-doing">{activityOf(t, row.doing)}</div>}
        </th>
        <td className="sv-route">
          <div className="sv-line">{row.route && <RouteName route={row.route} model={row.model} />}</div>
          {row.machine && <div className="sv-hint sv-clip">{t("live.machine", { machine: row.machine })}</div>}
          {pid !== null && (
            <div className="sv-hint">{t(row.processes > 1 ? "live.tree" : "live.pid", { pid, count: row.processes })}</div>
          )}
          {row.commands > 0 && <div className="sv-hint">{t("live.commands", { count: row.commands })}</div>}
        </td>
        <td>
          <div className="sv-line sv-state">
            <StateDot state={DOTS[state]} />
            {t(`state.${state}`)}
          </div>
        </td>
        <td className="sv-figure">{row.stateMs !== null && clock(row.stateMs)}</td>
        <td className="sv-figure">{row.processes > 0 && memory(row.memoryBytes)}</td>
        <td className="sv-figure" data-unit={t("live.tokens")}>
          {row.tokens > 0 && tokens(row.tokens)}
        </td>
        <td className="sv-figure">{row.costUsd !== null && cost(row.costUsd)}</td>
        <td className="sv-actions">
          <div className="sv-line sv-end">
            {button("stop", row.canStop)}
            {kind !== "process" && button("release", row.canRelease)}
          </div>
        </td>
      </tr>
      {row.reason && (
        <tr>
          <td colSpan={8} className="sv-reason sv-hint">
            {say(row.reason)}
          </td>
        </tr>
      )}
      {(stderr || action.error) && (
        <tr>
          <td colSpan={8} className="sv-stderr">
            <ErrorText>{action.error}</ErrorText>
            {stderr && (
              <button
                type="button"
                className="sv-link sv-line"
                aria-expanded={stderrOpen}
                onClick={() => setStderrOpen(!stderrOpen)}
              >
                <span className="sv-tag">stderr</span>
                {!stderrOpen && <span className="sv-clip">{stderr.slice(stderr.lastIndexOf("\n") + 1)}</span>}
              </button>
            )}
            {stderr && stderrOpen && <pre className="sv-panel">{stderr}</pre>}
          </td>
        </tr>
      )}
    </tbody>
  );
}
