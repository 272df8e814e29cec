// Has the conversation continue one of the CLI's own sessions, picked from its list or named by its id.

import { type ReactNode, useEffect, useState } from "react";

import type { CliSession } from "../../napi/generated/terminal.ts";
import type { Words } from "../../napi/generated/words.ts";
import type { Asked } from "../../plugin/web/terminal.ts";
import { ErrorText, SmallButton } from "../controls.tsx";
import { useAction, usePage } from "../page.ts";

interface Props {
  asked: Asked;
  /** The conversation has messages, and so may have a session already. */
  replaces: boolean;
  onImport(): void;
}

export function BringIn({ asked, replaces, onImport }: Props): ReactNode {
  const { call, say, t } = usePage();
  const action = useAction();
  const [id, setId] = useState("");
  const [told, setTold] = useState<Words>();
  const [listed, setListed] = useState<{ sessions?: CliSession[] | null; error?: string }>();
  useEffect(() => {
    let shown = true;
    call("listSessions", asked).then(
      (sessions) => shown && setListed({ sessions }),
      (error: Error) => shown && setListed({ error: error.message }),
    );
    return () => void (shown = false);
  }, [call, asked]);

  function bringIn(): void {
    if (!id.trim()) return;
    action.run(async () => {
      setTold(undefined);
      setTold(await call("importSession", { ...asked, id }));
      onImport();
    });
  }

  const time = new Intl.DateTimeFormat(asked.language, { dateStyle: "medium", timeStyle: "short" });
  const sessions = listed?.sessions;
  return (
    <section>
      <h3>{t("terminal.bringIn")}</h3>
      <p className="sv-hint">{t(replaces ? "terminal.replacesHint" : "terminal.bringInHint")}</p>
      {!listed && <p className="sv-hint">{t("terminal.listing")}</p>}
      {sessions === null && <p className="sv-hint">{t("terminal.notListed")}</p>}
      {sessions?.length === 0 && <p className="sv-hint">{t("terminal.none")}</p>}
      <ErrorText>{listed?.error}</ErrorText>
      {!!sessions?.length && (
        <ul className="sv-sessions">
          {sessions.map((session) => (
            <li key={session.id}>
              <button
                type="button"
                className="sv-link sv-line"
                aria-pressed={id === session.id}
                onClick={() => setId(session.id)}
              >
                <span className="sv-clip sv-grow">{session.title || session.id}</span>
                {session.updatedMs !== null && <span className="sv-hint">{time.format(session.updatedMs)}</span>}
              </button>
            </li>
          ))}
        </ul>
      )}
      <div className="sv-line">
        <input
          className="sv-grow"
          value={id}
          aria-label={t("terminal.id")}
          placeholder={t("terminal.id")}
          spellCheck={false}
          onChange={(event) => setId(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.nativeEvent.isComposing && bringIn()}
        />
        <SmallButton inactive={action.busy || !id.trim()} onClick={bringIn}>
          {t(action.busy ? "terminal.checking" : "terminal.import")}
        </SmallButton>
      </div>
      <ErrorText>{action.error}</ErrorText>
      <output>{told && say(told)}</output>
    </section>
  );
}
