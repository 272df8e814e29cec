// The role cards, with the actions that add and remove roles.

import { type ReactNode, useEffect, useRef, useState } from "react";

import type { SettingsChange } from "../../napi/generated/edit.ts";
import type { Verdict } from "../../napi/generated/roles.ts";
import type { AddedRoles } from "../channel.ts";
import { RouteName } from "../brands/marks.tsx";
import { ErrorText, IconButton, SmallButton } from "../controls.tsx";
import { Icon } from "../host/Icon.tsx";
import { problemLine, useAction, usePage } from "../page.ts";
import { entriesAt, textOf, valueAt } from "./form.ts";
import { ImportReport } from "./ImportReport.tsx";
import { useKept } from "./kept.ts";
import { ACCESSES, type Draft, ISOLATIONS, RoleEditor } from "./RoleEditor.tsx";
import type { TabProps } from "./SettingsSection.tsx";

/** With more roles than this, a box filters them. */
const FEW = 8;

interface Deleted {
  id: string;
  role: unknown;
  wasDefault: boolean;
}

const set = (path: string[], before: unknown, after: unknown): SettingsChange => ({ op: "set", path, before, after });

export function nameOf(id: string, role: unknown): string {
  return textOf(valueAt(role, "displayName")) || id;
}

export function Roles(props: TabProps): ReactNode {
  const { section, settings, verdicts, writable, edit, reload } = props;
  const { host, call, say, t } = usePage();
  const action = useAction();
  const root = useRef<HTMLDivElement>(null);
  const [filter, setFilter] = useState("");
  const [draft, setDraft] = useKept<Draft | undefined>("role draft", undefined);
  const [outcome, setOutcome] = useState<AddedRoles>();
  const [deleted, setDeleted] = useState<Deleted[]>([]);
  const [focus, setFocus] = useState<{ on: string }>();
  const roles = entriesAt(section, "roles");
  const faulty = new Map(settings.faultyRoles.map(({ id, hasLastGood }) => [id, hasLastGood]));
  const defaultRole = valueAt(section, "defaultRole");
  const language = host.language();
  const locked = !writable || draft !== undefined;

  // The button that had the focus is gone after an editor closes or a role is deleted.
  useEffect(() => {
    const find = (name: string) => root.current?.querySelector<HTMLElement>(`[data-focus="${CSS.escape(name)}"]`);
    if (focus) (find(focus.on) ?? find("add"))?.focus();
  }, [focus]);

  // The error stands above the cards, and the button that caused it may be far below.
  useEffect(() => {
    if (action.error) root.current?.querySelector(":scope > [role=alert]")?.scrollIntoView({ block: "center" });
  }, [action.error]);

  async function apply(changes: SettingsChange[]): Promise<void> {
    const { conflicts, problems } = await edit(changes);
    const messages = [
      ...conflicts.map((path) => t("form.changed", { path })),
      ...problems.map((problem) => problemLine(say, problem)),
    ];
    if (messages.length > 0) throw new Error(messages.join("\n"));
  }

  async function remove(id: string, role: unknown): Promise<void> {
    const wasDefault = defaultRole === id;
    await apply([...(wasDefault ? [set(["defaultRole"], id, undefined)] : []), set(["roles", id], role, undefined)]);
    setDeleted((last) => [...last.filter((each) => each.id !== id), { id, role, wasDefault }]);
    setFocus({ on: `undo:${id}` });
  }

  async function restore({ id, role, wasDefault }: Deleted): Promise<void> {
    // A default that was picked since stays.
    const asDefault = wasDefault && defaultRole === undefined;
    await apply([set(["roles", id], undefined, role), ...(asDefault ? [set(["defaultRole"], undefined, id)] : [])]);
    setDeleted((last) => last.filter((each) => each.id !== id));
    setFocus({ on: `edit:${id}` });
  }

  async function add(request: Promise<AddedRoles>): Promise<void> {
    setOutcome(undefined);
    const report = await request;
    await reload();
    setOutcome(report);
  }

  function duplicate(id: string, role: unknown): void {
    let copy = `${id}-copy`;
    for (let number = 2; roles.has(copy); number += 1) copy = `${id}-copy-${number}`;
    setDraft({ id: copy, role: { ...(role as object), displayName: t("roles.copyName", { name: nameOf(id, role) }) } });
  }

  function closeEditor(id: string): void {
    setDraft(undefined);
    setFocus({ on: `edit:${id}` });
  }

  const wanted = roles.size > FEW ? filter.trim().toLowerCase() : "";
  const shown = new Map([...roles].filter(([id, role]) => `${id} ${textOf(role)}`.toLowerCase().includes(wanted)));
  // The editor stays, with what was typed, if its role is deleted elsewhere.
  const ids = draft?.from === undefined || shown.has(draft.from) ? [...shown.keys()] : [draft.from, ...shown.keys()];
  const editor = draft && <RoleEditor {...props} roles={roles} draft={draft} onClose={closeEditor} />;

  const card = (id: string, role: unknown, name = nameOf(id, role)) => (
    <>
      <div className="sv-card-head">
        <div className="sv-line sv-wrap">
          <h4 className="sv-clip">{name}</h4>
          {name !== id && <span className="sv-tag">{id}</span>}
          {defaultRole === id && <span className="sv-tag">{t("roles.default")}</span>}
        </div>
        <div className="sv-line">
          <IconButton
            icon="EditOutline"
            label={t("roles.edit", { name })}
            disabled={locked}
            data-focus={`edit:${id}`}
            onClick={() => setDraft({ id, from: id, role })}
          />
          <IconButton
            icon="CopyOutline"
            label={t("roles.duplicate", { name })}
            disabled={locked}
            onClick={() => duplicate(id, role)}
          />
          <IconButton
            icon="TrashOutline"
            label={t("roles.delete", { name })}
            disabled={locked}
            onClick={() => action.run(() => remove(id, role))}
          />
        </div>
      </div>
      <RoleSummary role={role} />
      <RoleVerdict verdict={verdicts.get(id)} />
      {faulty.has(id) && <p className="sv-error">{t(faulty.get(id) ? "roles.lastGood" : "roles.notInForce")}</p>}
    </>
  );

  return (
    <div ref={root} className="sv-stack">
      <p className="sv-hint">{t("roles.intro")}</p>
      <div className="sv-line sv-wrap">
        <SmallButton
          variant="primary"
          icon={<Icon name="PlusOutline" />}
          inactive={locked}
          data-focus="add"
          onClick={() => setDraft({ id: "", role: {} })}
        >
          {t("roles.add")}
        </SmallButton>
        <SmallButton
          inactive={locked || action.busy}
          onClick={() => action.run(() => add(call("addStarterRoles", { language })))}
        >
          {t("roles.starter")}
        </SmallButton>
        <SmallButton
          title={t("roles.importHint")}
          inactive={locked || action.busy}
          onClick={() => action.run(() => add(call("importRoles", { session: host.currentSession(), language })))}
        >
          {t("roles.import")}
        </SmallButton>
        {roles.size > FEW && (
          <input
            type="search"
            className="sv-input sv-filter"
            aria-label={t("roles.filter")}
            placeholder={t("roles.filter")}
            value={filter}
            onChange={({ target }) => setFilter(target.value)}
          />
        )}
      </div>
      <ErrorText>{action.error}</ErrorText>
      {outcome && <ImportReport {...outcome} />}
      {deleted.map((each) => (
        <output key={each.id} className="sv-note sv-line">
          <span className="sv-clip sv-grow">{t("roles.deleted", { name: nameOf(each.id, each.role) })}</span>
          <SmallButton data-focus={`undo:${each.id}`} onClick={() => action.run(() => restore(each))}>
            {t("roles.undo")}
          </SmallButton>
        </output>
      ))}
      <ul className="sv-cards">
        {draft && draft.from === undefined && <li data-editing>{editor}</li>}
        {ids.map((id) => (
          <li key={id} data-role={id} data-editing={draft?.from === id || undefined}>
            {draft?.from === id ? editor : card(id, shown.get(id))}
          </li>
        ))}
      </ul>
      {ids.length === 0 && !draft && <p className="sv-empty">{t(roles.size > 0 ? "roles.noMatch" : "roles.empty")}</p>}
    </div>
  );
}

