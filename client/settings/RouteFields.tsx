// Provider, model and effort, each listing what goes with the one before.

import type { ReactNode } from "react";

import type { Provider } from "../channel.ts";
import { usePage } from "../page.ts";
import { SelectField } from "./fields.tsx";
import type { Form } from "./form.ts";

interface Props {
  form: Form;
  fields: [provider: string, model: string, effort?: string];
  providers: Provider[];
  unset: string;
}

export function RouteFields({ form, fields: [provider, model, effort], providers, unset }: Props): ReactNode {
  const { t } = usePage();
  const modelsOf = (wanted: unknown) => providers.filter(({ id }) => !wanted || id === wanted).flatMap(({ models }) => models);
  const models = modelsOf(form.get(provider));
  const chosen = models.filter(({ id }) => id === form.get(model));
  const efforts = new Set((chosen.length > 0 ? chosen : models).flatMap((each) => each.efforts));
  // Without a provider, one id may be several providers' model, each with another name.
  const options = form.get(provider) ? models : [...new Set(models.map(({ id }) => id))].map((id) => ({ id, name: id }));

  function unsetWhatItLacks(picked: string): Record<string, undefined> {
    const offered = modelsOf(picked);
    return {
      ...(!offered.some(({ id }) => id === form.get(model)) && { [model]: undefined }),
      ...(effort && !offered.some((each) => each.efforts.some((id) => id === form.get(effort))) && { [effort]: undefined }),
    };
  }

  return (
    <div className="sv-columns">
      <SelectField
        {...{ form, unset }}
        field={provider}
        label={t("field.provider")}
        options={providers}
        along={unsetWhatItLacks}
      />
      <SelectField {...{ form, unset, options }} field={model} label={t("field.model")} open />
      {effort && (
        <SelectField
          {...{ form, unset }}
          field={effort}
          label={t("field.effort")}
          options={[...efforts].map((id) => ({ id, name: id }))}
        />
      )}
    </div>
  );
}
