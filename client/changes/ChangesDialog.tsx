// The files that a subagent has changed, with Merge and Discard while they are not in its caller's folder.

import { type ReactNode, useState } from "react";

import type { Decision, ShownChanges } from "../../napi/generated/changes.ts";
import { ErrorText, SmallButton } from "../controls.tsx";
import { Dialog } from "../Dialog.tsx";
import { useAction, usePage } from "../page.ts";
import type { Polled } from "../poll.ts";
import { ChangedFile } from "./ChangedFile.tsx";
import { fileCount, Outcome } from "./summary.tsx";

/** How many files show their lines without a click. */
const OPEN_FILES = 8;

interface Props {
  session: string;
  label?: string;
  changes: Polled<ShownChanges | null>;
  onClose(): void;
}

export function ChangesDialog({ session, label, changes: { value: shown, error, refresh }, onClose }: Props): ReactNode {
  const { t } = usePage();
  return (
    <Dialog title={t("changes.title")} hint={label} className="sv-changes" onClose={onClose}>
      <ErrorText>{error && t("changes.unreadable", { error })}</ErrorText>
      {!shown && !error && <p className="sv-empty">{t(shown === null ? "changes.unchanged" : "changes.loading")}</p>}
      {shown && <Files key={JSON.stringify(shown.range)} session={session} shown={shown} />}
      {shown && (
        <footer>
          <Standing shown={shown} />
          {shown.isUnmerged && <Decide session={session} shown={shown} onChange={refresh} />}
        </footer>
      )}
    </Dialog>
  );
}

function Files({ session, shown }: { session: string; shown: ShownChanges }): ReactNode {
  const { t } = usePage();
  const { files, conflicts = [], guarded = [] } = shown;
  const unlisted = fileCount(shown) - files.length;
  return (
    <ul className="sv-changed-files">
      {files.map((file, index) => (
        <ChangedFile
          key={file.path}
          {...{ session, file }}
          obstacle={conflicts.includes(file.path) ? "conflict" : guarded.includes(file.path) ? "guarded" : undefined}
          opensAtOnce={index < OPEN_FILES}
        />
      ))}
      {unlisted > 0 && <li className="sv-hint">{t("changes.more", { count: unlisted })}</li>}
    </ul>
  );
}

function Standing({ shown }: { shown: ShownChanges }): ReactNode {
  const { say, t } = usePage();
  const { state, branch, conflicts = [], guarded = [], remarks, isUnmerged, isGone } = shown;
  const reason = remarks.reason && guarded.length === 0 ? [t("changes.reason", { reason: say(remarks.reason) })] : [];
  const account =
    guarded.length > 0
      ? t("changes.guardedHint", { files: guarded.join(", ") })
      : t(`changes.${isGone ? "gone" : state}Hint`, { files: conflicts.join(", ") });
  return (
    <div className="sv-standing" role="status">
      <Outcome shown={shown} />
      <p>{account}</p>
      {[...reason, ...remarks.notes.map((note) => say(note))].map((note) => (
        <p key={note} className="sv-hint">
          {note}
        </p>
      ))}
      {isUnmerged && branch && <p className="sv-hint">{t("changes.branch", { branch })}</p>}
    </div>
  );
}

function Decide({ session, shown, onChange }: { session: string; shown: ShownChanges; onChange(): void }): ReactNode {
  const { call, say, t } = usePage();
  const action = useAction();
  const [asksToDiscard, setAsksToDiscard] = useState(false);
  const inactive = action.busy || shown.isAtWork;
  const merge = shown.guarded?.length ? "mergeGuarded" : "merge";

  function decide(decision: Decision): void {
    setAsksToDiscard(false);
    action.run(async () => {
      const refusal = await call("decideOnChanges", { session, decision, seen: shown.range }).finally(onChange);
      if (refusal) throw new Error(say(refusal));
    });
  }

  // Cancel takes the place and the focus of Discard, so that a double click or a second Enter discards nothing.
  return (
    <>
      <ErrorText>{action.error}</ErrorText>
      <div className="sv-line sv-end">
        <span className="sv-grow" aria-live="polite">
          {asksToDiscard ? t("changes.discardAsk") : shown.isAtWork && t("changes.atWork")}
        </span>
        {asksToDiscard && (
          <SmallButton data-danger inactive={inactive} onClick={() => decide("discard")}>
            {t("changes.discardConfirm")}
          </SmallButton>
        )}
        <SmallButton inactive={inactive} onClick={() => setAsksToDiscard(!asksToDiscard)}>
          {t(asksToDiscard ? "form.cancel" : "changes.discard")}
        </SmallButton>
        <SmallButton
          variant="primary"
          inactive={inactive || asksToDiscard || shown.state === "pending"}
          // The second click of a double click must not approve the guarded files that the first has brought up.
          onClick={({ detail }) => detail < 2 && decide(merge)}
        >
          {t(`changes.${merge}`)}
        </SmallButton>
      </div>
    </>
  );
}
