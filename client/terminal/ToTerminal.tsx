// Releases the agent's process, and shows the command that resumes its session.

import { writeClipboard } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useState } from "react";

import type { InTerminal } from "../../napi/generated/terminal.ts";
import type { Asked } from "../../plugin/web/terminal.ts";
import { ErrorText, SmallButton } from "../controls.tsx";
import { useAction, usePage } from "../page.ts";

export function ToTerminal({ asked }: { asked: Asked }): ReactNode {
  const { call, say, t } = usePage();
  const action = useAction();
  const [left, setLeft] = useState<InTerminal>();
  const [copied, setCopied] = useState(false);
  const act = async () => (left ? setCopied(await writeClipboard(left.command)) : setLeft(await call("toTerminal", asked)));
  return (
    <section>
      <div className="sv-line">
        <h3 className="sv-grow">{t("terminal.leave")}</h3>
        <SmallButton inactive={action.busy} onClick={() => action.run(act)} aria-live="polite">
          {t(left ? (copied ? "terminal.copied" : "terminal.copy") : "terminal.show")}
        </SmallButton>
      </div>
      {left && <pre className="sv-panel sv-notice sv-command">{left.command}</pre>}
      {left?.warnings.map((warning) => (
        <p key={warning.en} className="sv-hint sv-terminal-warning">
          {say(warning)}
        </p>
      ))}
      <p className="sv-hint">{left ? say(left.advice) : t("terminal.leaveHint")}</p>
      <ErrorText>{action.error}</ErrorText>
    </section>
  );
}
