/** One turn: what the person sent, and all that its task did. */

import { copy, iconButton } from "../../shell/controls.js";
import { fill, h } from "../../shell/dom.js";
import { icon } from "../../shell/icons.js";
import { artifactList } from "../files.js";
import { answerOf, citationsOf, questionOf } from "../protocol.js";
import { problemView, usageText } from "./ending.js";
import { OutputView } from "./output.js";
import { promptView } from "./prompt.js";

/**
 * @import { Child } from "../../shell/dom.js"
 * @import { Response, StreamEvent } from "../protocol.js"
 *
 * @typedef {(response: Response, turn: TurnView) => void} Branch
 */

// Events wait for the next frame, but a hidden tab has no frames.
const MAX_WAITING_EVENTS = 5000;

export class TurnView {
  /** @type {Response | null} Its final response, once it has one. */
  response = null;
  #output = new OutputView();
  #notices = h("div", { class: "notices" });
  #ending = h("div", { class: "ending" });
  #followUp = h("div", { class: "follow-up" });
  /** @type {StreamEvent[]} */
  #waiting = [];
  #frame = 0;

  /** @param {import("./prompt.js").Prompt} prompt */
  constructor(prompt) {
    const heading = h("h2", { class: "visually-hidden" }, "Agent");
    const reply = h("div", { class: "reply" }, heading, this.#output.element, this.#notices, this.#ending);
    this.element = h("article", { class: "turn" }, promptView(prompt), reply);
  }

  /** @param {string} activity What is going on, such as "Working…". */
  showActivity(activity) {
    fill(this.#ending, h("p", { class: "activity" }, h("span", { class: "spinner" }), activity));
  }

  /** @param {Child} content What to show in place of an ending, when the task cannot be followed. */
  showLost(content) {
    fill(this.#ending, content);
  }

  /** @param {Child} [controls] How to answer or resume it, which only the latest turn offers. */
  offer(controls) {
    fill(this.#followUp, controls);
  }

  /** @param {StreamEvent[]} events */
  receive(events) {
    this.#waiting = this.#waiting.concat(events);
    if (this.#waiting.length > MAX_WAITING_EVENTS) this.#write();
    else this.#frame ||= requestAnimationFrame(() => this.#write());
  }

  #write() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const events = this.#waiting.splice(0);
    this.#output.apply(events);
    for (const event of events) if (event.type === "error") this.#notices.append(noticeView(event));
  }

  /**
   * Show how the task ended. It resolves when the Markdown is in place.
   * @param {Response} response
   * @param {Branch | null} branch Starts a branch here, if one can be made.
   */
  finish(response, branch) {
    this.#write();
    this.response = response;
    this.element.dataset.status = response.status;
    const question = questionOf(response);
    const answer = answerOf(response);
    const footer = h(
      "footer",
      null,
      answer && iconButton("copy", "Copy the answer", () => copy(answer), "quiet small"),
      branch && iconButton("branch", "Branch from here", () => branch(response, this), "quiet small"),
      h("span", { class: "hint truncate" }, usageText(response)),
    );
    fill(this.#notices, response.metadata.uhpkit_notices?.map(noticeView));
    fill(
      this.#ending,
      artifactList(citationsOf(response)),
      problemView(response),
      question ? h("div", { class: "card question" }, h("p", { class: "prewrap" }, question.prompt), this.#followUp) : this.#followUp,
      footer,
    );
    return this.#output.finish(response);
  }
}

/** @param {{ message: string }} notice */
function noticeView({ message }) {
  return h("p", { class: "notice" }, icon("alert"), h("span", { class: "prewrap" }, message));
}
