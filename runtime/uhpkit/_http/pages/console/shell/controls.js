/** The parts that screens are made of. */

import { fill, h, uniqueId } from "./dom.js";
import { words } from "./format.js";
import { icon } from "./icons.js";
import { isAbort, messageOf, toast } from "./states.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {"" | "accent" | "success" | "warning" | "danger"} Tone
 */

/**
 * Lay out a screen under its heading.
 * @param {{ title: Child, subtitle?: Child, actions?: Child, back?: { href: string, label: string } }} heading
 * @param {...Child} children
 */
export function page({ title, subtitle, actions, back }, ...children) {
  const header = h(
    "header",
    { class: "page-header" },
    back && h("a", { class: "back", href: back.href }, icon("back"), back.label),
    h("div", { class: "page-title" }, h("h1", null, title), subtitle && h("p", { class: "muted" }, subtitle)),
    actions && h("div", { class: "row" }, actions),
  );
  return h("div", { class: "page" }, header, ...children);
}

/**
 * Make a button. It ignores presses while its action runs, and a failure is shown as a toast.
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string} [variant] Any of `primary`, `danger`, `quiet` and `small`.
 */
export function button(label, action, variant = "") {
  const onclick = () => whileBusy(element, action, (message) => toast(message, "danger"));
  /** @type {HTMLButtonElement} */
  const element = h("button", { class: `button ${variant}`, type: "button", onclick }, label);
  return element;
}

/**
 * Make a button that shows only an icon.
 * @param {import("./icons.js").IconName} name
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(name, label, action, variant = "quiet") {
  const element = button(icon(name), action, `icon-only ${variant}`);
  element.ariaLabel = element.title = label;
  return element;
}

/**
 * Make a form. It ignores a second submit while the first runs, and shows a failure before its last child.
 * @param {() => unknown} submit
 * @param {...Child} children
 */
export function form(submit, ...children) {
  const problem = h("p", { class: "alert danger", role: "alert" });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(element, submit, (message) => fill(problem, message));
  };
  /** @type {HTMLFormElement} */
  const element = h("form", { class: "stack", onsubmit }, ...children.slice(0, -1), problem, children.at(-1));
  return element;
}

/**
 * Run a control's action. The control is not disabled meanwhile, as that would take its focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 * @param {(message: string) => void} report
 */
async function whileBusy(control, action, report) {
  if (control.classList.contains("working")) return;
  control.classList.add("working");
  try {
    await action();
  } catch (error) {
    if (!isAbort(error)) report(messageOf(error));
  } finally {
    control.classList.remove("working");
  }
}

/**
 * Give an input its label, and a hint.
 * @param {string} label
 * @param {HTMLElement} input
 * @param {Child} [hint]
 */
export function field(label, input, hint) {
  input.id ||= uniqueId();
  const note = hint ? h("p", { class: "hint", id: uniqueId() }, hint) : null;
  if (note) input.setAttribute("aria-describedby", note.id);
  return h("div", { class: "field" }, h("label", { for: input.id }, label), input, note);
}

/**
 * @param {Child} label
 * @param {Tone} [tone]
 */
export function badge(label, tone = "") {
  return h("span", { class: `badge ${tone}` }, label);
}

/** @type {Record<string, Tone | undefined>} */
const STATUS_TONES = {
  completed: "success",
  ready: "success",
  in_progress: "accent",
  building: "accent",
  running: "accent",
  incomplete: "warning",
  failed: "danger",
};

/** @param {string} status A task's, an environment's or a build's. */
export function statusBadge(status) {
  return badge(words(status), STATUS_TONES[status]);
}

/**
 * Make a table, which scrolls sideways where it does not fit.
 * @param {(string | { label: string, class: string })[]} columns Useful classes are `number` and `wide-only`.
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const heads = columns.map((column) => (typeof column === "string" ? { label: column, class: null } : column));
  const head = h("tr", null, heads.map((each) => h("th", { scope: "col", class: each.class }, each.label)));
  const body = rows.map((row) => h("tr", null, row.map((cell, at) => h("td", { class: heads[at]?.class }, cell))));
  return h("div", { class: "table" }, h("table", null, h("thead", null, head), h("tbody", null, body)));
}

/**
 * Make a list of named values, without those that are empty.
 * @param {[string, Child][]} entries
 */
export function facts(entries) {
  const given = entries.filter(([, value]) => value || value === 0);
  return h("dl", { class: "facts" }, given.map(([name, value]) => [h("dt", null, name), h("dd", null, value)]));
}

/**
 * Put text on the clipboard.
 * @param {string} text
 */
export async function copy(text) {
  if (!navigator.clipboard) throw new Error("The browser lets only HTTPS pages copy. Select the text instead.");
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}
