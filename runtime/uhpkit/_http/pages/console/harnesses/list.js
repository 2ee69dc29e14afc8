/** Shows every harness as a card. */

import { inBatches } from "../parts/layout.js";
import { api } from "../shell/api.js";
import { badge, page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { href } from "../shell/router.js";
import { empty } from "../shell/states.js";
import { mayChange } from "./harness.js";

/** @param {import("../shell/router.js").Screen} screen */
export async function showHarnesses(screen) {
  const { harnesses } = await api.get("v1/harnesses", { signal: screen.signal });
  const create = mayChange(screen) && h("a", { class: "button primary", href: href("harnesses", "new") }, icon("plus"), "New harness");
  fill(
    screen.root,
    page(
      { title: "Harnesses", subtitle: "Each is an agent with its own prompt, model and tools.", actions: create },
      harnesses.length
        ? inBatches(h("div", { class: "grid" }), harnesses, card)
        : empty("No harnesses yet", "A harness says which agent answers a conversation, and how."),
    ),
  );
}

/** @param {import("./harness.js").Harness} harness */
function card(harness) {
  const tally = Object.entries({ skill: harness.skills, "MCP server": harness.mcpServers, plugin: harness.plugins })
    .flatMap(([noun, items]) => (items?.length ? [count(items.length, noun)] : []))
    .join(" · ");
  return h(
    "a",
    { class: "card summary", href: href("harnesses", harness.id) },
    h(
      "div",
      null,
      h("div", { class: "row spread" }, h("h2", { class: "clamped" }, harness.name), harness.uhpkit_published && badge("Published", "accent")),
      h("p", { class: "muted small" }, [harness.baseLabel, harness.defaultModel].filter(Boolean).join(" · ")),
    ),
    harness.systemPrompt && h("p", { class: "clamped" }, harness.systemPrompt.slice(0, 400)),
    h("p", { class: "muted small tally" }, tally || "No skills, MCP servers or plugins"),
  );
}
