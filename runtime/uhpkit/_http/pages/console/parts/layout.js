/** Sections, tabs and lists, of which the screens that manage things are made. */

import { button } from "../shell/controls.js";
import { fill, h, useStylesheet } from "../shell/dom.js";
import { number } from "../shell/format.js";

/** @typedef {import("../shell/dom.js").Child} Child */

/** @param {...URL} own A screen's own stylesheets, which are loaded with that of these parts. */
export function useStyles(...own) {
  return Promise.all([new URL("layout.css", import.meta.url), ...own].map(useStylesheet));
}

/**
 * @param {{ title: string, actions?: Child }} heading
 * @param {...Child} children
 */
export function section({ title, actions }, ...children) {
  const header = h("div", { class: "row spread" }, h("h2", null, title), actions && h("div", { class: "row" }, actions));
  return h("section", { class: "titled", "aria-label": title, tabindex: -1 }, header, ...children);
}

/**
 * Replace what an element holds, and keep the focus in the section that had it.
 * @param {Element} element
 * @param {Child} content
 */
export function redraw(element, content) {
  const hadFocus = element.contains(document.activeElement);
  const title = document.activeElement?.closest("section")?.ariaLabel;
  fill(element, content);
  if (!hadFocus) return;
  const same = [...element.querySelectorAll("section")].find((each) => each.ariaLabel === title);
  (same ?? document.querySelector("main"))?.focus({ preventScroll: true });
}

let isSwitchingTabs = false;

/**
 * Make links to the parts of a page.
 * @param {{ label: string, href: string, current: boolean }[]} entries
 */
export function tabs(entries) {
  const links = entries.map(({ label, href, current }) =>
    h("a", { href, "aria-current": current && "page", onclick: () => (isSwitchingTabs = !current) }, label),
  );
  return h("nav", { class: "page-tabs", "aria-label": "Parts of this page" }, links);
}

/**
 * Give the focus back to a tab that was just followed, as that built the page anew.
 * @param {Element} root
 */
export function refocusTab(root) {
  const current = root.querySelector(".page-tabs [aria-current]");
  if (isSwitchingTabs && current instanceof HTMLElement) current.focus({ preventScroll: true });
  isSwitchingTabs = false;
}

/**
 * Make a framed list, or say that it has nothing.
 * @param {Node[]} entries
 * @param {string} whenEmpty
 */
export function entryList(entries, whenEmpty) {
  return entries.length ? h("ul", { class: "entries" }, entries) : nothingYet(whenEmpty);
}

/** @param {string} message */
export function nothingYet(message) {
  return h("p", { class: "nothing-yet" }, message);
}

/**
 * @param {{ name: Child, badges?: Child, actions?: Child }} heading
 * @param {...Child} details
 */
export function entry({ name, badges, actions }, ...details) {
  const title = h("div", { class: "row entry-title" }, h("strong", null, name), badges);
  const header = h("div", { class: "row entry-header" }, title, actions && h("div", { class: "row" }, actions));
  return h("li", { class: "entry" }, header, ...details);
}

/**
 * Fill a list a hundred items at a time, so that a long one costs no more than is looked at.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} show
 */
export function inBatches(list, items, show) {
  let shown = 0;
  const more = button("", () => addBatch()[0]?.querySelector("a")?.focus(), "small show-more");
  function addBatch() {
    const batch = items.slice(shown, (shown += 100)).map(show);
    list.append(...batch);
    more.hidden = shown >= items.length;
    fill(more, `Show more (${number(items.length - shown)} left)`);
    return batch;
  }
  addBatch();
  return [list, more];
}

/**
 * Give a control a fuller name for screen readers, where a list has many with one label.
 * @param {string} name
 * @param {HTMLElement} control
 */
export function named(name, control) {
  control.ariaLabel = name;
  return control;
}
