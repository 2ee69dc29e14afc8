/** Memories: their tree, and beside it one memory or one of its records. */

import { refocusTab, useStyles } from "../parts/layout.js";
import { api, ApiError, path } from "../shell/api.js";
import { button, page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { empty } from "../shell/states.js";
import { memoryPage } from "./detail.js";
import { askToCreate } from "./memory-dialogs.js";
import { recordPage } from "./record-page.js";
import { memoryTree } from "./tree.js";

/**
 * @typedef {import("../shell/router.js").Screen} Screen
 * @typedef {"read" | "write" | "create" | "delete"} Privilege
 *
 * @typedef {object} Memory
 * @property {string} id
 * @property {string} name
 * @property {string} [description]
 * @property {string | null} [parent_id]
 * @property {string[]} [ancestors]
 * @property {boolean} [restricted]
 * @property {Privilege[]} privileges
 * @property {{ count?: number | null }} [records]
 * @property {{ count?: number }} [children]
 *
 * @typedef {object} Visit A memory, as the person who is signed in may use it.
 * @property {Screen} screen
 * @property {Memory} memory
 * @property {(privilege: Privilege) => boolean} may Whether both the grants and the token allow it.
 */

/** @param {Screen} screen */
export async function show(screen) {
  const { signal, parts } = screen;
  const [{ data: tops }] = await Promise.all([
    api.get("v1/memories", { signal }),
    useStyles(new URL("screen.css", import.meta.url)),
  ]);
  const [id, part, recordId] = parts;
  if (!id) return showAll(screen, tops);

  const memory = await find(id, tops, signal);
  /** @type {Visit} */
  const visit = { screen, memory, may: (privilege) => memory.privileges.includes(privilege) && (screen.canWrite || privilege === "read") };
  const [tree, content] = await Promise.all([
    memoryTree(tops, signal, memory),
    part === "records" && recordId ? recordPage(visit, recordId) : memoryPage(visit),
  ]);
  const side = h("nav", { class: "memory-side wide-only", "aria-label": "Memories" }, tree);
  fill(screen.root, h("div", { class: "memory-layout" }, side, content));
  refocusTab(screen.root);
}

/**
 * @param {Screen} screen
 * @param {Memory[]} tops
 */
async function showAll({ root, signal, canWrite }, tops) {
  const actions = canWrite && button([icon("plus"), "New memory"], () => askToCreate(), "primary");
  const content = tops.length
    ? h("nav", { class: "card memory-index", "aria-label": "Memories" }, await memoryTree(tops, signal))
    : empty("No memories yet", "An agent forgets everything when its session ends. Give it a memory, and it can keep facts for the next one.");
  fill(root, page({ title: "Memories", subtitle: "Records that outlive sessions, shared with people and agents.", actions }, content));
}

/**
 * Return a memory. One that may be written but not read is described only in its parent's list.
 * @param {string} id
 * @param {Memory[]} tops
 * @param {AbortSignal} signal
 * @returns {Promise<Memory>}
 */
async function find(id, tops, signal) {
  const top = tops.find((each) => each.id === id);
  if (top) return top;
  try {
    return await api.get(path`v1/memories/${id}`, { signal });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 403)) throw error;
    for (const level = [...tops]; level.length; ) {
      const next = /** @type {Memory} */ (level.shift());
      if (next.id === id) return next;
      if (next.children?.count) level.push(...(await api.get("v1/memories", { signal, query: { parent: next.id } })).data);
    }
    throw error;
  }
}
