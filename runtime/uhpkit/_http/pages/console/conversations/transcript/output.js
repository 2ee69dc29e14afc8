/** Shows a response's output, from its events or from its final items. */

import { h } from "../../shell/dom.js";
import { textOf } from "../protocol.js";
import { RichText } from "./rich-text.js";
import { ReasoningView, ToolView } from "./steps.js";

/** @import { Item, Response, StreamEvent } from "../protocol.js" */

const DELTAS = ["response.output_text.delta", "response.reasoning_summary_text.delta"];

export class OutputView {
  element = h("div", { class: "output-items" });
  /** @type {Map<number, RichText | ReasoningView>} By their index in the output. */
  #texts = new Map();
  /** @type {Map<string, ToolView>} */
  #openCalls = new Map();
  /** @type {Promise<void>[]} */
  #rendering = [];
  /** How many items are whole. They end in the order of the output. */
  #done = 0;

  /**
   * Take the next events, with one write for each run of deltas.
   * @param {StreamEvent[]} events
   */
  apply(events) {
    let run = "";
    events.forEach(({ type, output_index: index, item, delta }, at) => {
      if (DELTAS.includes(type)) {
        run += delta;
        if (events[at + 1]?.type === type) return;
        this.#texts.get(index)?.append(run);
        run = "";
      } else if (type === "response.output_item.added") this.#open(index, item);
      else if (type === "response.output_item.done") this.#close(index, item);
    });
  }

  /**
   * Show whatever the events have not. It resolves when the Markdown is in place.
   * @param {Response} response
   */
  async finish({ output }) {
    output.forEach((item, index) => {
      if (index >= this.#done) this.#close(index, item);
    });
    for (const call of this.#openCalls.values()) call.finish(null);
    await Promise.all(this.#rendering);
  }

  /**
   * @param {number} index
   * @param {Item} item
   */
  #open(index, { type }) {
    if (this.#texts.has(index) || (type !== "message" && type !== "reasoning")) return;
    const view = type === "message" ? new RichText() : new ReasoningView();
    this.#texts.set(index, view);
    this.element.append(view.element);
  }

  /**
   * @param {number} index
   * @param {Item} item
   */
  #close(index, item) {
    this.#done = index + 1;
    this.#open(index, item);
    if (item.type === "message" || item.type === "reasoning") {
      const view = this.#texts.get(index);
      // A message with no text only cites files.
      if (!textOf(item)) view?.element.remove();
      else if (view) this.#rendering.push(view.finish(textOf(item)));
    } else if (item.type === "function_call") {
      const view = new ToolView(item);
      this.#openCalls.set(item.call_id, view);
      this.element.append(view.element);
    } else if (item.type === "function_call_output") {
      this.#openCalls.get(item.call_id)?.finish(item);
      this.#openCalls.delete(item.call_id);
    } else if (item.type === "input_request") {
      // The message before a question only repeats it, for clients that show nothing else.
      this.#texts.get(index - 1)?.element.remove();
    }
  }
}
