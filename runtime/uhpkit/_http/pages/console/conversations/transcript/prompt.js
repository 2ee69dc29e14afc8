/** The person's side of a turn. */

import { h } from "../../shell/dom.js";
import { icon } from "../../shell/icons.js";
import { fileName } from "../files.js";
import { PlainText } from "./plain-text.js";

/**
 * @import { Question, Turn } from "../protocol.js"
 *
 * @typedef {object} Prompt
 * @property {string} text
 * @property {string[]} [files] The names of those that were attached.
 * @property {string} [remark] What the person did, where that was not to write.
 */

/**
 * @param {Question | undefined} question
 * @param {string} answer
 * @returns {Prompt}
 */
export function promptOfAnswer(question, answer) {
  if (question?.kind === "secret") return { text: "", remark: "Answered with a secret" };
  return { text: question?.options?.find(({ id }) => id === answer)?.label ?? answer };
}

/**
 * @param {string} note
 * @returns {Prompt}
 */
export function promptOfResume(note) {
  return { text: note, remark: "Resumed the task" };
}

/**
 * Return what to show for a stored turn.
 * @param {Turn} turn
 * @param {any[]} input Its input items.
 * @param {Question} [question] What the turn before it asked.
 * @returns {Prompt}
 */
export function promptOfTurn(turn, input, question) {
  const parts = input.flatMap((item) => (Array.isArray(item.content) ? item.content : [item]));
  const files = parts
    .filter(({ type }) => type === "input_file" || type === "input_image")
    .map((part) => part.filename || "Attached file");
  // A turn's own text is what the agent was told, which for these two is mostly the server's words.
  const only = input.length === 1 ? input[0] : null;
  if (only?.type === "input_response" && question) return promptOfAnswer(question, only.answer);
  if (only?.type === "resume") return promptOfResume(only.note ?? "");
  return { text: turn.user, files };
}

/** @param {Prompt} prompt */
export function promptView({ text, files = [], remark }) {
  const chips = files.map((name) => h("li", { class: "chip" }, icon("file"), fileName(name)));
  return h(
    "div",
    { class: "prompt" },
    h("h2", { class: "visually-hidden" }, "You"),
    remark && h("p", { class: "hint" }, remark),
    chips.length > 0 && h("ul", { class: "chips", "aria-label": "Attached files" }, chips),
    text && h("div", { class: "bubble" }, new PlainText(text).element),
  );
}
