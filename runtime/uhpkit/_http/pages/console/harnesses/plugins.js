/** A harness's plugins: what each brings, what is wrong with it, and installing one. */

import { leftOutNote, screenFolder, toBundle } from "../parts/folders.js";
import { picker } from "../parts/inputs.js";
import { entry, entryList, section } from "../parts/layout.js";
import { badge, facts } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { messageOf, toast } from "../shell/states.js";
import { componentActions, offBadge, saveOrAskToReplace, withAdded } from "./components.js";

/** @typedef {import("./detail.js").Editor} Editor */

/**
 * @param {import("./harness.js").Harness} harness
 * @param {Editor | null} editor
 */
export function pluginsSection({ plugins = [] }, editor) {
  // A reason can be long and names a file to mend, so it stays in sight.
  const problem = h("p", { class: "alert danger", role: "alert" });
  const actions =
    editor &&
    picker([icon("folder"), "Install from a folder"], "folder", async (files) => {
      fill(problem);
      await install(files, plugins, editor).catch((error) => fill(problem, messageOf(error)));
    });
  const entries = plugins.map((plugin) => pluginEntry(plugin, editor));
  return section({ title: "Plugins", actions }, problem, entryList(entries, "No plugins. A plugin brings skills and MCP servers in one package."));
}

/**
 * @param {import("./harness.js").Plugin} plugin
 * @param {Editor | null} editor
 */
function pluginEntry(plugin, editor) {
  const { manifest = {}, skills = [], mcpServers = [], skipped = [] } = plugin;
  /** @type {(name: string, note?: string) => Node} */
  const line = (name, note) => h("p", null, name, note && h("span", { class: "muted" }, ` — ${note}`));
  const badges = [
    manifest.version && h("span", { class: "muted small" }, manifest.version),
    offBadge(plugin),
    skipped.length > 0 && badge(count(skipped.length, "problem"), "warning"),
  ];
  return entry(
    { name: plugin.name, badges, actions: editor && componentActions(editor, "plugins", plugin) },
    manifest.description && h("p", null, manifest.description),
    facts([
      ["Skills", skills.length ? skills.map((each) => line(each.name, each.description)) : "None"],
      ["MCP servers", mcpServers.length ? mcpServers.map((each) => line(each.name, each.url ?? each.command)) : "None"],
    ]),
    skipped.map(({ path, reason }) => h("p", { class: "alert warning" }, h("code", null, path), " is not loaded. ", reason)),
  );
}

/**
 * @param {File[]} picked
 * @param {import("./harness.js").Plugin[]} installed
 * @param {Editor} editor
 */
async function install(picked, installed, editor) {
  const folder = screenFolder(picked);
  const name = await nameOf(folder);
  const files = await toBundle(folder);
  const save = () => editor.save(({ plugins }) => ({ plugins: withAdded(plugins, { name, files }) }));
  if (!(await saveOrAskToReplace(installed, name, save))) return;
  editor.show();
  toast(`Installed ${name}. ${leftOutNote(folder)}`);
}

/** @param {import("../parts/folders.js").Folder} folder */
async function nameOf({ name, files }) {
  const manifest = files.find(({ path }) => path === "plugin.json");
  if (!manifest) throw new Error(`${name} has no plugin.json. Choose the plugin's own folder.`);
  let parsed;
  try {
    parsed = JSON.parse(await manifest.file.text());
  } catch (error) {
    throw new Error(`plugin.json is not valid JSON: ${messageOf(error)}`);
  }
  if (typeof parsed?.name !== "string") throw new Error("plugin.json must give the plugin's name.");
  return /** @type {string} */ (parsed.name);
}
