/** Decides when a request is worth another try, and waits for it. */

import { ApiError } from "../shell/api.js";

const FIRST_WAIT = 250;
const LONGEST_WAIT = 5000;

/**
 * Say whether the server's answer never came: the network failed, or a proxy answered in its place.
 * @param {unknown} error
 */
export function isUnanswered(error) {
  return error instanceof ApiError && (error.status === 0 || (error.status >= 500 && !error.code));
}

/**
 * Say whether the same request may succeed later.
 * @param {unknown} error
 */
export function isTemporary(error) {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/**
 * Wait longer after each failure, but only until the network comes back.
 * @param {number} failures
 * @param {AbortSignal} signal
 */
export async function backOff(failures, signal) {
  signal.throwIfAborted();
  const waiting = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, Math.min(FIRST_WAIT * 2 ** failures, LONGEST_WAIT));
    addEventListener("online", resolve, { signal: waiting.signal });
    signal.addEventListener("abort", resolve, { signal: waiting.signal });
  });
  waiting.abort();
  signal.throwIfAborted();
}
