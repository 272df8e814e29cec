// A form over a part of the settings. It sends only the fields that were touched, each with the value that it replaces,
// and its other fields follow the file.

import { useState } from "react";

import type { EditOutcome, SettingsChange } from "../../napi/generated/edit.ts";
import { problemLine, useAction, usePage } from "../page.ts";
import { useKept } from "./kept.ts";

export type Edit = (changes: SettingsChange[]) => Promise<EditOutcome>;

const isMapping = (value: unknown): value is object => typeof value === "object" && value !== null && !Array.isArray(value);

/** What lies at a path of fields. The plugin has spelt them as the manual does, but a wrong value may have any shape. */
export function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isMapping(inner) ? Reflect.get(inner, key) : undefined), value) ?? undefined;
}

/** The roles or the agents of a section, by id. */
export function entriesAt(section: unknown, field: string): Map<string, unknown> {
  const entries = valueAt(section, field);
  return new Map(Object.entries(isMapping(entries) ? entries : {}).sort(([a], [b]) => a.localeCompare(b)));
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

export interface Form {
  dirty: boolean;
  busy: boolean;
  /** Counts the saves that were refused. */
  refusals: number;
  /** What went wrong that belongs to no field. */
  error?: string;
  /** A field is named by its path below the form's, joined with dots; "" is the entry itself. */
  get(field: string): unknown;
  set(values: Record<string, unknown>): void;
  errorOf(field: string): string | undefined;
  refuse(field: string, message: string): void;
  discard(): void;
  /** Saves the touched fields under `path`, after the changes in `first`. */
  save(path: string[], first?: SettingsChange[], onSaved?: () => void): void;
}

const UNTOUCHED = new Map<string, { before: unknown; after: unknown }>();

/** What is typed is kept under `name` until it is saved or discarded. */
export function useForm(name: string, stored: unknown, fields: string[], edit: Edit): Form {
  const { say, t } = usePage();
  const action = useAction();
  const [touched, setTouched] = useKept(name, UNTOUCHED, true);
  const [errors, setErrors] = useState(new Map<string | undefined, string>());
  const [conflicts, setConflicts] = useState<string[]>([]);
  const [refusals, setRefusals] = useState(0);
  const storedAt = (field: string) => valueAt(stored, ...field.split("."));

  function set(values: Record<string, unknown>): void {
    const next = new Map(touched);
    for (const [field, after] of Object.entries(values)) {
      const { before } = touched.get(field) ?? { before: storedAt(field) };
      if (JSON.stringify(storedAt(field)) === JSON.stringify(after)) next.delete(field);
      else next.set(field, { before, after });
    }
    setTouched(next.size > 0 ? next : UNTOUCHED);
    setErrors(new Map([...errors].filter(([field]) => field === undefined || !(field in values))));
  }

  function discard(): void {
    setTouched(UNTOUCHED);
    setErrors(new Map());
    setConflicts([]);
  }

  function refuse(found: typeof errors): void {
    setErrors(found);
    setRefusals(refusals + 1);
  }

  async function save(path: string[], first: SettingsChange[], onSaved?: () => void): Promise<void> {
    const changes = [...touched].map(([field, { before, after }]): SettingsChange => {
      // The user has been shown the other value, so this save is meant to replace it.
      const replaced = conflicts.includes(field) ? storedAt(field) : before;
      return { op: "set", path: [...path, ...field.split(".")], before: replaced, after };
    });
    const outcome = await edit([...first, ...changes]);
    if (outcome.conflicts.length + outcome.problems.length === 0) {
      discard();
      onSaved?.();
      return;
    }
    const fieldOf = (where: string) =>
      fields.find((field) => {
        const own = (field ? [...path, field] : path).join(".");
        return where === own || (field !== "" && [".", "["].some((next) => where.startsWith(own + next)));
      });
    const found = new Map<string | undefined, string>();
    const add = (field: string | undefined, message: string) =>
      found.set(field, [found.get(field), message].filter(Boolean).join("\n"));
    for (const problem of outcome.problems) {
      const field = fieldOf(problem.path);
      add(field, field === undefined ? problemLine(say, problem) : problemLine(say, { ...problem, path: "" }));
    }
    for (const where of outcome.conflicts) if (!fieldOf(where)) add(fieldOf(where), t("form.changed", { path: where }));
    refuse(found);
    setConflicts(outcome.conflicts.flatMap((where) => fieldOf(where) || []));
  }

  return {
    dirty: touched.size > 0,
    busy: action.busy,
    refusals,
    error: action.error ?? errors.get(undefined),
    get: (field) => (touched.has(field) ? touched.get(field)?.after : storedAt(field)),
    set,
    errorOf: (field) =>
      conflicts.includes(field) && touched.has(field)
        ? t("form.conflict", { value: textOf(storedAt(field)) })
        : errors.get(field),
    refuse: (field, message) => refuse(new Map([[field, message]])),
    discard,
    save: (path, first = [], onSaved) => action.run(() => save(path, first, onSaved)),
  };
}
