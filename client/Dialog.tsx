// A window over the page, with a title and a button that closes it.

import { Modal } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, type RefObject, useEffect, useRef, useState } from "react";

import { IconButton } from "./controls.tsx";
import { usePage } from "./page.ts";

/** dsh's modal lets Tab wander into the page behind it. */
function keepFocusIn(dialog: HTMLElement | null): () => void {
  function wrap(event: KeyboardEvent): void {
    if (event.key !== "Tab" || !dialog) return;
    const buttons = [...dialog.querySelectorAll("button")];
    if (event.shiftKey) buttons.reverse();
    if (dialog.contains(document.activeElement) && document.activeElement !== buttons.at(-1)) return;
    event.preventDefault();
    buttons[0]?.focus();
  }
  dialog?.querySelector("button")?.focus();
  document.addEventListener("keydown", wrap);
  return () => document.removeEventListener("keydown", wrap);
}

/** For a button that opens a dialog, and gets the focus back when that closes. */
export function useOpener(): { button: RefObject<HTMLButtonElement>; open: boolean; show(): void; close(): void } {
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  function close(): void {
    setOpen(false);
    button.current?.focus();
  }
  return { button, open, show: () => setOpen(true), close };
}

interface Props {
  title: string;
  /** Stands beside the title. */
  hint?: ReactNode;
  className: string;
  onClose(): void;
  children: ReactNode;
}

export function Dialog({ title, hint, className, onClose, children }: Props): ReactNode {
  const { t } = usePage();
  const dialog = useRef<HTMLDivElement>(null);
  useEffect(() => keepFocusIn(dialog.current), []);
  return (
    <Modal open headless title={title} className={`sv-dialog ${className}`} onClose={onClose}>
      <div ref={dialog} className="sv-dialog-content">
        <header className="sv-line">
          <h2>{title}</h2>
          <span className="sv-hint sv-clip sv-grow">{hint}</span>
          <IconButton icon="CloseOutline" label={t("dialog.close")} onClick={onClose} />
        </header>
        {children}
      </div>
    </Modal>
  );
}
