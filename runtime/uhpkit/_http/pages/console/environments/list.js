/** Shows every environment as a card. */

import { inBatches } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { button, page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { bytes, count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { href, navigate } from "../shell/router.js";
import { empty, messageOf } from "../shell/states.js";
import { askForSettings } from "./settings-dialog.js";
import { environmentBadge, isBuilding, poll } from "./status.js";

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
        ? inBatches(h("div", { class: "grid" }), environments, (each) => followedCard(each, signal))
        : empty("No environments yet", "Build one once, and every task that names it starts with the same code and tools."),
    ),
  );
}

/**
 * Make a card that keeps up with a running build.
 * @param {import("./screen.js").Environment} environment
 * @param {AbortSignal} signal
 */
function followedCard(environment, signal) {
  const card = h("a", { class: "card summary", href: href("environments", environment.id) }, summary(environment));
  async function check() {
    const now = await api.get(path`v1/environments/${environment.id}`, { signal });
    if (!isBuilding(now)) fill(card, summary(now));
    return isBuilding(now);
  }
  if (isBuilding(environment)) poll(signal, check, (error, willRetry) => willRetry || fill(card, messageOf(error)));
  return card;
}

/** @param {import("./screen.js").Environment} environment */
function summary(environment) {
  const { name, description, mount, version, files } = environment;
  const tally = [version && `Version ${version}`, count(files.count, "file"), bytes(files.bytes)];
  return [
    h(
      "div",
      null,
      h("div", { class: "row spread" }, h("h2", { class: "clamped" }, name), environmentBadge(environment)),
      h("code", { class: "muted" }, mount),
    ),
    description && h("p", { class: "clamped" }, description.slice(0, 400)),
    h("p", { class: "muted small tally" }, tally.filter(Boolean).join(" · ")),
  ];
}
