/** The controls that answer a task's question, or resume it after an interruption. */

import { button, field, form } from "../../shell/controls.js";
import { h } from "../../shell/dom.js";
import { dateTime } from "../../shell/format.js";
import { submitOnEnter } from "./keys.js";

/** @import { Question } from "../protocol.js" */

const SECRET_HINT = "It goes to this one task, and is kept neither in the conversation nor in this browser.";

/** @param {Question} question */
export function hasExpired({ expires_at: deadline }) {
  return deadline !== undefined && deadline * 1000 <= Date.now();
}

/**
 * @param {Question} question
 * @param {(answer: string) => unknown} onAnswer
 * @param {() => void} onSkip
 */
export function answerControls(question, onAnswer, onSkip) {
  const skip = button("Write something else", onSkip, "quiet");
  const deadline = question.expires_at && h("p", { class: "hint" }, `Answer by ${dateTime(question.expires_at)}.`);
  const group = { class: "stack", role: "group", "aria-label": question.prompt };
  if (question.options) {
    const options = question.options.map(({ id, label }) => button(label, () => onAnswer(id), "option"));
    return h("div", group, h("div", { class: "row" }, options, skip), deadline || null);
  }
  const isSecret = question.kind === "secret";
  const input = isSecret
    ? h("input", { type: "password", required: true, autocomplete: "off" })
    : submitOnEnter(h("textarea", { rows: 2, required: true }));
  const submit = () => {
    const answer = input.value;
    if (isSecret) input.value = "";
    return onAnswer(answer);
  };
  const buttons = h("div", { class: "row" }, h("button", { class: "button primary" }, "Answer"), skip);
  const labelled = isSecret ? field("Secret", input, SECRET_HINT) : field("Your answer", input);
  return h("div", group, form(submit, labelled, buttons), deadline || null);
}

/** @param {(note: string) => unknown} onResume */
export function resumeControls(onResume) {
  const note = h("input", { placeholder: "A note for the agent (optional)", "aria-label": "A note for the agent" });
  const controls = h("div", { class: "row resume" }, note, h("button", { class: "button primary" }, "Resume"));
  return form(() => onResume(note.value.trim()), controls);
}
