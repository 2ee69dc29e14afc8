/** Says how a task ended, and what it used. */

import { h } from "../../shell/dom.js";
import { number } from "../../shell/format.js";
import { questionOf, wasInterrupted } from "../protocol.js";

/** @import { Response } from "../protocol.js" */

const LIMITS = new Map([
  ["timeout", "It ran out of time."],
  ["max_steps", "It reached its limit of steps."],
  ["max_output_bytes", "It reached the limit of its output's size."],
]);

/**
 * Return why a task gave no whole answer, or null if it gave one or asked a question.
 * @param {Response} response
 */
export function problemOf(response) {
  const { status, error, incomplete_details: details } = response;
  if (status === "cancelled") return { tone: "", title: "The task was stopped.", reason: "" };
  if (status === "failed") {
    const reason = error?.message ?? "";
    if (wasInterrupted(response)) return { tone: "warning", title: "The task was interrupted.", reason };
    return { tone: "danger", title: "The task failed.", reason };
  }
  if (status !== "incomplete" || questionOf(response)) return null;
  const reason = details?.reason ?? "";
  return { tone: "warning", title: "The task did not finish.", reason: LIMITS.get(reason) ?? reason };
}

/** @param {Response} response */
export function problemView(response) {
  const problem = problemOf(response);
  if (!problem) return null;
  const { tone, title, reason } = problem;
  return h("p", { class: `alert prewrap problem ${tone}` }, h("strong", null, title), " ", reason);
}

/** @param {Response} response */
export function usageText({ model, usage, metadata }) {
  const facts = [
    model !== "default" && model,
    metadata.model_fallback && `${metadata.requested_model} was not available`,
    usage && `${number(usage.input_tokens)} tokens in, ${number(usage.output_tokens)} out`,
  ];
  return facts.filter(Boolean).join(" · ");
}
