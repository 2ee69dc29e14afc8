/** Inputs that several screens' forms share. */

import { button } from "../shell/controls.js";
import { h } from "../shell/dom.js";

/**
 * @param {[value: string, label: string][]} choices
 * @param {string} [value]
 */
export function select(choices, value) {
  return h("select", { value }, options(choices));
}

/** @param {[value: string, label: string][]} choices */
export function options(choices) {
  return choices.map(([value, label]) => h("option", { value }, label));
}

/** @param {boolean} [checked] */
export function checkbox(checked) {
  return h("input", { type: "checkbox", checked });
}

/**
 * @param {HTMLInputElement} box
 * @param {string} label
 */
export function labelled(box, label) {
  return h("label", { class: "check" }, box, label);
}

/**
 * Make a small button that asks for files, or for a folder, and is busy while `use` runs.
 * @param {import("../shell/dom.js").Child} label
 * @param {"files" | "folder"} kind
 * @param {(files: File[]) => unknown} use
 */
export function picker(label, kind, use) {
  return button(
    label,
    async () => {
      const input = h("input", { type: "file", multiple: true, webkitdirectory: kind === "folder" });
      await new Promise((resolve) => {
        input.onchange = input.oncancel = resolve;
        input.click();
      });
      if (input.files?.length) await use([...input.files]);
    },
    "small",
  );
}
