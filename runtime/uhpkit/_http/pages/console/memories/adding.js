/** The dialog that adds a record to a memory. */

import { checkbox, labelled, select } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { words } from "../shell/format.js";
import { navigate } from "../shell/router.js";
import { toast } from "../shell/states.js";

const TYPES = ["note", "fact", "procedure", "link", "entity"];

/** @param {import("./screen.js").Visit} visit */
export async function askToAdd({ memory, may }) {
  const title = h("input", { maxlength: 300 });
  const type = select(TYPES.map((each) => [each, words(each)]));
  const text = h("textarea", { rows: 6, autofocus: true });
  const files = h("input", { type: "file", multiple: true });
  const standing = checkbox();
  let id = "";

  async function submit() {
    if (!title.value.trim() && !text.value.trim() && !files.files?.length) throw new Error("Give it some text, a title or a file.");
    /** @type {string[]} */
    const uploads = [];
    try {
      for (const file of files.files ?? []) uploads.push(await upload(file));
      const content = [...(text.value ? [{ type: "text", text: text.value }] : []), ...uploads.map((id) => ({ type: "file", file: { id } }))];
      const json = {
        type: type.value,
        title: title.value || undefined,
        content: content.length ? content : undefined,
        attributes: standing.checked ? { standing: true } : undefined,
      };
      ({ id } = await api.post(path`v1/memories/${memory.id}/records`, { json }));
    } finally {
      // The record has its own copies, and erasing it would not reach these.
      await Promise.allSettled(uploads.map((each) => api.delete(path`v1/files/${each}`)));
    }
  }

  const isAdded = await formDialog(
    { title: "Add a record", action: "Add record", submit },
    field("Text", text),
    h("div", { class: "side-by-side" }, field("Title", title), field("Type", type)),
    field("Files", files),
    labelled(standing, "Standing: agents are told it without searching"),
  );
  if (!isAdded) return;
  toast("Record added.");
  // The list has the oldest first, so it may be pages away.
  if (may("read")) navigate("memories", memory.id, "records", id);
}

/**
 * @param {File} file
 * @returns {Promise<string>} Its id.
 */
async function upload(file) {
  const body = new FormData();
  body.append("file", file);
  return (await api.post("v1/files", { body })).id;
}
