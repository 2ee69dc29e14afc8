/** The memories that a harness's agent has been given, and which of them is its default. */

import { entry, entryList, named, section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { badge, button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { load } from "../shell/states.js";

/** @typedef {{ id: string, name: string, privileges: string[], default: boolean }} GivenMemory */

/**
 * These settings are each principal's own, so a published harness has them too.
 * @param {import("../shell/router.js").Screen} screen
 * @param {string} harnessId
 */
export function memoriesSection({ signal, canWrite }, harnessId) {
  const target = path`v1/harnesses/${harnessId}/memories`;
  const body = h("div");
  const element = section({ title: "Memories" }, body);

  /** @param {{ data: GivenMemory[] }} agent */
  const list = ({ data }) => entryList(data.map(memoryEntry), "No memories. Give it one from that memory's Access tab.");

  /** @param {GivenMemory} memory */
  function memoryEntry(memory) {
    async function toggle() {
      fill(body, list(await api.put(target, { json: { default_memory_id: memory.default ? null : memory.id } })));
      element.focus({ preventScroll: true });
    }
    const label = memory.default ? "Clear default" : "Make default";
    const isOffered = canWrite && (memory.default || memory.privileges.includes("write"));
    return entry({
      name: h("a", { href: href("memories", memory.id) }, memory.name),
      badges: [h("span", { class: "muted small" }, memory.privileges.join(", ")), memory.default && badge("Default", "accent")],
      actions: isOffered && named(`${label}: ${memory.name}`, button(label, toggle, "quiet small")),
    });
  }

  load(body, signal, async () => list(await api.get(target, { signal })));
  return element;
}
