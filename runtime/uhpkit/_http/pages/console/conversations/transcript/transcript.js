/** A session's turns. The latest are loaded at once, and earlier ones as the person scrolls up to them. */

import { api, path } from "../../shell/api.js";
import { button } from "../../shell/controls.js";
import { h } from "../../shell/dom.js";
import { questionOf } from "../protocol.js";
import { promptOfTurn } from "./prompt.js";
import { Scroller } from "./scroller.js";
import { TurnView } from "./turn.js";

/** @import { Response, Turn } from "../protocol.js" */

const PAGE_SIZE = 10;

export class Transcript {
  /** @type {Turn[]} Those that are not on show yet. */
  #earlier = [];
  #more = button("Show earlier turns", () => this.#showEarlier(), "small earlier");
  #turns = h("div", { class: "turns" });
  #scroller;
  #nearTop;
  #signal;
  #branch;

  /**
   * @param {() => import("./turn.js").Branch | null} branch Returns what starts a branch, if one can be made.
   * @param {AbortSignal} signal
   */
  constructor(branch, signal) {
    this.#branch = branch;
    this.#signal = signal;
    this.#more.hidden = true;
    this.#scroller = new Scroller(h("div", { class: "column" }, this.#more, this.#turns), signal);
    this.element = this.#scroller.element;
    const options = { root: this.#scroller.viewport, rootMargin: "800px 0px 0px" };
    this.#nearTop = new IntersectionObserver((entries) => {
      if (entries.at(-1)?.isIntersecting) this.#more.click();
    }, options);
    signal.addEventListener("abort", () => this.#nearTop.disconnect());
  }

  /**
   * Show the end of a session in place of what was there, and return its last turn.
   * @param {Turn[]} turns
   */
  async show(turns) {
    const views = await this.#load(turns.slice(-PAGE_SIZE));
    this.#turns.replaceChildren(...views.map(({ element }) => element));
    this.#setEarlier(turns.slice(0, -PAGE_SIZE));
    return views.at(-1) ?? null;
  }

  /** @param {TurnView} turn */
  add(turn) {
    this.#turns.append(turn.element);
    this.#scroller.toEnd();
  }

  async #showEarlier() {
    const earlier = this.#earlier;
    const views = await this.#load(earlier.slice(-PAGE_SIZE));
    if (earlier !== this.#earlier) return; // The session was loaded afresh meanwhile.
    this.#scroller.holding(this.#turns.firstElementChild ?? this.#turns, () => {
      this.#turns.prepend(...views.map(({ element }) => element));
      this.#setEarlier(earlier.slice(0, -PAGE_SIZE));
    });
  }

  /** @param {Turn[]} turns */
  #setEarlier(turns) {
    this.#earlier = turns;
    this.#more.hidden = !turns.length;
    // Observing afresh reports the button again if it is still near.
    this.#nearTop.disconnect();
    this.#nearTop.observe(this.#more);
  }

  /**
   * Return turns that are ready to show. A turn alone lacks its reasoning, usage, ending and attachments.
   * @param {Turn[]} turns
   */
  async #load(turns) {
    const details = await Promise.all(turns.map((turn) => this.#details(turn)));
    const views = details.map(async ({ turn, response, input }, index) => {
      const previous = details[index - 1]?.response;
      const view = new TurnView(promptOfTurn(turn, input, previous && questionOf(previous)));
      if (response) await view.finish(response, turn.imported ? null : this.#branch());
      return view;
    });
    return Promise.all(views);
  }

  /**
   * @param {Turn} turn
   * @returns {Promise<{ turn: Turn, response?: Response, input: any[] }>} A running turn gets no response.
   */
  async #details(turn) {
    const options = { signal: this.#signal };
    const [response, input] = await Promise.all([
      turn.status === "in_progress" ? undefined : api.get(path`v1/responses/${turn.id}`, options),
      api.get(path`v1/responses/${turn.id}/input_items`, options),
    ]);
    return { turn, response, input: input.data };
  }
}
