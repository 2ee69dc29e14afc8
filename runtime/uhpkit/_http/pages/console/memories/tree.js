/** The tree of memories, whose levels are fetched as they are opened. */

import { inBatches } from "../parts/layout.js";
import { api } from "../shell/api.js";
import { iconButton } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { href } from "../shell/router.js";

/** @typedef {import("./screen.js").Memory} Memory */

/**
 * The ids of the open memories, which stay open from page to page.
 * @type {Set<string>}
 */
const opened = new Set();

/**
 * @param {Memory[]} tops
 * @param {AbortSignal} signal
 * @param {Memory} [current] It is marked, and the way to it is opened.
 */
export async function memoryTree(tops, signal, current) {
  for (const id of current ? [...(current.ancestors ?? []), current.id] : []) opened.add(id);

  /** @param {Memory[]} memories */
  async function level(memories) {
    const open = memories.filter((each) => opened.has(each.id) && each.children?.count);
    /** @type {Map<Memory, HTMLElement[]>} */
    const loaded = new Map();
    await Promise.all(open.map(async (each) => loaded.set(each, await levelBelow(each))));
    return inBatches(h("ul", { class: "memory-tree" }), memories, (each) => branch(each, loaded.get(each)));
  }

  /**
   * @param {Memory} memory
   * @returns {Promise<HTMLElement[]>}
   */
  async function levelBelow({ id }) {
    return level((await api.get("v1/memories", { signal, query: { parent: id } })).data);
  }

  /**
   * @param {Memory} memory
   * @param {HTMLElement[]} [children] Given if it starts open.
   */
  function branch(memory, children) {
    const below = h("div", { class: "memory-children" }, children);
    const toggle = iconButton("back", `Memories in ${memory.name}`, openOrClose, "quiet small");
    toggle.ariaExpanded = String(Boolean(children));
    async function openOrClose() {
      const opens = toggle.ariaExpanded === "false";
      fill(below, opens && (await levelBelow(memory)));
      toggle.ariaExpanded = String(opens);
      if (opens) opened.add(memory.id);
      else opened.delete(memory.id);
    }
    const records = memory.records?.count;
    const link = h(
      "a",
      { href: href("memories", memory.id), "aria-current": memory.id === current?.id && "page", title: memory.name },
      h("span", { class: "truncate memory-name" }, memory.name),
      !current && h("span", { class: "truncate muted small wide-only" }, memory.description),
      !current && typeof records === "number" && h("span", { class: "muted small memory-count" }, count(records, "record")),
    );
    return h("li", null, h("div", { class: "memory-row" }, memory.children?.count ? toggle : h("span"), link), below);
  }

  return level(tops);
}
