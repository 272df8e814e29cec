import type { ReactNode } from "react";

import { usePage } from "../page.ts";
import { Checkbox, FormFrame, SelectField } from "./fields.tsx";
import { entriesAt, useForm } from "./form.ts";
import { nameOf } from "./Roles.tsx";
import { RouteFields } from "./RouteFields.tsx";
import type { TabProps } from "./SettingsSection.tsx";

const ROUTE: [string, string, string] = ["defaultProvider", "defaultModel", "defaultReasoningEffort"];

export function Defaults({ section, writable, providers, edit }: TabProps): ReactNode {
  const { t } = usePage();
  const form = useForm("defaults", section, [...ROUTE, "defaultRole"], edit);
  const roles = [...entriesAt(section, "roles")].map(([id, role]) => ({ id, name: nameOf(id, role) }));
  return (
    <>
      <p className="sv-hint">{t("defaults.intro")}</p>
      <FormFrame form={form} label={t("tab.defaults")} writable={writable} onSave={() => form.save([])}>
        <RouteFields form={form} fields={ROUTE} providers={providers} unset={t("defaults.parent")} />
        <SelectField
          form={form}
          field="defaultRole"
          label={t("defaults.role")}
          hint={t("defaults.roleHint")}
          options={roles}
          unset={t("defaults.noRole")}
        />
        <Checkbox
          label={t("defaults.fallback")}
          checked={form.get("fallbackOnInvalid") !== false}
          onChange={(checked) => form.set({ fallbackOnInvalid: checked })}
        />
      </FormFrame>
    </>
  );
}
