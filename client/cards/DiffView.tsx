// An edit as changed lines with some context. dsh's own diff shows both texts whole, and has Chinese labels only.

import { writeClipboard } from "@deepseek-ai/dsh-client-ui-primitives";
import { structuredPatch } from "diff";
import { type ReactNode, useMemo, useState } from "react";

import type { Diff } from "../../plugin/generated/events.ts";
import { usePage } from "../page.ts";
import { shorten } from "./card.ts";

const FIRST_LINES = 40;
/** Past this many changed lines, finding the shortest diff would stall the page. */
const MAX_EDITS = 1000;

function linesOf({ oldText, newText }: Diff): string[] {
  const patch = structuredPatch("", "", oldText ?? "", newText, "", "", { context: 3, maxEditLength: MAX_EDITS });
  if (patch)
    return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ["⋯", ...lines] : lines)).filter((line) => line[0] !== "\\");
  const whole = (sign: string, text: string | null) =>
    (text ? text.replace(/\n$/, "").split("\n") : []).map((line) => sign + line);
  return [...whole("-", oldText), ...whole("+", newText)];
}

export function DiffView({ diffs, cwd }: { diffs: Diff[]; cwd?: string }): ReactNode {
  return diffs.map((diff, index) => <FileDiff key={index} diff={diff} cwd={cwd} />);
}

function FileDiff({ diff, cwd }: { diff: Diff; cwd?: string }): ReactNode {
  const { t } = usePage();
  const lines = useMemo(() => linesOf(diff), [diff]);
  const [shown, setShown] = useState(FIRST_LINES);
  const [copied, setCopied] = useState(false);
  const count = (sign: string) => lines.filter((line) => line[0] === sign).length;
  return (
    <div className="sv-panel sv-diff">
      <div className="sv-line sv-diff-head">
        <b>{shorten(diff.path, cwd)}</b>
        <span data-sign="+">+{count("+")}</span>
        <span data-sign="-" className="sv-grow">
          -{count("-")}
        </span>
        <button
          type="button"
          className="sv-link"
          onClick={() => void writeClipboard(lines.join("\n")).then(setCopied)}
          onBlur={() => setCopied(false)}
        >
          {t(copied ? "card.copied" : "card.copy")}
        </button>
      </div>
      <div className="sv-diff-lines">
        {lines.slice(0, shown).map((line, index) => (
          <div key={index} data-sign={line[0]}>
            {`${line[0]} ${line.slice(1)}`}
          </div>
        ))}
        {lines.length > shown && (
          <button type="button" className="sv-link" onClick={() => setShown(shown * 25)}>
            {t("card.more", { count: lines.length - shown })}
          </button>
        )}
      </div>
    </div>
  );
}
