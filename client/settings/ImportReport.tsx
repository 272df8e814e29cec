// What an import or the starter roles added, and which files were left out.

import type { ReactNode } from "react";

import type { AddedRoles } from "../channel.ts";
import { usePage } from "../page.ts";

export function ImportReport({ added, skipped, remarks }: AddedRoles): ReactNode {
  const { say, t } = usePage();
  const [failures, notes] = [remarks.filter(({ failed }) => failed), remarks.filter(({ failed }) => !failed)];
  const items = (listed: typeof remarks) =>
    listed.map(({ file, failed, text }, index) => (
      <li key={index}>
        {file && <code>{file}</code>}
        <p className={failed ? "sv-error" : "sv-hint"}>{say(text)}</p>
      </li>
    ));
  return (
    <div className="sv-note sv-report" role="status">
      <p>{added.length > 0 ? t("roles.added", { ids: added.join(", ") }) : t("roles.noneAdded")}</p>
      {skipped.length > 0 && <p className="sv-hint">{t("roles.skipped", { ids: skipped.join(", ") })}</p>}
      {failures.length > 0 && (
        <>
          <strong className="sv-error">{t("roles.failed", { count: failures.length })}</strong>
          <ul role="alert">{items(failures)}</ul>
        </>
      )}
      {notes.length > 0 && (
        <>
          <strong className="sv-hint">{t("roles.notes")}</strong>
          <ul>{items(notes)}</ul>
        </>
      )}
    </div>
  );
}
