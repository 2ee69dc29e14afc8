/** Shows one harness: its settings, and all that it gives its agent. */

import { redraw, section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { button, facts, page } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { count, number } from "../shell/format.js";
import { href, navigate } from "../shell/router.js";
import { toast } from "../shell/states.js";
import { changeHarness, mayChange } from "./harness.js";
import { mcpServersSection } from "./mcp-servers.js";
import { memoriesSection } from "./memories.js";
import { pluginsSection } from "./plugins.js";
import { skillsSection } from "./skills.js";

/**
 * @typedef {import("./harness.js").Harness} Harness
 * @typedef {import("../shell/router.js").Screen} Screen
 *
 * @typedef {object} Editor
 * @property {(edit: (current: Harness) => Partial<Harness>) => Promise<Harness>} save
 * @property {() => void} show Shows what was saved. Call it once any dialog has given the focus back.
 */

/**
 * @param {Screen} screen
 * @param {string} id
 */
export async function showHarness(screen, id) {
  const { root, signal, capabilities } = screen;
  /** @type {Harness} */
  let harness = await api.get(path`v1/harnesses/${id}`, { signal });
  const environment = capabilities.environments && harness.environment && (await environmentLink(harness.environment, signal));
  const memories = capabilities.memories && memoriesSection(screen, harness.id);
  /** @type {Editor | null} */
  const editor = mayChange(screen, harness) ? { save: async (edit) => (harness = await changeHarness(id, edit)), show } : null;

  function show() {
    const back = { href: href("harnesses"), label: "Harnesses" };
    const published = "This harness is published by the server's operator. You can use it, but not change it.";
    redraw(
      root,
      page(
        { title: harness.name, back, actions: actions(screen, harness) },
        harness.uhpkit_published && h("p", { class: "alert accent" }, published),
        overview(harness, environment),
        capabilities.plugins && pluginsSection(harness, editor),
        skillsSection(harness, editor),
        mcpServersSection(harness, editor),
        memories,
      ),
    );
  }

  screen.setTitle(harness.name);
  show();
}

/**
 * @param {Screen} screen
 * @param {Harness} harness
 */
function actions(screen, harness) {
  const conversation = `${href("conversations")}?${new URLSearchParams({ harness: harness.id })}`;
  return [
    screen.canWrite && h("a", { class: "button primary", href: conversation }, "Start a conversation"),
    mayChange(screen, harness) && [
      h("a", { class: "button", href: href("harnesses", harness.id, "edit") }, "Edit"),
      button("Delete", () => askToDelete(harness), "danger"),
    ],
  ];
}

/**
 * @param {Harness} harness
 * @param {import("../shell/dom.js").Child} environment
 */
function overview(harness, environment) {
  const settings = facts([
    ["Base", harness.baseLabel],
    ["Model", harness.defaultModel],
    ["Environment", environment],
    ["Step limit", typeof harness.maxStep === "number" && number(harness.maxStep)],
    ["Time limit", harness.timeoutSeconds ? count(harness.timeoutSeconds, "second") : null],
    ["Disabled tools", harness.disabledTools?.join(", ")],
    ["Id", h("code", null, harness.id)],
  ]);
  const prompt = harness.systemPrompt && h("pre", { class: "prewrap long-text", tabindex: 0 }, harness.systemPrompt);
  return [h("div", { class: "card" }, settings), prompt && section({ title: "System prompt" }, prompt)];
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function environmentLink(id, signal) {
  /** @type {{ environments: { id: string, name: string }[] }} */
  const { environments } = await api.get("v1/environments", { signal });
  const found = environments.find((each) => each.id === id);
  return found ? h("a", { href: href("environments", id) }, found.name) : "One that has been deleted";
}

/** @param {Harness} harness */
async function askToDelete({ id, name }) {
  const isDeleted = await confirm({
    title: "Delete this harness?",
    message: [h("strong", null, name), " and its credentials will be gone. Its conversations stay, but cannot be continued."],
    action: "Delete harness",
    submit: () => api.delete(path`v1/harnesses/${id}`),
  });
  if (!isDeleted) return;
  toast("Harness deleted.");
  navigate("harnesses");
}
