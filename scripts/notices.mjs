// The licences of the crates in a build, which must travel with its binaries.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

function licencesOf(manifest) {
  const folder = dirname(manifest);
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (file) => file.isFile() && /^(licen[cs]e|copying|notice)/i.test(file.name),
  );
  if (files.length > 0) return files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
  const fields = readFileSync(manifest, "utf8").match(/^(authors = \[[^\]]*\]|(license|repository) = .*)/gm);
  return [`Published without a licence file. Its manifest says:\n${fields.join("\n")}`];
}

/** Each text once, under the crates that carry it. `messages` are those of `cargo build --message-format=json`. */
export function crateNotices(messages) {
  const manifests = messages.flatMap(({ package_id: id, manifest_path: path }) => (path && !id.startsWith("path+") ? path : []));
  const cratesByText = new Map();
  for (const manifest of new Set(manifests.toSorted())) {
    for (const text of licencesOf(manifest))
      cratesByText.set(text, [...(cratesByText.get(text) ?? []), basename(dirname(manifest))]);
  }
  return Array.from(cratesByText, ([text, crates]) => `==== ${crates.join(", ")}\n\n${text}\n`).join("\n");
}
