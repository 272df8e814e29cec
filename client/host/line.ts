// What differs between the lines of dsh's page. `v0.1/` and `v0.2/` implement it.

import type { ComponentType } from "react";

import type { API_CHANNEL } from "../../plugin/names.ts";
import type { Slots } from "./slots.tsx";

/** An approval that waits for the user. */
export interface Approval {
  key: string;
  sessionId: string;
  toolName?: string;
  callId?: string;
  reason?: string;
  answer(outcome: "allowed-once" | "rejected"): Promise<void>;
}

/** A message of the log that no person wrote. */
export interface ContextMessage {
  id: string;
  source: { kind: string; [field: string]: unknown };
  content: readonly { text?: string }[];
}

export interface NoticeView {
  matches(message: ContextMessage): boolean;
  Row: ComponentType<{ sessionId: string; message: ContextMessage }>;
}

export interface Line {
  /** Where the plugin answers calls. */
  channel: typeof API_CHANNEL;
  /** What a scope must inject before it may ask the model picker what it shows. */
  pickerServices: string[];
  /** The names that one of dsh's icons may have. */
  iconNames(name: string): string[];
  /** The session in the main view. */
  currentSession(): string | undefined;
  /** Shows a session or a subagent in the main view. */
  openSession(session: string): Promise<void>;
  /** The approval that is next in line, from the props of the composer's slot. */
  approvalIn(composer: never): Approval | undefined;
  /** Draws the matching messages in the chat, also while their turn is folded. */
  showNotices(slots: Slots, view: NoticeView): void;
  /** The provider that a group of the picker's menu lists. */
  providerOfGroup(group: Element, menu: Element): string | undefined;
}

/** From 0.1.2 on, the composer's slot gets the one approval or question that is due. */
export interface PendingInteraction {
  pendingInteraction?: Approval & { kind: string };
}

export function pendingApproval({ pendingInteraction }: PendingInteraction): Approval | undefined {
  return pendingInteraction?.kind === "approval" ? pendingInteraction : undefined;
}
