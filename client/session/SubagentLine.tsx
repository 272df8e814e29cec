// In a subagent's session: the model that really ran, and the button that releases it.

import { type ReactNode, useEffect, useState } from "react";

import { RouteName } from "../brands/marks.tsx";
import { ChangesButton } from "../changes/ChangesButton.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import type { SubagentProps } from "../host/index.ts";
import { useAction, usePage } from "../page.ts";

const POLL_MS = 2000;

export function SubagentLine({ sessionId, ran, continuable, running, place }: SubagentProps): ReactNode {
  const { call, t } = usePage();
  const action = useAction();
  const [released, setReleased] = useState(false);
  const [wasRunning, setWasRunning] = useState(running);
  if (running !== wasRunning) {
    setWasRunning(running);
    if (running) setReleased(false);
  }

  const [notes, setNotes] = useState<string[]>([]);
  const route = ran?.provider;
  useEffect(() => {
    let shown = true;
    // Without the plugin's answer there are no notes to show.
    call("subagentNotes", { session: sessionId }).then(
      (found) => shown && setNotes(found),
      () => {},
    );
    return () => void (shown = false);
  }, [call, sessionId, running, route]);

  // Once its turn is over, only the plugin knows whether it has let go of the subagent, which its parent can do at any time.
  const [held, setHeld] = useState(false);
  useEffect(() => {
    if (running) return undefined;
    const ask = () => call("isHeld", { session: sessionId }).then(setHeld, () => {});
    void ask();
    const timer = held ? setInterval(ask, POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [call, sessionId, running, held]);

  async function release(): Promise<void> {
    await call("release", { session: sessionId });
    setReleased(true);
  }

  return (
    <div className="sv-subagent sv-line" data-place={place}>
      {ran ? (
        <RouteName route={ran.provider} model={[ran.model, ran.reasoningEffort].filter(Boolean).join(" · ")} />
      ) : (
        t("subagent.notRun")
      )}
      <ChangesButton session={sessionId} running={running} />
      {continuable && (running || held || action.busy || released) && (
        <SmallButton
          title={t("release.hint")}
          inactive={action.busy || released}
          onClick={() => action.run(release)}
          aria-live="polite"
        >
          {t(released ? "subagent.released" : action.busy ? "subagent.releasing" : "subagent.release")}
        </SmallButton>
      )}
      {notes.length > 0 && (
        <details className="sv-notes">
          <summary>{t("subagent.notes", { count: notes.length })}</summary>
          <ul className="sv-panel">
            {notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </details>
      )}
      <ErrorText>{action.error}</ErrorText>
    </div>
  );
}
