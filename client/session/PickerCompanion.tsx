// Sits unseen beside the model picker: gives it icons, and starts the picked agent while the user types.

import { type ReactNode, useEffect, useMemo, useRef } from "react";

import { decoratePicker } from "../brands/decorate.ts";
import { useRoutes } from "../brands/routes.ts";
import type { ComposerProps } from "../host/index.ts";
import { usePage } from "../page.ts";

/** Someone who clicks through the sidebar should not start a process for each row. */
const LINGER_MS = 250;

export function PickerCompanion({ sessionId, selection, running, draft }: ComposerProps): ReactNode {
  const page = usePage();
  const routes = useRoutes();
  const anchor = useRef<HTMLSpanElement>(null);
  const { provider, model, reasoningEffort } = selection ?? {};

  useEffect(() => decoratePicker(page, anchor.current, provider), [page, provider]);
  useEffect(() => {
    if (provider) routes.pick(sessionId, provider);
  }, [routes, sessionId, provider]);

  const external = provider !== undefined && routes.labelOf(provider).external;
  const warm = useMemo(() => {
    if (!external || !provider || !model) return undefined;
    // If it cannot start, the message's own turn will say why.
    return () => void page.call("warm", { session: sessionId, selection: { provider, model, reasoningEffort } }).catch(() => {});
  }, [page, external, sessionId, provider, model, reasoningEffort]);

  useEffect(() => {
    const timer = warm && setTimeout(warm, LINGER_MS);
    return () => clearTimeout(timer);
  }, [warm]);

  // The agent may have been parked since the conversation was opened.
  const typing = draft !== "" && !running;
  useEffect(() => {
    if (typing) warm?.();
  }, [typing, warm]);

  return <span ref={anchor} hidden />;
}
