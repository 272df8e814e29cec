// In a subagent's session: the model that really ran, and the button that releases it.

import { type ReactNode, useState } from "react";

import { RouteName } from "../brands/marks.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import type { SubagentProps } from "../host/index.ts";
import { useAction, usePage } from "../page.ts";

export function SubagentLine({ sessionId, ran, continuable, running, place }: SubagentProps): ReactNode {
  const { call, t } = usePage();
  const action = useAction();
  const [released, setReleased] = useState(false);
  const [wasRunning, setWasRunning] = useState(running);
  if (running !== wasRunning) {
    setWasRunning(running);
    if (running) setReleased(false);
  }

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
      {continuable && (
        <SmallButton
          title={t("release.hint")}
          inactive={action.busy || released}
          onClick={() => action.run(release)}
          aria-live="polite"
        >
          {t(released ? "subagent.released" : action.busy ? "subagent.releasing" : "subagent.release")}
        </SmallButton>
      )}
      <ErrorText>{action.error}</ErrorText>
    </div>
  );
}
