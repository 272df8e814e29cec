// Beside the model picker, for an agent CLI: opens the dialog that takes the conversation to a terminal or brings one in.

import { type ReactNode, useMemo, useState } from "react";

import { useRoutes } from "../brands/routes.ts";
import { Dialog, useOpener } from "../Dialog.tsx";
import type { ComposerProps } from "../host/index.ts";
import { usePage } from "../page.ts";
import { BringIn } from "./BringIn.tsx";
import { ToTerminal } from "./ToTerminal.tsx";

export function TerminalButton({ sessionId: session, selection, blank }: ComposerProps): ReactNode {
  const { host, t } = usePage();
  const routes = useRoutes();
  const { button, open, show, close } = useOpener();
  // A session that is brought in outdates the command for the one before it.
  const [imports, setImports] = useState(0);
  const [provider, model, language] = [selection?.provider, selection?.model, host.language()];
  const asked = useMemo(
    () => provider && model && { session, selection: { provider, model }, language },
    [session, provider, model, language],
  );
  if (!asked) return null;
  const { name, hasTerminal } = routes.labelOf(asked.selection.provider);
  if (!hasTerminal) return null;

  return (
    <>
      <button
        ref={button}
        type="button"
        className="sv-icon-button"
        aria-haspopup="dialog"
        aria-label={t("terminal.title")}
        title={t("terminal.title")}
        onClick={show}
      >
        <svg width="16" height="16" viewBox="0 0 16 16" fill="none" stroke="currentColor" strokeWidth="1.2" aria-hidden>
          <rect x="1.5" y="2.5" width="13" height="11" rx="2.5" />
          <path d="m4.5 6 2 2-2 2M8.5 10h3" strokeLinecap="round" strokeLinejoin="round" />
        </svg>
      </button>
      {open && (
        <Dialog title={t("terminal.title")} hint={name} className="sv-terminal-dialog" onClose={close}>
          <div className="sv-terminal-parts">
            {!blank && <ToTerminal key={imports} asked={asked} />}
            <BringIn asked={asked} replaces={!blank} onImport={() => setImports(imports + 1)} />
          </div>
        </Dialog>
      )}
    </>
  );
}