function RoleVerdict({ verdict }: { verdict: Verdict | undefined }): ReactNode {
  const { say, t } = usePage();
  if (!verdict?.notices.length) return null;
  const lead = t(verdict.choices.length > 0 ? "roles.runsOtherwise" : "roles.cannotRun");
  return <p className="sv-error">{[lead, ...verdict.notices.map(say)].join("\n")}</p>;
}

function RoleSummary({ role }: { role: unknown }): ReactNode {
  const { t } = usePage();
  const text = (field: string) => textOf(valueAt(role, field));
  const model = [text("model"), text("reasoningEffort")].filter(Boolean).join(" · ");
  const [allow, deny] = ["allow", "deny"].map((list) => valueAt(role, "toolFilter", list));
  const access = ACCESSES.find((name) => name === text("access"));
  const isolation = ISOLATIONS.find((name) => name === text("isolation"));
  const filtered = [allow ?? [], deny ?? []].flat().length > 0 || (allow !== undefined && deny === undefined);
  return (
    <>
      {text("description") && <p className="sv-description">{text("description")}</p>}
      <div className="sv-line sv-hint">
        {text("provider") ? <RouteName route={text("provider")} model={model} /> : model || t("roles.inherits")}
        {access && <span className="sv-tag">{t(`access.${access}`)}</span>}
        {isolation && <span className="sv-tag">{t(`isolation.${isolation}`)}</span>}
        {filtered && <span className="sv-tag">{t("roles.filtered")}</span>}
      </div>
    </>
  );
}
