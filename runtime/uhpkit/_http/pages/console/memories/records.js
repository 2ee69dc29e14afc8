/** A memory's records: a page at a time, or those that a search finds. */

import { checkbox, labelled } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { button } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { href } from "../shell/router.js";
import { announce, empty, load } from "../shell/states.js";
import { explainDegraded } from "./degraded.js";
import { recordEntry } from "./record.js";

/**
 * @typedef {import("./record.js").MemoryRecord} MemoryRecord
 * @typedef {{ id: string, include: "all" | "active", signal: AbortSignal }} Scope
 */

const MAX_RESULTS = 50;

/** @param {import("./screen.js").Visit} visit */
export function recordsTab({ screen, memory }) {
  const words = h("input", {
    type: "search",
    maxlength: 4000,
    value: screen.query.get("q"),
    "aria-label": "Search this memory and those inside it",
    placeholder: "Search records",
  });
  const all = checkbox(screen.query.has("all"));
  const results = h("div", { class: "stack" });
  let latest = new AbortController();

  function update() {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([screen.signal, latest.signal]);
    const text = words.value.trim();
    // The address has the search, so that going back from a record returns to it.
    const query = String(new URLSearchParams({ ...(text && { q: text }), ...(all.checked && { all: "1" }) }));
    if (!signal.aborted) history.replaceState(null, "", href("memories", memory.id) + (query && `?${query}`));
    /** @type {Scope} */
    const scope = { id: memory.id, include: all.checked ? "all" : "active", signal };
    load(results, signal, () => (text ? found(scope, text) : pages(scope)));
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    update();
  }

  all.addEventListener("change", update);
  words.addEventListener("input", () => words.value || update());
  update();
  const submit = h("button", { class: "button" }, icon("search"), "Search");
  return [h("form", { class: "row memory-search", role: "search", onsubmit }, words, submit, labelled(all, "Include forgotten")), results];
}

/** @param {Scope} scope */
async function pages({ id, include, signal }) {
  const list = h("ul", { class: "entries", "aria-label": "Records" });
  const more = button("Show more", async () => (await addPage())[0]?.querySelector("a")?.focus(), "small show-more");
  /** @type {string | null | undefined} */
  let cursor;
  async function addPage() {
    /** @type {{ data: MemoryRecord[], next?: string | null }} */
    const { data, next } = await api.get(path`v1/memories/${id}/records`, { signal, query: { include, cursor } });
    const entries = data.map((record) => recordEntry(record));
    list.append(...entries);
    cursor = next;
    more.hidden = !next;
    return entries;
  }
  if ((await addPage()).length) return [list, more];
  return empty("No records yet", "Facts, notes and files that you or an agent add will be listed here.");
}

/**
 * @param {Scope} scope
 * @param {string} text
 */
async function found({ id, include, signal }, text) {
  // `text` is matched by its words, and `query` by its meaning.
  const json = { text, query: text, include, limit: MAX_RESULTS };
  /** @type {{ results: { record: MemoryRecord, memory: { id: string, name: string }, why?: string[] }[], degraded: string[] }} */
  const { results, degraded } = await api.post(path`v1/memories/${id}/recall`, { json, signal });
  announce(count(results.length, "result"));
  const entries = results.map(({ record, memory, why }) => {
    const notes = [memory.id !== id && `in ${memory.name}`, why?.includes("contradicts") && "contradicts another result"];
    return recordEntry(record, notes.filter(Boolean).join(" · "));
  });
  return [
    degraded.map((code) => h("p", { class: `alert ${code.endsWith(":not_supported") ? "" : "warning"}` }, explainDegraded(code), " ", h("code", null, code))),
    entries.length ? h("ul", { class: "entries", "aria-label": "Results" }, entries) : empty("Nothing matches", "Try fewer words, or other ones."),
    entries.length >= MAX_RESULTS && h("p", { class: "hint" }, `These are the best ${MAX_RESULTS} matches.`),
  ];
}
