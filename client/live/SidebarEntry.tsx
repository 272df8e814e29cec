// The sidebar's button for the live view. As our one component in the sidebar, it also gives the rows their icons.

import { Tooltip } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { decorateSidebar } from "../brands/decorate.ts";
import { Icon } from "../host/Icon.tsx";
import { usePage } from "../page.ts";
import { LiveView } from "./LiveView.tsx";

export function SidebarEntry({ wide }: { wide: boolean }): ReactNode {
  const page = usePage();
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  const title = page.t("live.title");
  useEffect(() => decorateSidebar(page, button.current), [page, wide]);

  function close(): void {
    setOpen(false);
    button.current?.focus();
  }

  return (
    <>
      <Tooltip label={title} disabled={wide} delayMs={500}>
        <button
          ref={button}
          type="button"
          className="sv-entry"
          data-wide={wide}
          aria-label={title}
          aria-haspopup="dialog"
          aria-expanded={open}
          onClick={() => setOpen(true)}
        >
          <Icon name="AgentPresetOutline" size={wide ? 16 : 18} />
          {wide && <span className="sv-clip">{title}</span>}
        </button>
      </Tooltip>
      {open && <LiveView onClose={close} />}
    </>
  );
}
