/** The controls that a harness's plugins, skills and MCP servers have in common. */

import { named } from "../parts/layout.js";
import { badge, button, iconButton } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { withChanged } from "./harness.js";

const NOUNS = { plugins: "plugin", skills: "skill", mcpServers: "MCP server" };

/** @typedef {{ name: string, enabled?: boolean }} Component */

/** @param {Component} component */
export function offBadge({ enabled }) {
  return enabled === false && badge("Off");
}

/**
 * Make the buttons that turn a component on or off, edit it and remove it.
 * @param {import("./detail.js").Editor} editor
 * @param {keyof typeof NOUNS} list
 * @param {Component} component
 * @param {() => unknown} [edit]
 */
export function componentActions(editor, list, { name, enabled }, edit) {
  /** @param {(components: Component[]) => Component[]} change */
  const save = (change) => editor.save((current) => ({ [list]: change(current[list] ?? []) }));

  async function toggle() {
    await save((components) => withChanged(components, name, () => ({ enabled: enabled === false })));
    editor.show();
  }

  async function remove() {
    const isRemoved = await confirm({
      title: `Remove this ${NOUNS[list]}?`,
      message: [h("strong", null, name), " will be removed from the harness. To keep it for later, turn it off instead."],
      action: "Remove",
      submit: () => save((components) => components.filter((each) => each.name !== name)),
    });
    if (isRemoved) editor.show();
  }

  const turn = enabled === false ? "Turn on" : "Turn off";
  return [
    named(`${turn} ${name}`, button(turn, toggle, "quiet small")),
    edit && iconButton("edit", `Edit ${name}`, edit, "quiet small"),
    iconButton("trash", `Remove ${name}`, remove, "quiet small"),
  ];
}

/**
 * Ask before a new component takes the place of one with its name.
 * @param {Component[] | undefined} components
 * @param {string} name
 * @param {() => Promise<unknown>} save
 * @returns {Promise<boolean>} Whether it was saved.
 */
export async function saveOrAskToReplace(components, name, save) {
  if (components?.some((each) => each.name === name)) {
    const message = ["The harness already has ", h("strong", null, name), ". Its files will be replaced by this folder's."];
    return confirm({ title: "Replace it?", message, action: "Replace", submit: save });
  }
  await save();
  return true;
}

/**
 * Return a list with a component added, or put in the place of its namesake.
 * @template {Component} T
 * @param {T[] | undefined} components
 * @param {T} added
 */
export function withAdded(components = [], added) {
  return [...new Map([...components, added].map((each) => [each.name, each])).values()];
}
