// An edit as changed lines with some context. dsh's own diff shows both texts whole, and has Chinese labels only.

import { writeClipboard } from "@deepseek-ai/dsh-client-ui-primitives";
import { structuredPatch } from "diff";
import { type ReactNode, useMemo, useState } from "react";

import type { Diff } from "../../napi/generated/events.ts";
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

/** A large file comes as one diff for each place that changes. */
function byFile(diffs: Diff[]): [Diff, ...Diff[]][] {
  const files: [Diff, ...Diff[]][] = [];
  for (const diff of diffs) {
    const last = files.at(-1);
    if (last?.[0].path === diff.path && last[0].deleted === diff.deleted) last.push(diff);
    else files.push([diff]);
  }
  return files;
}

interface Look {
  cwd?: string;
  /** Only the lines, where the file is named already. */
  bare?: boolean;
}

export function DiffView({ diffs, ...look }: { diffs: Diff[] } & Look): ReactNode {
  const files = useMemo(() => byFile(diffs), [diffs]);
  return files.map((parts, index) => <FileDiff key={index} parts={parts} {...look} />);
}

function FileDiff({ parts, cwd, bare }: { parts: [Diff, ...Diff[]] } & Look): ReactNode {
  const { t } = usePage();
  const [diff] = parts;
  const lines = useMemo(() => parts.flatMap((part, index) => (index > 0 ? ["⋯", ...linesOf(part)] : linesOf(part))), [parts]);
  const total = parts.find((part) => part.total)?.total;
  const remarks = [
    !bare && diff.deleted && t("diff.deleted"),
    !bare && diff.movedFrom && t("diff.moved", { path: shorten(diff.movedFrom, cwd) }),
    diff.oldUnknown && t("diff.oldUnknown"),
    total && t("diff.cut"),
  ].filter(Boolean);
  const [shown, setShown] = useState(FIRST_LINES);
  const [copied, setCopied] = useState(false);
  const count = (sign: string) => lines.filter((line) => line[0] === sign).length;
  return (
    <div className="sv-panel sv-diff">
      {!bare && (
        <div className="sv-line sv-diff-head">
          <b>{shorten(diff.path, cwd)}</b>
          <span data-sign="+">+{total?.added ?? count("+")}</span>
          <span data-sign="-" className="sv-grow">
            -{diff.oldUnknown ? "?" : (total?.removed ?? count("-"))}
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
      )}
      {remarks.length > 0 && <div className="sv-diff-remarks">{remarks.join(" · ")}</div>}
      <div className="sv-diff-lines" hidden={lines.length === 0}>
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
