// The controls of a settings form, each with its label, hint and error.

import { type FormEvent, type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";

import { ErrorText, SmallButton } from "../controls.tsx";
import { usePage } from "../page.ts";
import { type Form, textOf } from "./form.ts";

interface FieldProps {
  form: Form;
  field: string;
  label: string;
  hint?: string;
}

interface ControlProps {
  id: string;
  className: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

export function Field({
  form,
  field,
  label,
  hint,
  children,
}: FieldProps & { children(control: ControlProps): ReactNode }): ReactNode {
  const id = useId();
  const error = form.errorOf(field);
  return (
    <div className="sv-field">
      <label className="sv-label" htmlFor={id}>
        {label}
      </label>
      {children({ id, className: "sv-input", "aria-invalid": error !== undefined, "aria-describedby": `${id}-note` })}
      {error ? (
        <ErrorText id={`${id}-note`}>{error}</ErrorText>
      ) : (
        hint && (
          <p className="sv-hint" id={`${id}-note`}>
            {hint}
          </p>
        )
      )}
    </div>
  );
}

export function TextField({ rows, ...props }: FieldProps & { rows?: number }): ReactNode {
  const { form, field } = props;
  const value = textOf(form.get(field));
  const onChange = ({ target }: { target: { value: string } }) => form.set({ [field]: target.value || undefined });
  return (
    <Field {...props}>
      {(control) =>
        rows ? <textarea {...control} {...{ rows, value, onChange }} /> : <input {...control} {...{ value, onChange }} />
      }
    </Field>
  );
}

/** What is not a whole number is sent as typed, for the plugin to say what is wrong with it. */
export function CountField(props: FieldProps): ReactNode {
  const { form, field } = props;
  const onChange = ({ target: { value } }: { target: { value: string } }) =>
    form.set({ [field]: /^\d{1,15}$/.test(value) ? Number(value) : value || undefined });
  return (
    <Field {...props}>
      {(control) => <input {...control} inputMode="numeric" value={textOf(form.get(field))} onChange={onChange} />}
    </Field>
  );
}

interface Option {
  id: string;
  name: string;
}

/** No id is this, because ids are trimmed. */
const OTHER = " ";

interface SelectProps extends FieldProps {
  options: Option[];
  /** What an unset field means. */
  unset: string;
  /** Offers to type a value that is not listed. */
  open?: boolean;
  /** The other fields that change along with a pick. */
  along?(picked: string): Record<string, unknown>;
}

export function SelectField({ options, unset, open, along, ...props }: SelectProps): ReactNode {
  const { t } = usePage();
  const [typing, setTyping] = useState(false);
  const { form, field } = props;
  const value = textOf(form.get(field));

  function pick(picked: string): void {
    if (picked === OTHER) return setTyping(true);
    form.set({ [field]: picked || undefined, ...along?.(picked) });
  }

  return (
    <Field {...props}>
      {(control) => (
        <>
          <select
            {...control}
            value={typing ? OTHER : value}
            onChange={({ target }) => {
              setTyping(false);
              pick(target.value);
            }}
          >
            <option value="">{unset}</option>
            {options.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            {value && !typing && !options.some(({ id }) => id === value) && (
              <option value={value}>{t("form.unlisted", { value })}</option>
            )}
            {open && <option value={OTHER}>{t("form.other")}</option>}
          </select>
          {typing && (
            <input
              className="sv-input"
              aria-label={t("form.typed", { label: props.label })}
              value={value}
              onChange={({ target }) => pick(target.value.trim())}
            />
          )}
        </>
      )}
    </Field>
  );
}

export function Checkbox({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}): ReactNode {
  return (
    <label className="sv-line sv-check">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} />
      {label}
    </label>
  );
}

const namesIn = (text: string): string[] => text.split(/[,，、\n]/).flatMap((name) => name.trim() || []);

/** Names typed with commas between them. `empty` is what an empty box is stored as. */
export function ListField({ empty, ...props }: FieldProps & { empty?: [] }): ReactNode {
  const { form, field } = props;
  const [typed, setTyped] = useState("");
  const stored = [form.get(field) ?? []].flat().map(textOf).join(", ");

  function onChange({ target }: { target: { value: string } }): void {
    const names = namesIn(target.value);
    setTyped(target.value);
    form.set({ [field]: names.length > 0 ? names : empty });
  }

  // What was typed stays as it is, trailing comma and all, as long as it means the stored list.
  return (
    <Field {...props}>
      {(control) => (
        <input
          {...control}
          spellCheck={false}
          value={namesIn(typed).join(", ") === stored ? typed : stored}
          onChange={onChange}
        />
      )}
    </Field>
  );
}

interface FrameProps {
  form: Form;
  label: string;
  writable: boolean;
  onSave(): void;
  /** Given for an editor that closes. Other forms are always there, and can only discard. */
  onCancel?(): void;
  children: ReactNode;
}

export function FormFrame({ form, label, writable, onSave, onCancel, children }: FrameProps): ReactNode {
  const { t } = usePage();
  const unchanged = !onCancel && !form.dirty;
  const root = useRef<HTMLFormElement>(null);

  // The Save button may be a screen away from the field that is wrong.
  useEffect(() => {
    root.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus({ preventScroll: true });
    root.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
  }, [form.refusals, form.error]);

  function cancel(): void {
    form.discard();
    onCancel?.();
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!unchanged && writable) onSave();
  }

  // dsh would close all of the settings on Escape.
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Escape" || unchanged) return;
    event.stopPropagation();
    if (!form.dirty) cancel();
  }

  return (
    <form ref={root} className="sv-stack" aria-label={label} onSubmit={submit} onKeyDown={onKeyDown}>
      <fieldset className="sv-stack" disabled={!writable}>
        {children}
      </fieldset>
      <ErrorText>{form.error}</ErrorText>
      <div className="sv-line sv-end">
        <SmallButton inactive={unchanged} onClick={cancel}>
          {t(onCancel ? "form.cancel" : "form.discard")}
        </SmallButton>
        <SmallButton type="submit" variant="primary" inactive={unchanged || form.busy || !writable}>
          {t("form.save")}
        </SmallButton>
      </div>
    </form>
  );
}
