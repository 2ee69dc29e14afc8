/** Shows every environment as a card. */

import { inBatches } from "../parts/layout.js";
import { api } from "../shell/api.js";
import { button, page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { bytes, count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { href, navigate } from "../shell/router.js";
import { empty } from "../shell/states.js";
import { askForSettings } from "./settings-dialog.js";
import { environmentBadge } from "./status.js";

/** @param {import("../shell/router.js").Screen} screen */
export async function showEnvironments({ root, signal, canWrite }) {
  const { environments } = await api.get("v1/environments", { signal });
  async function create() {
    const created = await askForSettings();
    if (created) navigate("environments", created.id);
  }
  const actions = canWrite && button([icon("plus"), "New environment"], create, "primary");
  fill(
    root,
    page(
      { title: "Environments", subtitle: "Each is a project's files with its dependencies installed.", actions },
      environments.length
        ? inBatches(h("div", { class: "grid" }), environments, card)
        : empty("No environments yet", "Build one once, and every task that names it starts with the same code and tools."),
    ),
  );
}

/** @param {import("./screen.js").Environment} environment */
function card(environment) {
  const { id, name, description, mount, version, files } = environment;
  const tally = [version && `Version ${version}`, count(files.count, "file"), bytes(files.bytes)];
  return h(
    "a",
    { class: "card summary", href: href("environments", id) },
    h(
      "div",
      null,
      h("div", { class: "row spread" }, h("h2", { class: "clamped" }, name), environmentBadge(environment)),
      h("code", { class: "muted" }, mount),
    ),
    description && h("p", { class: "clamped" }, description.slice(0, 400)),
    h("p", { class: "muted small tally" }, tally.filter(Boolean).join(" · ")),
  );
}
