/** The dialogs that create, rename and delete a memory. */

import { checkbox, labelled } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { field } from "../shell/controls.js";
import { confirm, formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { navigate } from "../shell/router.js";
import { toast } from "../shell/states.js";

/** @typedef {import("./screen.js").Memory} Memory */

/** @param {Memory} [old] */
function namingFields(old) {
  const name = h("input", { required: true, maxlength: 200, value: old?.name });
  const description = h("textarea", { rows: 3, maxlength: 2000, value: old?.description });
  return {
    fields: [field("Name", name), field("Description", description, "Agents decide by this what belongs here.")],
    values: () => ({ name: name.value, description: description.value }),
  };
}

/** @param {Memory} [parent] */
export async function askToCreate(parent) {
  const { fields, values } = namingFields();
  const restricted = checkbox();
  let id = "";
  async function submit() {
    ({ id } = await api.post("v1/memories", { json: { ...values(), parent_id: parent?.id, restricted: restricted.checked } }));
  }
  const isCreated = await formDialog(
    { title: parent ? `New memory in ${parent.name}` : "New memory", action: "Create memory", submit },
    fields,
    parent && labelled(restricted, "Restricted: it inherits no one's access"),
  );
  if (isCreated) navigate("memories", id);
}

/** @param {Memory} memory */
export function askToEdit(memory) {
  const { fields, values } = namingFields(memory);
  const submit = () => api.put(path`v1/memories/${memory.id}`, { json: values() });
  return formDialog({ title: "Edit memory", action: "Save", submit }, fields);
}

/** @param {Memory} memory */
export async function askToDelete({ id, name }) {
  const isDeleted = await confirm({
    title: "Delete this memory?",
    message: [h("strong", null, name), " will be destroyed, with all of its records and every memory inside it. This cannot be undone."],
    action: "Delete memory",
    submit: () => api.delete(path`v1/memories/${id}`),
  });
  if (!isDeleted) return;
  toast("Memory deleted.");
  navigate("memories");
}
