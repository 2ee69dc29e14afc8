/** Lets a person choose the days that usage is shown for. */

import { select } from "../parts/inputs.js";
import { h } from "../shell/dom.js";
import { countDays, daysAgo } from "./totals.js";

const PRESETS = ["7", "30", "90", "365"];
const MAX_DAYS = 731;

/**
 * @param {URLSearchParams} query Has `days`, or `since` and `until`.
 * @param {() => void} onchange
 */
export function rangeChooser(query, onchange) {
  const asked = PRESETS.find((each) => each === query.get("days")) ?? "30";
  /** @type {[string, string][]} */
  const choices = PRESETS.map((each) => [each, `Last ${each} days`]);
  const preset = select([...choices, ["", "Other dates"]], query.has("since") ? "" : asked);
  preset.ariaLabel = "Range";
  const since = h("input", { type: "date", "aria-label": "First day", value: query.get("since") });
  const until = h("input", { type: "date", "aria-label": "Last day", value: query.get("until") ?? daysAgo(0) });

  function followPreset() {
    since.hidden = until.hidden = preset.value !== "";
    if (!preset.value) return;
    since.value = daysAgo(Number(preset.value) - 1);
    until.value = daysAgo(0);
  }

  function problem() {
    const length = countDays(since.value, until.value);
    if (!(length >= 1)) return "Choose a first day, and a last day that is not before it.";
    return length > MAX_DAYS ? "Choose a range of two years at most." : "";
  }

  preset.addEventListener("change", followPreset);
  followPreset();
  const days = () => ({ since: since.value, until: until.value });
  return {
    element: h("div", { class: "row", onchange }, preset, since, until),
    days,
    problem,
    /** @returns {Record<string, string>} */
    query: () => (preset.value ? { days: preset.value } : days()),
  };
}
