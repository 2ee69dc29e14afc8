/** Modal dialogs. The browser's own element keeps the focus inside, and closes on Escape. */

import { button, form } from "./controls.js";
import { h, uniqueId } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * Open a dialog. It is removed when it closes, which leaving the screen also does.
 * @param {string} title
 * @param {...Child} children
 */
export function dialog(title, ...children) {
  const heading = h("h2", { id: uniqueId() }, title);
  const element = h("dialog", { class: "dialog", "aria-labelledby": heading.id }, heading, ...children);
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * Open a form in a dialog, which stays open and shows the reason if `submit` fails.
 * @param {{ title: string, action: string, danger?: boolean, submit: () => unknown }} options
 * @param {...Child} children
 * @returns {Promise<boolean>} Whether it was submitted.
 */
export function formDialog({ title, action, danger, submit }, ...children) {
  const buttons = h(
    "div",
    { class: "row end" },
    button("Cancel", () => element.close()),
    h("button", { class: `button primary ${danger ? "danger" : ""}` }, action),
  );
  const submitAndClose = async () => {
    await submit();
    element.close("submitted");
  };
  /** @type {HTMLDialogElement} */
  const element = dialog(title, form(submitAndClose, ...children, buttons));
  return new Promise((resolve) => {
    element.addEventListener("close", () => resolve(element.returnValue === "submitted"));
  });
}

/**
 * Ask before something that cannot be undone. The focus starts on Cancel.
 * @param {{ title: string, message: Child, action: string, submit?: () => unknown }} options
 */
export function confirm({ title, message, action, submit = () => {} }) {
  return formDialog({ title, action, danger: true, submit }, h("p", null, message));
}
