// Above the composer: that orchestrate mode is on, and the reply of a command that the chat cannot show yet.

import { type ReactNode, useEffect, useRef, useState } from "react";

import type { Standing } from "../../napi/generated/commands.ts";
import { CommandReply, COMMANDS } from "../cards/CommandReply.tsx";
import { Icon } from "../host/Icon.tsx";
import type { Command, ComposerProps } from "../host/index.ts";
import { usePage } from "../page.ts";

export function ComposerDock({ sessionId, selection, running, blank, draft, setDraft }: ComposerProps): ReactNode {
  const { host, call } = usePage();
  const [last, setLast] = useState<Command>();
  useEffect(
    () => host.onCommand(sessionId, (command) => setLast(COMMANDS.includes(command.name) ? command : undefined)),
    [host, sessionId],
  );
  useRefusedDraft(last, draft, setDraft);

  // The plugin words a command's reply itself, and cannot see the browser's language. Another page may have told it its own.
  const [language, typing] = [host.language(), draft !== ""];
  useEffect(() => void call("language", { language }).catch(() => {}), [call, language, typing]);

  const provider = selection?.provider;
  const [mode, setMode] = useState<Standing | null>(null);
  useEffect(() => {
    let current = true;
    const show = (standing: Standing | null) => current && setMode(standing);
    call("orchestration", { session: sessionId, provider }).then(show, () => show(null));
    return () => void (current = false);
  }, [call, sessionId, provider, running, last, typing]);

  // dsh draws no chat until a session has its first message.
  const reply = blank && last;
  if (!reply && !mode) return null;
  return (
    <div className="sv-dock" aria-live="polite">
      {reply && <CommandReply key={reply.outcome?.text} command={reply} />}
      {mode && <ModeSign mode={mode} />}
    </div>
  );
}

/** dsh empties the composer after a command, even one that was refused. This puts the user's words back. */
function useRefusedDraft(last: Command | undefined, draft: string, setDraft: (text: string) => void): void {
  const typed = useRef("");
  const restored = useRef<Command | undefined>(undefined);
  useEffect(() => {
    if (draft !== "") typed.current = draft;
    else if (last?.outcome?.kind === "error" && last !== restored.current) {
      restored.current = last;
      if (typed.current.trimStart().startsWith(`/${last.name}`)) setDraft(typed.current);
    }
  }, [last, draft, setDraft]);
}

function ModeSign({ mode: { span, obstacle } }: { mode: Standing }): ReactNode {
  const { say, t } = usePage();
  return (
    <p className="sv-mode sv-hint" data-in-force={!obstacle}>
      <b className="sv-line">
        <Icon name={obstacle ? "WarningOutline" : "AgentPresetOutline"} />
        {t(`mode.${obstacle ? "blocked" : span}`)}
      </b>
      <span>{obstacle ? say(obstacle).split("\n")[0] : t(span === "thisTurn" ? "mode.hint" : "mode.offHint")}</span>
    </p>
  );
}
