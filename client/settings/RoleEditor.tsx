import { type ReactNode, useEffect, useRef } from "react";

import type { SettingsChange } from "../../napi/generated/edit.ts";
import { usePage } from "../page.ts";
import { FALLBACK, FallbackField } from "./FallbackField.tsx";
import { Checkbox, CountField, Field, FormFrame, ListField, SelectField, TextField } from "./fields.tsx";
import { useForm, valueAt } from "./form.ts";
import { useKept } from "./kept.ts";
import { RouteFields } from "./RouteFields.tsx";
import type { TabProps } from "./SettingsSection.tsx";

export interface Draft {
  id: string;
  /** The stored role that is edited. A new one has none. */
  from?: string;
  /** What a new role starts from. */
  role: unknown;
}

const ROUTE: [string, string, string] = ["provider", "model", "reasoningEffort"];
export const ACCESSES = ["read-only", "workspace-write", "danger-full-access"] as const;
export const ISOLATIONS = ["auto", "worktree", "none"] as const;
const ALLOW = "toolFilter.allow";
const DENY = "toolFilter.deny";
const FIELDS = [
  "",
  "displayName",
  "description",
  "persona",
  ...ROUTE,
  "access",
  "isolation",
  ALLOW,
  DENY,
  FALLBACK,
  "timeoutMs",
  "maxTokens",
];

const isEmptyList = (value: unknown): boolean => Array.isArray(value) && value.length === 0;

interface Props extends TabProps {
  roles: Map<string, unknown>;
  draft: Draft;
  onClose(id: string): void;
}

export function RoleEditor({ section, writable, providers, edit, roles, draft, onClose }: Props): ReactNode {
  const { t } = usePage();
  const from = draft.from !== undefined && roles.has(draft.from) ? draft.from : undefined;
  const stored = from === undefined ? draft.role : roles.get(from);
  const form = useForm("role", stored, FIELDS, edit);
  // An empty `allow` means no tools, but beside a `deny` it means nothing.
  const [allow, deny] = ["allow", "deny"].map((list) => valueAt(stored, "toolFilter", list));
  const [ticked, setTicked] = useKept<boolean | undefined>("role restricted", undefined);
  const restricted = ticked ?? (allow !== undefined && !(isEmptyList(allow) && deny !== undefined));
  const [typedId, setTypedId] = useKept("role id", draft.id, true);
  const idBox = useRef<HTMLInputElement>(null);
  useEffect(() => idBox.current?.focus(), []);

  function close(id: string): void {
    setTicked(undefined);
    setTypedId(draft.id);
    onClose(id);
  }

  function save(): void {
    const id = typedId.trim();
    if (id === "") return form.refuse("", t("role.idMissing"));
    if (id !== from && roles.has(id)) return form.refuse("", t("role.idTaken"));
    if (restricted && isEmptyList(form.get(ALLOW)) && form.get(DENY) !== undefined)
      return form.refuse(ALLOW, t("role.allowEmpty"));
    const first: SettingsChange[] = [
      from === undefined
        ? { op: "set", path: ["roles", id], before: undefined, after: draft.role }
        : { op: "rename", path: ["roles", from], to: id },
    ];
    if (from !== undefined && valueAt(section, "defaultRole") === from)
      first.unshift({ op: "set", path: ["defaultRole"], before: from, after: id });
    form.save(["roles", id], first, () => close(id));
  }

  function restrict(checked: boolean): void {
    setTicked(checked);
    form.set({ [ALLOW]: checked ? (allow ?? []) : undefined, ...(isEmptyList(form.get(DENY)) && { [DENY]: undefined }) });
  }

  return (
    <FormFrame
      form={{ ...form, dirty: form.dirty || typedId !== draft.id }}
      label={t("role.editor")}
      writable={writable}
      onSave={save}
      onCancel={() => close(draft.id)}
    >
      {draft.from !== undefined && from === undefined && <p className="sv-error">{t("role.gone")}</p>}
      <div className="sv-columns">
        <Field form={form} field="" label={t("role.id")} hint={t("role.idHint")}>
          {(control) => (
            <input
              {...control}
              ref={idBox}
              spellCheck={false}
              value={typedId}
              onChange={({ target }) => setTypedId(target.value)}
            />
          )}
        </Field>
        <TextField form={form} field="displayName" label={t("role.name")} />
      </div>
      <TextField form={form} field="description" label={t("role.description")} hint={t("role.descriptionHint")} rows={2} />
      <TextField form={form} field="persona" label={t("role.persona")} hint={t("role.personaHint")} rows={4} />
      <RouteFields form={form} fields={ROUTE} providers={providers} unset={t("role.inherit")} />
      <SelectField
        form={form}
        field="access"
        label={t("role.access")}
        hint={t("role.accessHint")}
        unset={t("role.accessUnset")}
        options={ACCESSES.map((id) => ({ id, name: t(`access.${id}`) }))}
      />
      <SelectField
        form={form}
        field="isolation"
        label={t("role.isolation")}
        hint={t("role.isolationHint")}
        unset={t("role.isolationUnset")}
        options={ISOLATIONS.map((id) => ({ id, name: t(`isolation.${id}`) }))}
      />
      <ListField
        form={form}
        field={DENY}
        label={t("role.deny")}
        hint={t("role.denyHint")}
        empty={!restricted && isEmptyList(form.get(ALLOW)) ? [] : undefined}
      />
      <Checkbox label={t("role.restrict")} checked={restricted} onChange={restrict} />
      {(restricted || form.errorOf(ALLOW)) && (
        <ListField form={form} field={ALLOW} label={t("role.allow")} hint={t("role.allowHint")} empty={[]} />
      )}
      <div className="sv-columns">
        <CountField form={form} field="timeoutMs" label={t("role.timeout")} />
        <CountField form={form} field="maxTokens" label={t("role.maxTokens")} />
      </div>
      <FallbackField form={form} providers={providers} />
    </FormFrame>
  );
}
