/** Says how an environment stands, and keeps asking while it builds. */

import { ApiError } from "../shell/api.js";
import { badge, statusBadge } from "../shell/controls.js";

const POLL_MILLISECONDS = 1000;

/** @param {import("./screen.js").Environment} environment */
export function isBuilding({ versions }) {
  return versions.some(({ status }) => status === "building");
}

/** @param {import("./screen.js").Environment} environment */
export function environmentBadge(environment) {
  const status = isBuilding(environment) ? "building" : environment.status;
  return status === "empty" ? badge("Not built") : statusBadge(status);
}

/**
 * Call `check` every second for as long as it returns true, and the screen is shown.
 * It outlasts a lost connection or a restart of the server, but not a refusal.
 * @param {AbortSignal} signal
 * @param {() => Promise<boolean>} check
 * @param {(error: unknown, willRetry: boolean) => void} report
 */
export async function poll(signal, check, report) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    try {
      if (signal.aborted || !(await check())) return;
    } catch (error) {
      if (signal.aborted) return;
      const willRetry = error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
      report(error, willRetry);
      if (!willRetry) return;
    }
  }
}
