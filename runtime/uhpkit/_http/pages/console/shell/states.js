/** Says that something is empty, busy, done or failed. */

import { fill, h, required } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {import("./dom.js").Child} Child */

const TOAST_MILLISECONDS = { success: 4000, danger: 9000 };

/**
 * @param {string} title
 * @param {Child} [explanation]
 * @param {Child} [action]
 */
export function empty(title, explanation, action) {
  return h("div", { class: "state" }, h("h2", null, title), explanation && h("p", null, explanation), action);
}

/** Its style keeps it unseen for a moment, so that a quick answer does not flicker. */
export function busy(label = "Loading…") {
  return h("div", { class: "state busy", role: "status" }, h("span", { class: "spinner" }), h("p", null, label));
}

/**
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failed(error, retry) {
  return h(
    "div",
    { class: "state failed", role: "alert" },
    icon("alert"),
    h("h2", null, "This could not be loaded"),
    h("p", null, messageOf(error)),
    retry && h("button", { class: "button", type: "button", onclick: () => retry() }, "Try again"),
  );
}

/**
 * Fill an element with what `make` returns. It is busy until then, and shows a failure with a retry.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {() => Promise<Child>} make
 */
export async function load(element, signal, make) {
  fill(element, busy());
  try {
    const content = await make();
    if (!signal.aborted) fill(element, content);
  } catch (error) {
    if (!signal.aborted) fill(element, failed(error, () => load(element, signal, make)));
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Say whether an error only means that its work was stopped on purpose.
 * @param {unknown} error
 */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/**
 * Show a short message for a few seconds.
 * @param {string} message
 * @param {"success" | "danger"} [tone]
 */
export function toast(message, tone = "success") {
  const element = h("p", { class: `toast ${tone}` }, icon(tone === "danger" ? "alert" : "check"), message);
  required(document.getElementById("toasts")).append(element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS[tone]);
}

/**
 * Tell a screen reader something that others can see for themselves.
 * @param {string} message
 */
export function announce(message) {
  fill(required(document.getElementById("announcements")), h("p", null, message));
}
