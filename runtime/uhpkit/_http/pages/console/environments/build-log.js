/** Shows a build's log, and follows it for as long as it grows. */

import { section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { statusBadge } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { announce, messageOf } from "../shell/states.js";
import { poll } from "./status.js";

/** @typedef {{ status: string, stage?: string, error?: string, log?: string }} Build */

const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;
const NEAR_THE_END_PIXELS = 40;

/**
 * @param {string} id
 * @param {number} version
 * @param {AbortSignal} signal
 */
export async function buildLog(id, version, signal) {
  const read = () => api.get(path`v1/environments/${id}/builds/${version}`, { signal });
  const status = h("span", { class: "row muted small" });
  const problem = h("p", { class: "alert danger prewrap", role: "alert" });
  // It is no live region, as a screen reader would read out every line.
  const log = h("pre", { class: "build-log prewrap", role: "log", "aria-live": "off", "aria-label": "Build log", tabindex: 0 });
  let shown = "";

  /** @param {string} text */
  function showLog(text) {
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PIXELS;
    // Appending keeps a selection. A log that is too long loses its middle, and is replaced.
    if (!text.startsWith(shown)) fill(log, text);
    else if (text !== shown) log.append(text.slice(shown.length));
    shown = text;
    if (isAtEnd) requestAnimationFrame(() => (log.scrollTop = log.scrollHeight));
  }

  /** @param {Build} build */
  function update(build) {
    const isRunning = build.status === "building";
    fill(status, isRunning && [h("span", { class: "spinner" }), build.stage], statusBadge(build.status));
    fill(problem, build.error || null);
    showLog((build.log ?? "").replace(TERMINAL_CODES, ""));
    log.dataset.whenEmpty = isRunning ? "Waiting for output…" : "The build wrote nothing.";
    return isRunning;
  }

  async function check() {
    const build = await read();
    if (update(build)) return true;
    announce(build.status === "ready" ? "The build succeeded." : "The build failed.");
    return false;
  }

  if (update(await read())) {
    poll(signal, check, (error, willRetry) => fill(problem, messageOf(error), willRetry && " Trying again…"));
  }
  return section({ title: `Build of version ${version}`, actions: status }, problem, log);
}
