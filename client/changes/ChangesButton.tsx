// In a subagent's session: how many files it has changed and where they are. It opens the changes.

import type { ReactNode } from "react";

import { useOpener } from "../Dialog.tsx";
import { usePage } from "../page.ts";
import { ChangesDialog } from "./ChangesDialog.tsx";
import { fileCount, Outcome, useChanges } from "./summary.tsx";

export function ChangesButton({ session, running }: { session: string; running: boolean }): ReactNode {
  const { t } = usePage();
  const changes = useChanges(session, running);
  const { button, open, show, close } = useOpener();
  const shown = changes.value;
  if (!shown || shown.state === "unchanged") return null;

  return (
    <>
      <button ref={button} type="button" className="sv-link sv-line sv-changes-button" aria-haspopup="dialog" onClick={show}>
        {t("changes.count", { count: fileCount(shown) })}
        <Outcome shown={shown} />
      </button>
      {open && <ChangesDialog session={session} changes={changes} onClose={close} />}
    </>
  );
}
