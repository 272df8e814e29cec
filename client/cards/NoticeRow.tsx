// A notice of ours, which lies in the history as a context message, titled with what happened.

import { DisclosureRow } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useState } from "react";

import type { NoticeKind } from "../../plugin/generated/events.ts";
import { Icon } from "../host/Icon.tsx";
import type { ContextMessage } from "../host/index.ts";
import { usePage } from "../page.ts";

type Kind = NoticeKind | "ownTurn" | "orchestrate";

const ICONS: Record<Kind, string> = {
  retry: "RefreshOutline",
  queued: "QueueOutline",
  rebuilt: "RefreshOutline",
  denied: "WarningOutline",
  background: "AgentPresetOutline",
  evicted: "WarningOutline",
  ownTurn: "AgentPresetOutline",
  orchestrate: "WarningOutline",
  other: "Sparkle",
};

export function isNotice({ source }: ContextMessage): boolean {
  return source.kind === "dsh-supervisor" && "notice" in source;
}

export function NoticeRow({ message }: { message: ContextMessage }): ReactNode {
  const { say, t } = usePage();
  const { notice: kind, textZh } = message.source as { notice?: Kind; textZh?: string } as { notice: Kind; textZh?: string };
  const text = say(message.content.map((part) => part.text ?? "").join(""), textZh);
  const [open, setOpen] = useState(false);
  return (
    <div className="sv-card" data-notice={kind}>
      <DisclosureRow
        icon={<Icon name={ICONS[kind]} />}
        title={t(`notice.${kind}`)}
        titleClassName="sv-card-title"
        open={open}
        onToggle={() => setOpen(!open)}
        collapsedContent={
          <>
            <span className="sv-dot" />
            <span className="sv-clip sv-summary">{text}</span>
          </>
        }
        expandable
        expandOnRowClick
      >
        <p className="sv-panel sv-notice">{text}</p>
      </DisclosureRow>
    </div>
  );
}
