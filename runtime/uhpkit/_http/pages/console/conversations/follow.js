/** Reads a task's events to its end, over as many connections as that takes. */

import { events, path } from "../shell/api.js";
import { backOff, isTemporary } from "./retries.js";

/** @import { Response, StreamEvent } from "./protocol.js" */

const ENDINGS = ["response.completed", "response.incomplete", "response.failed"];
// The server sends a keep-alive every 15 seconds, so a connection this quiet is dead.
const SILENCE_MILLISECONDS = 40_000;

/**
 * Pass on each of a task's events once, from its first, and return its final response.
 * @param {string} responseId
 * @param {object} options
 * @param {(batch: StreamEvent[]) => void} options.onEvents
 * @param {(isConnected: boolean) => void} options.onConnection
 * @param {AbortSignal} options.signal
 * @returns {Promise<Response>}
 */
export async function follow(responseId, { onEvents, onConnection, signal }) {
  /** @type {number | undefined} */
  let lastNumber;
  let failures = 0;
  let isConnected = true;
  for (;;) {
    const silence = new AbortController();
    const watch = () => setTimeout(() => silence.abort(), SILENCE_MILLISECONDS);
    let watchdog = watch();
    try {
      const stream = events("GET", path`v1/responses/${responseId}`, {
        query: { stream: true, starting_after: lastNumber },
        signal: AbortSignal.any([signal, silence.signal]),
      });
      for await (const batch of stream) {
        clearTimeout(watchdog);
        watchdog = watch();
        if (!isConnected) onConnection(true);
        isConnected = true;
        /** @type {StreamEvent | undefined} */
        const last = batch.at(-1);
        if (!last) continue;
        failures = 0;
        lastNumber = last.sequence_number;
        onEvents(batch);
        if (ENDINGS.includes(last.type)) return last.response;
      }
    } catch (error) {
      if (!silence.signal.aborted && !isTemporary(error)) throw error;
    } finally {
      clearTimeout(watchdog);
    }
    if (isConnected) onConnection(false);
    isConnected = false;
    await backOff(failures, signal);
    failures += 1;
  }
}
