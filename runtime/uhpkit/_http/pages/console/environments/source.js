/** An environment's source: finding, downloading, adding and deleting its files. */

import { leftOutNote, screenFolder } from "../parts/folders.js";
import { picker } from "../parts/inputs.js";
import { inBatches, nothingYet, section } from "../parts/layout.js";
import { api, download, path } from "../shell/api.js";
import { button, iconButton } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { bytes, count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { empty, toast } from "../shell/states.js";
import { askToImport, importSource } from "./importing.js";
import { toTar } from "./tar.js";

/** @typedef {{ path: string, dir: boolean, bytes: number }} SourceEntry */

/**
 * @param {import("../shell/router.js").Screen} screen
 * @param {string} id
 */
export async function sourceSection({ signal, canWrite }, id) {
  /** @type {SourceEntry[]} */
  let files = [];
  const filter = h("input", { type: "search", "aria-label": "Filter files", placeholder: "Filter files", oninput: showFiles });
  const total = h("span", { class: "muted small" });
  const toolbar = h("div", { class: "row spread" }, filter, total);
  const listing = h("div", { class: "stack" });

  async function reload() {
    /** @type {{ entries: SourceEntry[], bytes: number }} */
    const source = await api.get(path`v1/environments/${id}/files`, { signal });
    files = source.entries.filter((each) => !each.dir);
    fill(total, `${count(files.length, "file")} · ${bytes(source.bytes)}`);
    showFiles();
  }

  function showFiles() {
    toolbar.hidden = !files.length;
    const wanted = filter.value.toLowerCase();
    const matches = files.filter((each) => each.path.toLowerCase().includes(wanted));
    if (!files.length) fill(listing, empty("No files yet", canWrite && "Upload a project, or import an archive or a git repository. Then build it."));
    else if (!matches.length) fill(listing, nothingYet("No file's path has that text."));
    else fill(listing, inBatches(h("ul", { class: "entries" }), matches, fileRow));
  }

  /** @param {SourceEntry} file */
  function fileRow(file) {
    const target = () => `${path`v1/environments/${id}/files`}/${file.path.split("/").map((name) => path`${name}`).join("/")}`;
    async function remove() {
      const message = [h("code", null, file.path), " will be removed from the source. Versions that are built keep it."];
      if (!(await confirm({ title: "Delete this file?", message, action: "Delete file", submit: () => api.delete(target()) }))) return;
      element.focus({ preventScroll: true });
      await reload();
    }
    return h(
      "li",
      { class: "entry source-file" },
      h("code", null, file.path),
      h("span", { class: "muted small number" }, bytes(file.bytes)),
      iconButton("download", `Download ${file.path}`, () => download(target(), file.path), "quiet small"),
      canWrite && iconButton("trash", `Delete ${file.path}`, remove, "quiet small"),
    );
  }

  /** @param {import("../parts/folders.js").Folder} folder */
  async function upload(folder) {
    if (!folder.files.length) throw new Error(`There is nothing to upload. ${leftOutNote(folder)}`);
    const outcome = await importSource(id, { body: await toTar(folder.files) });
    toast(`${outcome} ${leftOutNote(folder)}`);
    await reload();
  }

  const actions = canWrite && [
    picker([icon("upload"), "Upload files"], "files", (picked) =>
      upload({ name: "", files: picked.map((file) => ({ path: file.name, file })), leftOut: [] }),
    ),
    picker([icon("folder"), "Upload a folder"], "folder", (picked) => upload(screenFolder(picked, ["node_modules", ".uhpkit"]))),
    button("Import…", async () => (await askToImport(id)) && reload(), "small"),
  ];
  const element = section({ title: "Files", actions }, toolbar, listing);
  await reload();
  return element;
}
