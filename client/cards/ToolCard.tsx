// An external agent's tool call, drawn like one of dsh's own.

import { DisclosureRow, StateDot, TerminalBlock } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useMemo, useState } from "react";

import type { ToolKind } from "../../napi/generated/events.ts";
import { Icon } from "../host/Icon.tsx";
import { type Translate, usePage } from "../page.ts";
import { type Card, cardOf, shorten, type ToolBlock } from "./card.ts";
import { DiffView } from "./DiffView.tsx";
import { progressOf, TodoList } from "./TodoList.tsx";

const ICONS: Record<ToolKind, string> = {
  read: "BrowseOutline",
  search: "SearchOutline",
  edit: "EditOutline",
  execute: "ApiOutline",
  fetch: "GlobeOutline",
  delegate: "AgentPresetOutline",
  other: "Sparkle",
};

interface Props {
  block: ToolBlock;
  cwd?: string;
  home?: string;
  openFile(path: string): void;
  inspect?(): void;
}

export function ToolCard({ block, cwd: workspace, home, openFile, inspect }: Props): ReactNode {
  const { t } = usePage();
  const card = useMemo(() => cardOf(block), [block]);
  const [open, setOpen] = useState(false);
  const { kind = "other", state, paths = [], diffs = [], todos } = card;
  const cwd = card.worktree ?? workspace;
  const isDeletion = diffs.length > 0 && diffs.every(({ deleted }) => deleted);
  const heading = todos
    ? t("card.todos")
    : isDeletion
      ? t("card.delete")
      : kind === "other" && card.tool && card.tool !== card.title
        ? card.tool
        : t(`kind.${kind}`);
  const subject = todos
    ? progressOf(todos)
    : kind === "edit" && paths.length > 0
      ? paths.map((path) => shorten(path, cwd)).join(", ")
      : card.worktree
        ? card.title?.replaceAll(`${card.worktree}/`, "")
        : card.title;
  const file = (kind === "read" || kind === "edit") && paths.length === 1 && !isDeletion ? paths[0] : undefined;

  const summary = (
    <>
      <span className="sv-dot" />
      {file && card.worktree ? (
        // A worktree is gone or reused once its work is merged.
        <span className="sv-clip sv-summary">{shorten(file, cwd)}</span>
      ) : file ? (
        // The row itself toggles on a click and on Enter.
        <button
          type="button"
          className="sv-link sv-clip sv-file"
          onClick={(event) => {
            event.stopPropagation();
            openFile(file);
          }}
          onKeyDown={(event) => event.stopPropagation()}
        >
          {shorten(file, cwd)}
        </button>
      ) : (
        <span className="sv-clip sv-summary">{subject}</span>
      )}
      {state !== "done" && (
        <span className={state === "running" ? "sv-unseen" : "sv-outcome"}>
          {card.exitCode ? t("card.exitCode", { code: card.exitCode }) : t(`card.${state}`)}
        </span>
      )}
    </>
  );

  return (
    <div className="sv-card" data-kind={kind} data-state={state}>
      <DisclosureRow
        icon={
          state === "failed" ? (
            <StateDot state="error" />
          ) : isCutShort(state) ? (
            <StateDot state="warning" />
          ) : (
            <Icon name={ICONS[kind]} />
          )
        }
        title={heading}
        titleClassName="sv-card-title"
        rowClassName="sv-card-row"
        open={open}
        onToggle={() => setOpen(!open)}
        collapsedContent={summary}
        expandable
        expandOnRowClick
        keepContentWhenOpen
      >
        <Body card={card} cwd={cwd} home={home} />
        {inspect && (
          <button type="button" className="sv-link sv-line sv-inspect" onClick={inspect}>
            <Icon name="InspectOutline" size={12} />
            {t("card.inspect")}
          </button>
        )}
      </DisclosureRow>
    </div>
  );
}

/** It did not fail: it was kept from running, or from ending. */
const isCutShort = (state: Card["state"]): boolean => state === "stopped" || state === "rejected" || state === "denied";

function Body({ card, cwd, home }: { card: Card; cwd?: string; home?: string }): ReactNode {
  const { say, t } = usePage();
  const { command, diffs = [], todos, input, state } = card;
  const output = say(card.output);
  const unfinished = state === "failed" || isCutShort(state);
  if (todos && !unfinished) return <TodoList todos={todos} />;
  // Without an exit code dsh's terminal would call a denied or stopped command done.
  if (command !== undefined && (!unfinished || card.exitCode)) {
    return (
      <TerminalBlock
        className="sv-terminal"
        {...{ command, cwd, home, output }}
        exitCode={card.exitCode}
        running={state === "running" || state === "pending"}
        maxLines={200}
        labels={terminalLabels(t)}
      />
    );
  }
  const given = command ?? (input === undefined ? card.paths?.join("\n") || card.title : JSON.stringify(input, null, 2));
  const edit = diffs.length > 0;
  const sections = [
    { label: t("card.input"), text: edit ? "" : given, failed: false },
    { label: t("card.output"), text: edit && !unfinished ? "" : output, failed: state === "failed" },
  ].filter(({ text }) => text);
  return (
    <>
      {edit && <DiffView diffs={diffs} cwd={cwd} />}
      {sections.length > 0 && (
        <div className="sv-panel">
          {sections.map(({ label, text, failed }) => (
            <div key={label} className="sv-io" data-failed={failed}>
              <span>{label}</span>
              <span>{text}</span>
            </div>
          ))}
        </div>
      )}
    </>
  );
}

function terminalLabels(t: Translate): Record<string, string | ((value: number) => string)> {
  const more = (count: number) => t("card.more", { count });
  return {
    exitCode: (code) => t("card.exitCode", { code }),
    commandLine: () => t("kind.execute"),
    running: t("card.running"),
    failed: t("card.failed"),
    done: t("card.done"),
    copy: t("card.copy"),
    copied: t("card.copied"),
    noOutput: t("card.noOutput"),
    collapse: t("card.less"),
    collapseAria: t("card.less"),
    expand: more,
    expandAria: more,
  };
}
