// All that the history has of one run.

import { Fragment, type ReactNode } from "react";

import type { Run, RunCommand } from "../../napi/generated/runs.ts";
import { RouteName } from "../brands/marks.tsx";
import { cost, tokens } from "../live/format.ts";
import { usePage } from "../page.ts";
import { activityOf, duration, endOf, moment, tokensIn } from "./wording.ts";

export function RunDetails({ run, now }: { run: Run; now: number }): ReactNode {
  const page = usePage();
  const { t } = page;
  const { usage, omitted } = run;

  function list(items: [text: string, remark?: string | false][], more: number): ReactNode {
    if (items.length === 0) return null;
    return (
      <ul>
        {items.map(([text, remark], index) => (
          <li key={index}>
            <code>{text}</code> {remark && <span className="sv-tag">{remark}</span>}
          </li>
        ))}
        {more > 0 && <li className="sv-hint">{t("run.more", { count: more })}</li>}
      </ul>
    );
  }

  function remarkOn({ status, exitCode }: RunCommand): string | false {
    if (exitCode) return t("card.exitCode", { code: exitCode });
    if (status === "running") return t(run.outcome === "running" ? "card.running" : "run.unfinished");
    return status === "failed" && t("card.failed");
  }

  const spent = tokensIn(usage);
  const fields = {
    prompt: run.kind === "own-turn" || run.kind === "compaction" ? t(`run.${run.kind}`) : run.prompt,
    doing: run.doing && activityOf(t, run.doing),
    error: run.error,
    machine: run.machine,
    folder: run.folder,
    commands: list(
      run.commands.map((it) => [it.command, remarkOn(it)]),
      omitted.commands,
    ),
    denied: list(
      run.denied.map((it) => [it.replace(/^Denied: /, "")]),
      omitted.denied,
    ),
    files: list(
      run.files.map(({ path, added, removed }) => [path, added !== null && `+${added} −${removed}`]),
      omitted.files,
    ),
    tokens: spent > 0 && t("run.tokenParts", { input: tokens(spent - usage.outputTokens), output: tokens(usage.outputTokens) }),
    cost: usage.costUsd !== undefined && cost(usage.costUsd),
  };
  const time = duration(endOf(run, now) - run.startedAt) + (run.outcome === "interrupted" ? "+" : "");

  return (
    <section className="sv-run">
      <div className="sv-line">
        <span className="sv-run-dot" data-outcome={run.outcome} />
        <strong>{t(`outcome.${run.outcome}`)}</strong>
        <RouteName route={run.agent} model={run.model} />
        <span className="sv-hint sv-run-facts">
          {[t(`frontEnd.${run.frontEnd}`), moment(page, run.startedAt), time, run.id].join(" · ")}
        </span>
      </div>
      <dl>
        {Object.entries(fields).map(
          ([name, content]) =>
            content && (
              <Fragment key={name}>
                <dt>{t(`run.${name as keyof typeof fields}`)}</dt>
                <dd>{content}</dd>
              </Fragment>
            ),
        )}
      </dl>
    </section>
  );
}
