// A row's `Config`, in the shape of a schemastery schema. dsh shows it in `--dump-config-schema` and to its own tools.

/**
 * Takes any config as it is written: the core checks it, so that a wrong value is reported and stops neither dsh nor the row.
 *
 * No field is marked volatile. dsh would send such a field to the browser and let the browser set it, to a `!!js` expression
 * too, and each of its saves would drop the row's comments.
 */
export function rowSchema(descriptions: Record<string, string>): object {
  const node = (type: string, meta: object): object => ({ [Symbol.for("schemastery")]: true, type, meta });
  const fields = Object.entries(descriptions).map(([field, description]) => [field, node("any", { description })]);
  return {
    ...node("object", { default: {} }),
    dict: Object.fromEntries(fields),
    "~standard": { version: 1, vendor: "dsh-supervisor", validate: (value: unknown) => ({ value }) },
  };
}
