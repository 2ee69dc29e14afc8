/** Lists an environment's versions, and makes another of them the active one. */

import { named, redraw, section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { badge, button, statusBadge, table } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { bytes, duration, timeAgo } from "../shell/format.js";
import { href } from "../shell/router.js";
import { toast } from "../shell/states.js";

/** @typedef {import("./screen.js").Environment} Environment */

const COLUMNS = [
  "Version",
  "Status",
  { label: "Started", class: "wide-only" },
  { label: "Took", class: "number wide-only" },
  { label: "Size", class: "number wide-only" },
  { label: "In use", class: "number" },
];

/**
 * Fill an element with the versions. It is left alone, with its focus, if they are as it shows them.
 * @param {HTMLElement} element
 * @param {Environment} environment
 * @param {{ shownVersion?: number, onActivated: ((now: Environment) => unknown) | null }} options
 */
export function versionsSection(element, { id, version: active, versions }, { shownVersion, onActivated }) {
  const state = [active, ...versions.map(({ status }) => status)].join();
  if (element.dataset.state === state) return;
  element.dataset.state = state;

  /** @param {number} version */
  function activateButton(version) {
    async function activate() {
      onActivated?.(await api.post(path`v1/environments/${id}/versions/${version}/activate`));
      toast(`New sessions now use version ${version}.`);
    }
    return named(`Activate version ${version}`, button("Activate", activate, "small"));
  }

  const rows = versions.toReversed().map(({ version, status, started_at, finished_at, bytes: size }) => [
    h("a", { href: href("environments", id, "builds", version), "aria-current": version === shownVersion && "true" }, `Version ${version}`),
    statusBadge(status),
    started_at ? timeAgo(started_at) : null,
    started_at && finished_at ? duration(finished_at - started_at) : null,
    status === "ready" && bytes(size ?? 0),
    version === active ? badge("Active", "accent") : status === "ready" && onActivated && activateButton(version),
  ]);
  redraw(element, section({ title: "Versions" }, table(COLUMNS, rows)));
}
