/** Brings an archive or a git repository into an environment's source. */

import { checkbox, labelled, select } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { toast } from "../shell/states.js";

/**
 * Import, and return a sentence on what came of it.
 * @param {string} id
 * @param {import("../shell/api.js").Options} options
 */
export async function importSource(id, options) {
  const { written, skipped } = await api.post(path`v1/environments/${id}/import`, options);
  return `Added ${count(written, "file")}${skipped ? `, and skipped ${skipped} that a source cannot hold` : ""}.`;
}

/**
 * @param {string} id
 * @returns {Promise<boolean>} Whether something was imported.
 */
export function askToImport(id) {
  const kind = select([["archive", "An archive"], ["git", "A git repository"]]);
  const archive = h("input", { type: "file", required: true });
  const url = h("input", { type: "url", required: true, placeholder: "https://" });
  const ref = h("input", { autocapitalize: "off", placeholder: "The default branch" });
  const replaces = checkbox();
  const groups = Object.entries({
    archive: [field("Archive", archive, "A zip or a tar.")],
    git: [field("URL", url, "It must need no credentials."), field("Branch, tag or commit", ref)],
  }).map(([name, fields]) => h("fieldset", { class: "input-group", name }, fields));

  function showChosen() {
    // A disabled group's required inputs do not hold the form back.
    for (const group of groups) group.hidden = group.disabled = group.name !== kind.value;
  }

  async function submit() {
    const file = archive.files?.[0];
    const source =
      kind.value === "git"
        ? { json: { git: { url: url.value, ref: ref.value || undefined } } }
        : { body: file, headers: { "Content-Type": "application/octet-stream" } };
    toast(await importSource(id, { ...source, query: { replace: Number(replaces.checked) } }));
  }

  kind.addEventListener("change", showChosen);
  showChosen();
  return formDialog(
    { title: "Import source", action: "Import", submit },
    field("From", kind),
    groups,
    labelled(replaces, "Replace all of the present files"),
  );
}
