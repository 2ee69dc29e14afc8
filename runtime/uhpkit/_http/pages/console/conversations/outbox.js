/** Starts a task exactly once, even if the server's answer is lost or the page is reloaded meanwhile. */

import { api } from "../shell/api.js";
import { backOff, isUnanswered } from "./retries.js";

/** @import { Response } from "./protocol.js" */

/**
 * @typedef {object} Outgoing
 * @property {Record<string, unknown>} body The request.
 * @property {import("./transcript/prompt.js").Prompt} prompt What to show for it.
 * @property {import("./composer/composer.js").Draft} [draft] What to give back if it is refused.
 * @property {boolean} [isSecret] If so, it is never written to the browser's storage.
 */

// Well within the time for which the server remembers a key.
const RESEND_MILLISECONDS = 3600_000;
const SETTLED = { key: "", body: "" };

export class Outbox {
  /** The last request that may have arrived. If it is sent again, it has the same key. */
  #unsettled = SETTLED;
  #slot;

  /** @param {import("../shell/storage.js").Slot} slot */
  constructor(slot) {
    this.#slot = slot;
  }

  /**
   * Return the message that was on its way when this conversation was last left, if any.
   * @returns {Outgoing | null}
   */
  recover() {
    const stored = this.#slot.get();
    if (!stored || Date.now() - stored.sentAt > RESEND_MILLISECONDS) return null;
    this.#unsettled = { key: stored.key, body: JSON.stringify(stored.outgoing.body) };
    return stored.outgoing;
  }

  /** Send nothing more on the next visit, as the person has given up. */
  abandon() {
    this.#slot.set(null);
  }

  /**
   * Send a message until the server answers, and return its task's response as it then stands.
   * @param {Outgoing} outgoing
   * @param {object} options
   * @param {() => void} options.onRetry
   * @param {AbortSignal} options.signal Ends the retries. A request that is on its way may still arrive.
   * @returns {Promise<Response>}
   */
  async send(outgoing, { onRetry, signal }) {
    const body = JSON.stringify(outgoing.body);
    if (body !== this.#unsettled.body) this.#unsettled = { key: newKey(), body };
    const { key } = this.#unsettled;
    if (!outgoing.isSecret) this.#slot.set({ key, outgoing, sentAt: Date.now() });
    const request = { json: { ...outgoing.body, background: true }, headers: { "Idempotency-Key": key } };
    for (let failures = 0; ; failures += 1) {
      try {
        const response = await api.post("v1/responses", request);
        this.#unsettled = SETTLED;
        this.#slot.set(null);
        return response;
      } catch (error) {
        if (!isUnanswered(error)) {
          if (outgoing.isSecret) this.#unsettled = SETTLED;
          this.#slot.set(null);
          throw error;
        }
      }
      onRetry();
      await backOff(failures, signal);
    }
  }
}

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
