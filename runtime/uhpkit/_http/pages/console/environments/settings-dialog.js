/** The dialog that creates an environment, or edits its settings. */

import { api, path } from "../shell/api.js";
import { field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";

/** @typedef {import("./screen.js").Environment} Environment */

const MANAGERS = ["pip", "npm", "apt"];

/**
 * @param {Environment} [old]
 * @returns {Promise<Environment | undefined>} What was saved, if anything.
 */
export async function askForSettings(old) {
  const name = h("input", { required: true, maxlength: 200, value: old?.name });
  const description = h("textarea", { rows: 2, value: old?.description });
  const entry = h("input", { class: "mono", value: old?.entry, placeholder: "python main.py", autocapitalize: "off" });
  const lists = MANAGERS.map((manager) => {
    const value = old?.declared[manager]?.map(({ spec }) => spec).join("\n");
    return { manager, input: h("textarea", { rows: 2, class: "mono", spellcheck: "false", value }) };
  });

  /** @type {Environment | undefined} */
  let saved;
  async function submit() {
    const packages = Object.fromEntries(lists.map(({ manager, input }) => [manager, lines(input.value)]));
    const json = { name: name.value, description: description.value, entry: entry.value, packages };
    saved = await (old ? api.put(path`v1/environments/${old.id}`, { json }) : api.post("v1/environments", { json }));
  }

  const hint = "One on each line. A requirements.txt, pyproject.toml or package.json is installed without this.";
  await formDialog(
    { title: old ? "Edit environment" : "New environment", action: old ? "Save" : "Create environment", submit },
    field("Name", name),
    field("Description", description),
    field("Entry command", entry, "How the project is run. The agent is told this."),
    h(
      "details",
      { open: lists.some(({ input }) => input.value) },
      h("summary", null, "Packages to install"),
      h("div", { class: "stack" }, h("p", { class: "hint" }, hint), lists.map(({ manager, input }) => field(manager, input))),
    ),
  );
  return saved;
}

/** @param {string} text */
function lines(text) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean);
}
