// In a subagent's session: the model that really ran, and the button that releases it.

import { type ReactNode, useState } from "react";

import { LAST_ROUTE, type Selection } from "../../plugin/web/calls.ts";
import { RouteName } from "../brands/marks.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import type { Conversation, SessionProps } from "../host/context.ts";
import { useAction, usePage } from "../page.ts";

/** dsh replaces the composer, and with it the slot below, where the subagent can take no message. */
function placeOf({ subagent, running }: Conversation): "dock" | "header" | undefined {
  if (!subagent) return undefined;
  return subagent.address.mode === "continuable" && (subagent.parentAvailable || running) ? "dock" : "header";
}

export function SubagentInDock(props: SessionProps): ReactNode {
  return props.useSession(placeOf) === "dock" && <SubagentLine {...props} place="dock" />;
}

export function SubagentInHeader(props: SessionProps): ReactNode {
  return props.useSession(placeOf) === "header" && <SubagentLine {...props} place="header" />;
}

function SubagentLine({ sessionId, useSession, useProjection, place }: SessionProps & { place: string }): ReactNode {
  const { call, t } = usePage();
  const ran = useProjection(LAST_ROUTE) as Selection | null | undefined;
  const continuable = useSession(({ subagent }) => subagent?.address.mode === "continuable");
  const running = useSession((conversation) => conversation.running);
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
