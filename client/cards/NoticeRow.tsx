// A notice of ours, which lies in the history as a context message, titled with what happened.

import { DisclosureRow } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useEffect, useState } from "react";

import type { SessionNotice } from "../../napi/generated/facts.ts";
import { isNotice as isOurs } from "../../plugin/names.ts";
import { Icon } from "../host/Icon.tsx";
import type { ContextMessage } from "../host/index.ts";
import { usePage } from "../page.ts";

type Kind = SessionNotice["kind"];

const ICONS: Record<Kind, string> = {
  retry: "RefreshOutline",
  queued: "QueueOutline",
  rebuilt: "RefreshOutline",
  denied: "WarningOutline",
  background: "AgentPresetOutline",
  evicted: "WarningOutline",
  usageLimit: "WarningOutline",
  modelChanged: "WarningOutline",
  failover: "RefreshOutline",
  ownTurn: "AgentPresetOutline",
  orchestrate: "WarningOutline",
  other: "Sparkle",
};

export function isNotice({ source }: ContextMessage): boolean {
  return isOurs(source);
}

/** A notice reads as plain English until the plugin has answered, and where its facts are lost. */
function useFacts({ source }: ContextMessage, text: string): SessionNotice {
  const { call } = usePage();
  // Version 0.1.0 of this plugin logged them with the message.
  const { notice: kind, textZh: zh = text } = source as { notice?: Kind; textZh?: string };
  const [stored, setStored] = useState<SessionNotice | null>(null);
  useEffect(() => {
    if (!kind) call("notice", { text }).then(setStored, () => setStored(null));
  }, [call, kind, text]);
  return stored ?? { kind: kind ?? "other", text: { en: text, zh } };
}

export function NoticeRow({ message }: { message: ContextMessage }): ReactNode {
  const { say, t } = usePage();
  const english = message.content.map((part) => part.text ?? "").join("");
  const { kind, text: words } = useFacts(message, english);
  const text = say(words);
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
