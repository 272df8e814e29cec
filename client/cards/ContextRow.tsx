// Our notices lie in the history as context messages, which dsh would title "Context injection". This row names what
// happened instead, and leaves every other context message to dsh's own row.

import { DisclosureRow } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ComponentType, type ReactNode, useState } from "react";

import type { NoticeKind } from "../../plugin/generated/events.ts";
import { Icon } from "../host/Icon.tsx";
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

export interface ContextProps {
  node: { data: { source?: { kind?: string; notice?: Kind; textZh?: string }; content: readonly { text?: string }[] } };
}

export function contextRow(Original: ComponentType<ContextProps>): ComponentType<ContextProps> {
  return function ContextRow(props) {
    const { say } = usePage();
    const { source, content } = props.node.data;
    if (source?.kind !== "dsh-supervisor" || !source.notice) return <Original {...props} />;
    return <Notice kind={source.notice} text={say(content.map((part) => part.text ?? "").join(""), source.textZh)} />;
  };
}

function Notice({ kind, text }: { kind: Kind; text: string }): ReactNode {
  const { t } = usePage();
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
