// One of our commands with its whole reply. dsh's own row cuts a reply to one line, and cannot open a reply of only one.

import { DisclosureRow, StateDot } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useState } from "react";

import { Icon } from "../host/Icon.tsx";
import type { Command } from "../host/index.ts";

export const COMMANDS = ["agents", "roles", "orchestrate", "terminal", "resume"];

export function CommandReply({ command: { name, args, outcome } }: { command: Command }): ReactNode {
  const [open, setOpen] = useState(true);
  const failed = outcome?.kind === "error";
  return (
    <div className="sv-card" data-command={name}>
      <DisclosureRow
        icon={outcome && !failed ? <Icon name="ApiOutline" /> : <StateDot state={failed ? "error" : "ongoing"} />}
        title={`/${name}`}
        titleClassName="sv-card-title"
        open={open && outcome !== null}
        onToggle={() => setOpen(!open)}
        collapsedContent={
          args?.trim() && (
            <>
              <span className="sv-dot" />
              <span className="sv-clip sv-summary">{args}</span>
            </>
          )
        }
        expandable
        expandOnRowClick
        keepContentWhenOpen
      >
        <p className="sv-panel sv-notice sv-reply" data-failed={failed}>
          {outcome?.text}
        </p>
      </DisclosureRow>
    </div>
  );
}
