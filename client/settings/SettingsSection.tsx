// Our section of dsh's settings: loads what its tabs show, and again whenever dsh reports a change.

import { type KeyboardEvent, type ReactNode, useCallback, useEffect, useRef, useState } from "react";

import type { Section } from "../../napi/generated/edit.ts";
import type { Verdict } from "../../napi/generated/roles.ts";
import type { CallName, Provider, ResultOf, Settings } from "../channel.ts";
import { ErrorText } from "../controls.tsx";
import { problemLine, usePage } from "../page.ts";
import { Agents } from "./Agents.tsx";
import { Defaults } from "./Defaults.tsx";
import type { Edit } from "./form.ts";
import { useKept } from "./kept.ts";
import { Roles } from "./Roles.tsx";

export interface TabProps {
  settings: Settings;
  /** The tab's own section of the settings. */
  section: unknown;
  writable: boolean;
  providers: Provider[];
  /** By role, whether it would run. */
  verdicts: Map<string, Verdict>;
  edit: Edit;
  reload(): Promise<void>;
}

const TABS = [
  { id: "roles", section: "roles", Tab: Roles },
  { id: "defaults", section: "roles", Tab: Defaults },
  { id: "agents", section: "agents", Tab: Agents },
] as const;

interface Answer<Name extends CallName> {
  value?: ResultOf<Name>;
  error?: string;
}

type FollowedCall = "settings" | "providers" | "verdicts";

/** A call's latest answer. An answer that is overtaken by a later one is dropped. */
function useFollowed<Name extends FollowedCall>(name: Name): Answer<Name> & { reload(): Promise<void> } {
  const { host, call } = usePage();
  const [state, setState] = useState<Answer<Name>>({});
  const rounds = useRef({ asked: 0, shown: 0 });
  const reload = useCallback(async () => {
    const round = ++rounds.current.asked;
    const next = await call<FollowedCall>(name, { session: host.currentSession() }).then(
      (value) => ({ value: value as ResultOf<Name>, error: undefined }),
      (error: Error) => ({ error: error.message }),
    );
    if (round < rounds.current.shown) return;
    rounds.current.shown = round;
    setState((last) => ({ ...last, ...next }));
  }, [call, host, name]);
  useEffect(() => {
    void reload();
    return host.onChange(() => void reload());
  }, [host, reload]);
  return { ...state, reload };
}

export function SettingsSection(): ReactNode {
  const { call, say, t } = usePage();
  const [active, setActive] = useKept("tab", 0);
  const { value: settings, error, reload: reloadSettings } = useFollowed("settings");
  // Loaded apart, because a provider may take long to list its models.
  const providers = useFollowed("providers").value ?? [];
  const checked = useFollowed("verdicts");
  const verdicts = new Map(checked.value);
  const reload = (): Promise<void> => reloadSettings().then(() => void checked.reload());

  const editOf =
    (section: Section): Edit =>
    (changes) =>
      call("edit", { section, changes }).finally(reload);

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const target = { ArrowLeft: active + TABS.length - 1, ArrowRight: active + 1, Home: 0, End: TABS.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    setActive(target % TABS.length);
    event.currentTarget.parentElement?.querySelectorAll("button")[target % TABS.length]?.focus();
  }

  return (
    <div className="sv-settings sv-stack">
      <h2>{t("settings.title")}</h2>
      <p className="sv-intro">{t("settings.intro")}</p>
      <ErrorText>{error && t("unreachable", { error })}</ErrorText>
      <ErrorText>{settings?.problems.map((problem) => problemLine(say, problem)).join("\n")}</ErrorText>
      <div className="sv-tabs" role="tablist">
        {TABS.map(({ id }, index) => (
          <button
            key={id}
            id={`sv-tab-${id}`}
            type="button"
            className="sv-tab"
            role="tab"
            aria-selected={index === active}
            tabIndex={index === active ? 0 : -1}
            onClick={() => setActive(index)}
            onKeyDown={onKeyDown}
          >
            {t(`tab.${id}`)}
          </button>
        ))}
      </div>
      {settings &&
        // A hidden tab stays mounted, so that it keeps what was typed.
        TABS.map(({ id, section, Tab }, index) => {
          const view = settings.sections[section];
          return (
            <div key={id} className="sv-stack" role="tabpanel" aria-labelledby={`sv-tab-${id}`} hidden={index !== active}>
              {view?.overridden && <p className="sv-note">{say(view.overridden)}</p>}
              {view ? (
                <Tab
                  {...{ settings, providers, verdicts, reload }}
                  section={view.value}
                  writable={view.writable}
                  edit={editOf(section)}
                />
              ) : (
                <p className="sv-empty">{t(`settings.off.${section}`)}</p>
              )}
            </div>
          );
        })}
    </div>
  );
}
