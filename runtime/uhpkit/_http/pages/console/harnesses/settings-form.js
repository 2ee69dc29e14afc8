/** The form that creates a harness, or edits its prompt, model and limits. */

import { options, select } from "../parts/inputs.js";
import { api, path } from "../shell/api.js";
import { field, form, page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href, navigate } from "../shell/router.js";
import { empty, toast } from "../shell/states.js";
import { changeHarness, mayChange } from "./harness.js";

/**
 * @typedef {import("./harness.js").Harness} Harness
 * @typedef {Record<string, { default: string, models: { id: string, available: boolean }[] }>} Bases
 */

const LABELS = {
  name: "Name",
  defaultModel: "Model",
  systemPrompt: "System prompt",
  environment: "Environment",
  maxStep: "Step limit",
  timeoutSeconds: "Time limit in seconds",
  disabledTools: "Disabled tools",
};

/** @typedef {keyof typeof LABELS} Setting */

/**
 * @param {import("../shell/router.js").Screen} screen
 * @param {string} [id] None for a new harness.
 */
export async function showSettingsForm(screen, id) {
  const { signal, capabilities } = screen;
  /** @type {[Harness | undefined, { backends: Bases }, { environments: { id: string, name: string }[] } | null]} */
  const [old, { backends }, listed] = await Promise.all([
    id ? api.get(path`v1/harnesses/${id}`, { signal }) : undefined,
    api.get("v1/models", { signal }),
    capabilities.environments ? api.get("v1/environments", { signal }) : null,
  ]);
  const title = old ? "Edit harness" : "New harness";
  const back = old ? { href: href("harnesses", old.id), label: old.name.slice(0, 80) } : { href: href("harnesses"), label: "Harnesses" };
  screen.setTitle(title);
  if (!mayChange(screen, old)) {
    return fill(screen.root, page({ title, back }, empty("This is read-only", "Your token, or this server, does not allow the change.")));
  }

  const name = h("input", { required: true, value: old?.name });
  const base = select((old ? [old.base] : Object.keys(backends)).map((each) => [each, each]));
  base.disabled = Boolean(old);
  const model = modelChooser(base, backends, old?.defaultModel);
  const prompt = h("textarea", { rows: 6, value: old?.systemPrompt });
  const environment = environmentChooser(listed?.environments ?? [], old?.environment);
  const steps = h("input", { type: "number", min: 0, value: old?.maxStep, placeholder: "Default" });
  const seconds = h("input", { type: "number", min: 1, value: old?.timeoutSeconds, placeholder: "Default" });
  const tools = h("input", { value: old?.disabledTools?.join(", "), autocapitalize: "off" });

  const entered = () => ({
    name: name.value,
    defaultModel: model.value(),
    systemPrompt: prompt.value,
    environment: environment.value,
    maxStep: steps.value ? steps.valueAsNumber : null,
    timeoutSeconds: seconds.value ? seconds.valueAsNumber : null,
    disabledTools: tools.value.split(",").map((each) => each.trim()).filter(Boolean),
  });
  const edit = old && editFrom(old, entered);

  async function submit() {
    const saved = await (old && edit ? changeHarness(old.id, edit) : api.post("v1/harnesses", { json: { base: base.value, ...entered() } }));
    toast(old ? "Harness saved." : "Harness created.");
    if (!signal.aborted) navigate("harnesses", saved.id);
  }

  const fields = form(
    submit,
    field(LABELS.name, name),
    h(
      "div",
      { class: "side-by-side" },
      field("Base", base, "The agent that it runs. This cannot change."),
      model.element,
      listed && field(LABELS.environment, environment, "Files and packages for its tasks."),
    ),
    field(LABELS.systemPrompt, prompt, "Instructions that the agent gets with every task."),
    h(
      "div",
      { class: "side-by-side" },
      field(LABELS.maxStep, steps),
      field(LABELS.timeoutSeconds, seconds),
      field(LABELS.disabledTools, tools, "Names, with commas between them."),
    ),
    h(
      "div",
      { class: "row end" },
      h("a", { class: "button", href: back.href }, "Cancel"),
      h("button", { class: "button primary" }, old ? "Save" : "Create harness"),
    ),
  );
  const subtitle = !old && "You can add plugins, skills and MCP servers once it exists.";
  fill(screen.root, page({ title, subtitle, back }, h("div", { class: "card" }, fields)));
  if (!old) name.focus();
}

/**
 * Return an edit that sets only what the person has changed in the form since now. It refuses,
 * once, to overwrite a setting that someone else has changed too.
 * @param {Harness} opened
 * @param {() => Pick<Harness, Setting>} entered
 * @returns {(current: Harness) => Partial<Harness>}
 */
function editFrom(opened, entered) {
  const untouched = entered();
  let known = opened;
  /** @type {(a: Partial<Harness>, b: Partial<Harness>, setting: Setting) => boolean} */
  const differ = (a, b, setting) => JSON.stringify(a[setting]) !== JSON.stringify(b[setting]);
  return (current) => {
    const values = entered();
    const changed = /** @type {Setting[]} */ (Object.keys(LABELS)).filter((each) => differ(values, untouched, each));
    const contested = changed.filter((each) => differ(current, known, each) && differ(current, values, each));
    if (contested.length) {
      known = current;
      const names = contested.map((each) => LABELS[each]).join(", ");
      throw new Error(`Someone else has changed this meanwhile: ${names}. Save again to replace theirs with yours.`);
    }
    return Object.fromEntries(changed.map((each) => [each, values[each]]));
  };
}

/**
 * Offer the chosen base's models, and a way to name another, as some bases run any.
 * @param {HTMLSelectElement} base
 * @param {Bases} bases
 * @param {string} [current]
 */
function modelChooser(base, bases, current) {
  const listed = select([]);
  const other = h("input", { "aria-label": "Id of the model", placeholder: "The model's id", autocapitalize: "off" });
  const element = field(LABELS.defaultModel, listed);
  element.append(other);
  function offerModels() {
    const models = bases[base.value]?.models ?? [];
    const labels = new Map(models.map(({ id, available }) => [id, available ? id : `${id} (unavailable)`]));
    if (current && !labels.has(current)) labels.set(current, current);
    fill(listed, options([...labels, ["", "Another model…"]]));
    if (current) listed.value = current;
    offerOther();
  }
  function offerOther() {
    other.hidden = listed.value !== "";
  }
  base.addEventListener("change", offerModels);
  listed.addEventListener("change", offerOther);
  offerModels();
  return { element, value: () => listed.value || other.value.trim() };
}

/**
 * @param {{ id: string, name: string }[]} environments
 * @param {string} [current]
 */
function environmentChooser(environments, current = "") {
  const labels = new Map([["", "None"]]);
  for (const { id, name } of environments) labels.set(id, name);
  if (!labels.has(current)) labels.set(current, "One that has been deleted");
  return select([...labels], current);
}
