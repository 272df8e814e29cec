// dsh's approval panel for an external agent's request. dsh's own has no room for a diff or for a third answer.

import { Button } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useEffect, useState } from "react";

import type { Asker, Tool } from "../../napi/generated/events.ts";
import { DiffView } from "../cards/DiffView.tsx";
import { ErrorText } from "../controls.tsx";
import type { Approval } from "../host/index.ts";
import { useAction, usePage } from "../page.ts";

type Shown = Tool & { asker: Asker };

export function ApprovalPanel({ approval }: { approval: Approval }): ReactNode {
  const { host, call, t } = usePage();
  const action = useAction();
  const { sessionId: session, callId = "", reason } = approval;
  // Null if the plugin cannot say more than `reason` does.
  const [tool, setTool] = useState<Shown | null>();
  useEffect(() => {
    call("approval", { session, callId }).then(setTool, () => setTool(null));
  }, [call, session, callId]);

  // Nothing is allowed before the user could see it.
  const waiting = action.busy || tool === undefined;
  const detail =
    tool?.command ?? (tool?.diffs.length === 0 && tool.input !== undefined ? JSON.stringify(tool.input, null, 2) : undefined);
  return (
    <div className="sv-approval">
      <section aria-label={t("approval.waiting")}>
        <header role="alert">{t("approval.waiting")}</header>
        <div className="sv-approval-body">
          {tool?.asker.isSubagent && <p className="sv-asker">{t("approval.subagent", { name: tool.asker.name })}</p>}
          {tool === null && <h3>{reason}</h3>}
          {tool && <h3>{t(`approval.${tool.kind}`, { tool: tool.name })}</h3>}
          {tool && tool.title !== tool.command && tool.diffs.length === 0 && <p>{tool.title}</p>}
          {tool?.folder && <p>{t("approval.folder", { folder: tool.folder })}</p>}
          {tool?.reason && <p>{t("approval.reason", { reason: tool.reason })}</p>}
          {tool?.leavesSandbox && <p>{t("approval.leavesSandbox")}</p>}
          {detail && <pre className="sv-panel">{detail}</pre>}
          {tool && <DiffView diffs={tool.diffs} cwd={host.session(session)?.cwd} />}
          <ErrorText>{action.error}</ErrorText>
        </div>
        <footer>
          <Button variant="outline" disabled={action.busy} onClick={() => action.run(() => approval.answer("rejected"))}>
            {t("approval.reject")}
          </Button>
          {tool?.asker.remembers && (
            <Button
              variant="outline"
              disabled={waiting}
              title={t("approval.alwaysHint")}
              onClick={() => action.run(() => call("allowForConversation", { session, callId }))}
            >
              {t("approval.always")}
            </Button>
          )}
          <Button variant="primary" disabled={waiting} onClick={() => action.run(() => approval.answer("allowed-once"))}>
            {t("approval.once")}
          </Button>
        </footer>
      </section>
    </div>
  );
}
