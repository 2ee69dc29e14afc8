/** The agent's reasoning and tool calls: one line each, which opens to show the rest. */

import { badge } from "../../shell/controls.js";
import { fill, h } from "../../shell/dom.js";
import { icon } from "../../shell/icons.js";
import { PlainText } from "./plain-text.js";

/** @import { ToolCall, ToolResult } from "../protocol.js" */

const PREVIEW_LENGTH = 160;
const MAX_FORMATTED_LENGTH = 100_000;

/** Reasoning. While it arrives, its line shows its latest words. */
export class ReasoningView {
  #body = new PlainText();
  #preview = h("span", { class: "preview truncate" });
  #length = 0;
  #latest = "";
  element = h(
    "details",
    { class: "step reasoning" },
    h("summary", null, icon("reasoning"), h("span", { class: "step-name" }, "Reasoning"), this.#preview),
    h("div", { class: "step-body" }, this.#body.element),
  );

  /** @param {string} more */
  append(more) {
    this.#body.append(more);
    this.#length += more.length;
    this.#latest = (this.#latest + more).slice(-PREVIEW_LENGTH);
    this.#preview.textContent = this.#latest.trim().split(/\n|(?<=[.!?]) /).at(-1) ?? "";
  }

  /** @param {string} whole */
  async finish(whole) {
    this.#body.append(whole.slice(this.#length));
    this.#preview.textContent = whole.slice(0, PREVIEW_LENGTH);
  }
}

/** A tool call and its result. Either may be long, so they are laid out only when it is opened. */
export class ToolView {
  #state = h("span", { class: "step-state" }, h("span", { class: "spinner", role: "img", "aria-label": "Running" }));
  #body = h("div", { class: "step-body" });
  /** @type {ToolResult | null} */
  #result = null;
  #call;

  /** @param {ToolCall} call */
  constructor(call) {
    this.#call = call;
    const summary = h(
      "summary",
      null,
      icon("tool"),
      h("span", { class: "step-name truncate" }, call.name),
      h("code", { class: "preview truncate" }, preview(call.arguments)),
      this.#state,
    );
    this.element = h("details", { class: "step tool", ontoggle: () => this.#fillBody() }, summary, this.#body);
  }

  /** @param {ToolResult | null} result Null if the task ended without one. */
  finish(result) {
    this.#result = result;
    if (!result) fill(this.#state, badge("No result"));
    else fill(this.#state, result.status === "completed" ? icon("check") : badge("Failed", "danger"));
    this.#fillBody();
  }

  #fillBody() {
    if (!this.element.open) return;
    /** @type {(label: string, text: string) => Node[]} */
    const part = (label, text) => [
      h("p", { class: "hint" }, label),
      h("div", { class: "output mono", tabindex: 0, role: "group", "aria-label": label }, new PlainText(text).element),
    ];
    fill(
      this.#body,
      part("Arguments", formatted(this.#call.arguments)),
      this.#result && part("Result", this.#result.output || "(empty)"),
    );
  }
}

/**
 * Return the values of a call's arguments, which say more at a glance than their JSON does.
 * @param {string} text
 */
function preview(text) {
  const value = parsed(text);
  const values = value ? Object.values(value) : [text];
  const shown = values.map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
  return shown.join(" ").slice(0, PREVIEW_LENGTH);
}

/** @param {string} text */
function formatted(text) {
  // JavaScript would round a long number, and the person must see what the tool was really given.
  const value = !/\d{16}/.test(text) && parsed(text);
  return value ? JSON.stringify(value, null, 2) : text;
}

/**
 * @param {string} text
 * @returns {object | null} Its value, if it is a JSON object or array that can be written again.
 */
function parsed(text) {
  if (text.length > MAX_FORMATTED_LENGTH) return null;
  try {
    const value = JSON.parse(text);
    // This throws for one that is nested too deeply.
    const isSmall = JSON.stringify(value, null, 2).length <= 2 * MAX_FORMATTED_LENGTH;
    return isSmall && typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
