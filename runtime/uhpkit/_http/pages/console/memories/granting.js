/** The dialogs that grant a memory to a person or to a harness's agent. */

import { checkbox, labelled, select } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";

/** @typedef {import("./screen.js").Memory} Memory */

const MEANINGS = {
  read: "Read: see and search its records",
  write: "Write: add, revise and forget records",
  create: "Create: make memories inside it",
  delete: "Delete: erase records, delete it and manage access",
};

/**
 * @param {import("./screen.js").Privilege[]} offered
 * @param {string[]} checked
 */
function privilegeChooser(offered, checked) {
  const boxes = offered.map((name) => ({ name, box: checkbox(checked.includes(name)) }));
  const labels = boxes.map(({ name, box }) => labelled(box, MEANINGS[name]));
  function chosen() {
    const names = boxes.filter(({ box }) => box.checked).map(({ name }) => name);
    if (!names.length) throw new Error("Choose at least one privilege.");
    return names;
  }
  return { element: h("fieldset", { class: "input-group" }, h("legend", null, "Privileges"), labels), chosen };
}

/** @param {Memory} memory */
export function askToShare({ id }) {
  const name = h("input", { required: true, autocapitalize: "off" });
  const privileges = privilegeChooser(["read", "write", "create", "delete"], ["read"]);
  function submit() {
    const given = name.value.trim();
    const principal = /^(member|group|x\.[^:]+):/.test(given) ? given : `member:${given}`;
    return api.post(path`v1/memories/${id}/grants`, { json: { principal, privileges: privileges.chosen() } });
  }
  return formDialog(
    { title: "Share this memory", action: "Grant access", submit },
    field("Principal", name, "The name that they are signed in as. This replaces any grant that they have here."),
    privileges.element,
  );
}

/**
 * @param {Memory} memory
 * @param {import("../harnesses/harness.js").Harness[]} harnesses
 */
export function askToGive({ id }, harnesses) {
  const harness = select(harnesses.map((each) => [each.id, each.name]));
  const privileges = privilegeChooser(["read", "write", "create"], ["read", "write"]);
  const isDefault = checkbox();
  async function submit() {
    const chosen = privileges.chosen();
    if (isDefault.checked && !chosen.includes("write")) throw new Error("An agent must be able to write to its default memory.");
    const settings = path`v1/harnesses/${harness.value}/memories`;
    const { principal } = await api.get(settings);
    await api.post(path`v1/memories/${id}/grants`, { json: { principal, privileges: chosen } });
    if (isDefault.checked) await api.put(settings, { json: { default_memory_id: id } });
  }
  return formDialog(
    { title: "Give this memory to an agent", action: "Give access", submit },
    field("Harness", harness),
    privileges.element,
    labelled(isDefault, "Make it the default, where its conversations are kept"),
  );
}
