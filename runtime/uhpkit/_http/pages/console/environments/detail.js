/** Shows one environment, with a tab each for its source, builds and details. */

import { inBatches, refocusTab, section, tabs } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { button, facts, page } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { count, words } from "../shell/format.js";
import { href, navigate } from "../shell/router.js";
import { empty, messageOf, toast } from "../shell/states.js";
import { buildLog } from "./build-log.js";
import { askForSettings } from "./settings-dialog.js";
import { sourceSection } from "./source.js";
import { environmentBadge, isBuilding, poll } from "./status.js";
import { versionsSection } from "./versions.js";

/**
 * @typedef {import("./screen.js").Environment} Environment
 * @typedef {import("../shell/router.js").Screen} Screen
 */

const TABS = ["source", "builds", "details"];

/**
 * @param {Screen} screen
 * @param {string} id
 */
export async function showEnvironment(screen, id) {
  const { signal, parts } = screen;
  const read = () => api.get(path`v1/environments/${id}`, { signal });
  /** @type {Environment} */
  const environment = await read();
  const latest = environment.versions.at(-1)?.version;
  const tab = TABS.find((each) => each === parts[1]) ?? (latest ? "builds" : "source");
  const shownVersion = Number(parts[2]) || latest;
  const status = h("span", { class: "row" });
  const versions = h("div");
  const build = button("Build", () => startBuild(id, signal), "primary");

  /**
   * Show what a build or an activation changes, and say whether more is to come.
   * @param {Environment} now
   */
  function update(now) {
    fill(status, environmentBadge(now), now.version ? `Version ${now.version} is active` : "Tasks can use it once it is built");
    versionsSection(versions, now, { shownVersion, onActivated: screen.canWrite ? update : null });
    build.disabled = isBuilding(now);
    return isBuilding(now);
  }

  async function content() {
    if (tab === "source") return sourceSection(screen, id);
    if (tab === "details") return details(environment, signal);
    if (!shownVersion) return empty("No builds yet", "A build installs the source's dependencies, and makes a version that tasks can use.");
    return [await buildLog(id, shownVersion, signal), versions];
  }

  screen.setTitle(environment.name);
  const back = { href: href("environments"), label: "Environments" };
  fill(
    screen.root,
    page(
      { title: environment.name, subtitle: status, back, actions: screen.canWrite && [build, ...actions(screen, environment)] },
      tabs(TABS.map((each) => ({ label: words(each), href: href("environments", id, each), current: each === tab }))),
      await content(),
    ),
  );
  refocusTab(screen.root);
  if (update(environment)) {
    poll(signal, async () => update(await read()), (error, willRetry) => willRetry || fill(status, messageOf(error)));
  }
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function startBuild(id, signal) {
  const { version } = await api.post(path`v1/environments/${id}/build`);
  if (!signal.aborted) navigate("environments", id, "builds", version);
}

/**
 * @param {Screen} screen
 * @param {Environment} environment
 */
function actions({ refresh }, environment) {
  async function edit() {
    if (!(await askForSettings(environment))) return;
    toast("Saved. Changes to packages take effect with the next build.");
    refresh();
  }
  return [button("Edit", edit), button("Delete", () => askToDelete(environment), "danger")];
}

/**
 * @param {Environment} environment
 * @param {AbortSignal} signal
 */
async function details({ id, description, mount, entry, runtime, declared, packages }, signal) {
  /** @type {{ harnesses: { id: string, name: string }[] }} */
  const { harnesses } = await api.get(path`v1/environments/${id}/harnesses`, { signal });
  const users = harnesses.map((each) => h("p", null, h("a", { href: href("harnesses", each.id) }, each.name)));
  const wanted = Object.entries(declared).flatMap(([manager, list]) => list.map(({ spec }) => `${spec} (${manager})`));
  const settings = facts([
    ["Description", description && h("span", { class: "prewrap" }, description)],
    ["Mounted at", h("code", null, mount)],
    ["Entry command", entry && h("code", null, entry)],
    ["Python", runtime?.python],
    ["Declared", wanted.join(", ")],
    ["Used by", users.length ? users : "No harness"],
    ["Id", h("code", null, id)],
  ]);
  const installed = inBatches(h("ul", { class: "installed-packages" }), packages, ({ manager, name, version }) =>
    h("li", null, name, " ", h("span", { class: "muted" }, version, ` (${manager})`)),
  );
  return [h("div", { class: "card" }, settings), packages.length > 0 && section({ title: "Installed packages" }, installed)];
}

/** @param {Environment} environment */
async function askToDelete({ id, name }) {
  const { harnesses } = await api.get(path`v1/environments/${id}/harnesses`);
  const inUse = harnesses.length > 0 && ` It is used by ${count(harnesses.length, "harness", "harnesses")}.`;
  const isDeleted = await confirm({
    title: "Delete this environment?",
    message: [h("strong", null, name), " will be gone, with its source and all of its versions.", inUse],
    action: "Delete environment",
    submit: () => api.delete(path`v1/environments/${id}`),
  });
  if (!isDeleted) return;
  toast("Environment deleted.");
  navigate("environments");
}
