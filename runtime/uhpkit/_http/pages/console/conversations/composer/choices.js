/** Chooses what a task runs on. A list is shown only where it offers a choice. */

import { api, path } from "../../shell/api.js";
import { fill, h } from "../../shell/dom.js";
import { slot } from "../../shell/storage.js";

/**
 * @typedef {{ id: string, name: string, disabled?: boolean }} Option
 * @typedef {{ environment?: string | null, model?: string }} Preferred
 */

/** One labelled list. */
class Choice {
  select = h("select");

  /** @param {string} label */
  constructor(label) {
    this.select.ariaLabel = label;
    this.element = h("label", { class: "choice", hidden: true }, h("span", null, label), this.select);
  }

  /**
   * @param {Option[]} options
   * @param {...(string | null | undefined)} wanted The first of these that is on offer is chosen.
   */
  offer(options, ...wanted) {
    fill(this.select, options.map(({ id, name, disabled }) => h("option", { value: id, disabled }, name)));
    const chosen = wanted.find((id) => options.some((option) => option.id === id && !option.disabled));
    if (chosen) this.select.value = chosen;
    this.element.hidden = options.length < 2;
  }
}

export class Choices {
  #harness = new Choice("Harness");
  #model = new Choice("Model");
  #environment = new Choice("Environment");
  #memory = new Choice("Memory");
  element = h("div", { class: "task-choices" }, [this.#harness, this.#model, this.#environment, this.#memory].map((each) => each.element));
  #isFirstTurn = true;
  #screen;

  /**
   * @param {import("../../shell/router.js").Screen} screen
   * @param {(error: unknown) => void} report
   */
  constructor(screen, report) {
    this.#screen = screen;
    this.#harness.select.addEventListener("change", () => {
      this.#lastHarness.set(this.#harness.select.value);
      this.#loadForHarness().catch(report);
    });
  }

  get #lastHarness() {
    return slot(this.#screen.identity.principal, "harness");
  }

  /**
   * Offer all that a new session can choose.
   * @param {Option[]} harnesses
   */
  async loadForNew(harnesses) {
    this.#harness.offer(harnesses, this.#screen.query.get("harness"), this.#lastHarness.get());
    this.#harness.element.hidden = !harnesses.length; // Even the only one says who will answer.
    await Promise.all([this.#loadForHarness(), this.#loadEnvironments()]);
  }

  /**
   * Offer what a session's later turns can still choose.
   * @param {Option} harness
   * @param {Preferred} preferred What its last turn used.
   */
  async loadForSession(harness, { model, environment }) {
    this.#harness.offer([harness]);
    this.keepOnlyLaterChoices();
    await Promise.all([this.#loadForHarness(model), this.#loadEnvironments(environment)]);
  }

  /** A session's harness and memory never change. */
  keepOnlyLaterChoices() {
    this.#isFirstTurn = false;
    this.#harness.element.hidden = true;
    this.#memory.offer([]);
  }

  /** Return the fields of a request that say what was chosen. */
  fields() {
    const metadata = {
      harness_id: this.#harness.select.value || undefined,
      environment: this.#environment.select.value || undefined,
      memory: this.#memory.select.value || undefined,
    };
    // With no choice to make, the harness's own default stands.
    return { model: this.#model.element.hidden ? undefined : this.#model.select.value, metadata };
  }

  /** @param {string} [preferredModel] */
  async #loadForHarness(preferredModel) {
    const { capabilities, signal } = this.#screen;
    const id = this.#harness.select.value;
    this.#model.offer([]);
    this.#memory.offer([]);
    if (!id) return;
    const [listed, memories] = await Promise.all([
      api.get(path`v1/harnesses/${id}/models`, { signal }),
      this.#isFirstTurn && capabilities.memories ? memoriesOf(id, signal) : [],
    ]);
    if (id !== this.#harness.select.value) return;
    /** @type {{ id: string, label?: string, available: boolean }[]} */
    const models = listed.models;
    const options = models.map((each) => ({ id: each.id, name: each.label || each.id, disabled: !each.available }));
    this.#model.offer(options, preferredModel, listed.default);
    if (this.#isFirstTurn) this.#memory.offer([{ id: "", name: "Default" }, ...memories]);
  }

  /** @param {string | null} [preferred] */
  async #loadEnvironments(preferred) {
    const { capabilities, signal } = this.#screen;
    if (!capabilities.environments) return;
    /** @type {{ environments: (Option & { version?: number | null })[] }} */
    const { environments } = await api.get("v1/environments", { signal });
    const built = environments.filter(({ version }) => version);
    this.#environment.offer([{ id: "", name: "Default" }, ...built], preferred);
  }
}

/**
 * Return the memories that a harness's agent was granted, and those under them.
 * @param {string} harnessId
 * @param {AbortSignal} signal
 * @returns {Promise<Option[]>}
 */
async function memoriesOf(harnessId, signal) {
  /** @type {{ data: Option[] }} */
  const { data: granted } = await api.get(path`v1/harnesses/${harnessId}/memories`, { signal });
  const trees = granted.map(async (memory) => {
    // The agent may have been granted one that the person cannot read, and so cannot choose.
    const below = await api.get("v1/memories", { query: { ancestor: memory.id }, signal }).catch(() => null);
    return below ? [memory, ...below.data] : [];
  });
  const all = (await Promise.all(trees)).flat();
  return [...new Map(all.map((memory) => [memory.id, memory])).values()];
}
