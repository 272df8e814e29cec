// One file of a subagent's changes. Its diff is fetched when the row is opened.

import { type ReactNode, useEffect, useState } from "react";

import type { ShownChanges } from "../../napi/generated/changes.ts";
import type { Diff } from "../../napi/generated/events.ts";
import { DiffView } from "../cards/DiffView.tsx";
import { ErrorText } from "../controls.tsx";
import { usePage } from "../page.ts";

interface Props {
  session: string;
  file: ShownChanges["files"][number];
  /** What holds the merge back, if it is this file. */
  obstacle?: "conflict" | "guarded";
  opensAtOnce: boolean;
}

export function ChangedFile({ session, file, obstacle, opensAtOnce }: Props): ReactNode {
  const { t } = usePage();
  const [open, setOpen] = useState(opensAtOnce);
  const { path, kind, from, added, removed, executable } = file;
  const isBinary = added == null;
  const hasLines = Boolean(added || removed);
  const remarks = [
    from ? t("diff.moved", { path: from }) : kind !== "modified" && t(`file.${kind}`),
    isBinary && t("file.binary"),
    executable != null && t(executable ? "file.executable" : "file.notExecutable"),
  ].filter(Boolean);
  const head = (
    <>
      <b>{path}</b>
      {obstacle && (
        <span className="sv-tag" data-obstacle={obstacle}>
          {t(`file.${obstacle}`)}
        </span>
      )}
      <span className="sv-hint sv-grow">{remarks.join(" · ")}</span>
      {hasLines && <span data-sign="+">+{added}</span>}
      {hasLines && <span data-sign="-">-{removed}</span>}
    </>
  );
  return (
    <li className="sv-changed-file">
      {hasLines ? (
        <button type="button" className="sv-link sv-line" aria-expanded={open} onClick={() => setOpen(!open)}>
          {head}
        </button>
      ) : (
        <div className="sv-line">{head}</div>
      )}
      {hasLines && open && <Lines session={session} path={path} />}
    </li>
  );
}

function Lines({ session, path }: { session: string; path: string }): ReactNode {
  const { call, t } = usePage();
  const [{ diffs, error }, setLoaded] = useState<{ diffs?: Diff[]; error?: string }>({});
  useEffect(() => {
    call("changedLines", { session, path }).then(
      (found) => setLoaded({ diffs: found }),
      ({ message }: Error) => setLoaded({ error: message }),
    );
  }, [call, session, path]);
  if (error) return <ErrorText>{t("file.unreadable", { error })}</ErrorText>;
  if (!diffs?.length) return <p className="sv-hint">{t(diffs ? "file.tooLarge" : "changes.loading")}</p>;
  return <DiffView diffs={diffs} bare />;
}
