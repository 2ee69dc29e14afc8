/** A session's artifacts. They are only ever saved: one that was shown here could act as the person. */

import { api, download, path } from "../shell/api.js";
import { button, iconButton, table } from "../shell/controls.js";
import { dialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { bytes, count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { empty, load } from "../shell/states.js";

/** @import { Citation } from "./protocol.js" */

const MAX_IN_TURN = 12;
const MAX_IN_DIALOG = 500;

/**
 * Show a file's name, with no character that could reverse it and so disguise its type.
 * @param {string} name
 */
export function fileName(name) {
  const shown = name.replace(/\p{Bidi_Control}/gu, "\ufffd");
  return h("span", { class: "truncate", title: shown }, shown);
}

/** @param {Citation} file */
function saveArtifact({ container_id: container, file_id: id, filename }) {
  return download(path`v1/containers/${container}/files/${id}/content`, filename);
}

/**
 * List the files that a turn made.
 * @param {Citation[]} files
 */
export function artifactList(files) {
  if (!files.length) return null;
  const items = files.slice(0, MAX_IN_TURN).map((file) => {
    const label = [icon("download"), h("span", { class: "visually-hidden" }, "Download "), fileName(file.filename)];
    return h("li", null, button(label, () => saveArtifact(file), "small"));
  });
  const rest = files.length - items.length;
  const more = rest > 0 && h("li", { class: "hint" }, `and ${count(rest, "more file")}, under Files`);
  return h("ul", { class: "chips", "aria-label": "New files" }, items, more);
}

/**
 * Open the list of a session's files.
 * @param {string} sessionId
 * @param {AbortSignal} signal
 */
export function openFiles(sessionId, signal) {
  const list = h("div", { class: "file-list" });
  const archive = () => download(path`v1/sessions/${sessionId}/files/archive`, `${sessionId}.zip`);
  const saveAll = button([icon("download"), "Download all"], archive);
  saveAll.hidden = true;
  const buttons = h("div", { class: "row end" }, saveAll, button("Close", () => element.close()));
  /** @type {HTMLDialogElement} */
  const element = dialog("Files", h("div", { class: "stack" }, list, buttons));
  load(list, signal, async () => {
    /** @type {{ files: { id: string, container_id: string, filename: string, bytes: number }[] }} */
    const { files } = await api.get(path`v1/sessions/${sessionId}/files`, { signal });
    if (!files.length) return empty("No files yet", "Files that the agent writes appear here.");
    saveAll.hidden = false;
    const rows = files.slice(0, MAX_IN_DIALOG).map((file) => [
      fileName(file.filename),
      bytes(file.bytes),
      iconButton("download", `Download ${file.filename}`, () => saveArtifact({ ...file, file_id: file.id }), "quiet small"),
    ]);
    const rest = files.length - rows.length;
    return [
      table(["Name", { label: "Size", class: "number" }, { label: "Save", class: "number" }], rows),
      rest > 0 && h("p", { class: "hint" }, `The archive has these, and ${count(rest, "more file")}.`),
    ];
  });
}
