// A role's fallback routes, in order.

import type { ReactNode } from "react";

import type { Provider } from "../channel.ts";
import { ErrorText, IconButton, SmallButton } from "../controls.tsx";
import { usePage } from "../page.ts";
import { type Form, valueAt } from "./form.ts";
import { RouteFields } from "./RouteFields.tsx";

export const FALLBACK = "fallback";

export function FallbackField({ form, providers }: { form: Form; providers: Provider[] }): ReactNode {
  const { t } = usePage();
  const routes = [form.get(FALLBACK) ?? []].flat() as object[];
  const store = (next: object[]) => form.set({ [FALLBACK]: next.length > 0 ? next : undefined });

  const formOf = (route: object, index: number): Form => ({
    ...form,
    get: (field) => valueAt(route, field),
    set: (values) => store(routes.with(index, { ...route, ...values })),
    errorOf: () => undefined,
  });

  return (
    <div className="sv-field" role="group" aria-label={t("role.fallback")}>
      <span className="sv-label">{t("role.fallback")}</span>
      {routes.map((route, index) => (
        <div key={index} className="sv-fallback">
          <RouteFields form={formOf(route, index)} fields={["provider", "model"]} providers={providers} unset={t("role.unset")} />
          <IconButton
            icon="TrashOutline"
            label={t("role.removeFallback", { number: index + 1 })}
            onClick={() => store(routes.toSpliced(index, 1))}
          />
        </div>
      ))}
      <ErrorText>{form.errorOf(FALLBACK)}</ErrorText>
      <div className="sv-line">
        <SmallButton onClick={() => store([...routes, {}])}>{t("role.addFallback")}</SmallButton>
        <span className="sv-hint">{t("role.fallbackHint")}</span>
      </div>
    </div>
  );
}
