/** Lays out the ledger's rows: totals, a chart by day with its table, and breakdowns. */

import { select } from "../parts/inputs.js";
import { section } from "../parts/layout.js";
import { table } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { compact, duration, number } from "../shell/format.js";
import { empty } from "../shell/states.js";
import { chart, shortDay } from "./chart.js";
import { everyDay, sum, sumBy } from "./totals.js";

/**
 * @typedef {import("./totals.js").Totals} Totals
 * @typedef {import("./totals.js").UsageRow} UsageRow
 * @typedef {(value: string) => import("../shell/dom.js").Child} Label
 */

/** @type {Record<string, import("./chart.js").Series[]>} */
const MEASURES = {
  Tokens: [
    { label: "Input tokens", of: (totals) => totals.input_tokens },
    { label: "Output tokens", of: (totals) => totals.output_tokens },
  ],
  Tasks: [{ label: "Tasks", of: (totals) => totals.tasks }],
  Time: [{ label: "Minutes", of: (totals) => totals.seconds / 60 }],
};

/**
 * @param {UsageRow[]} rows
 * @param {{ since: string, until: string }} range
 * @param {{ harness: Label, principal: Label | null }} labels Without the second, principals are not listed.
 */
export function report(rows, { since, until }, labels) {
  if (!rows.length) return empty("No usage in these days", "A task is counted here when it ends.");
  const total = sum(rows);
  return [
    tiles(total),
    byDay(everyDay(rows, since, until), total),
    labels.principal && breakdown("Principal", sumBy(rows, "principal"), labels.principal),
    breakdown("Harness", sumBy(rows, "harness"), labels.harness),
    breakdown("Model", sumBy(rows, "model"), (model) => model),
  ];
}

/** @param {Totals} total */
function tiles(total) {
  const figures = {
    Tasks: number(total.tasks),
    "Input tokens": compact(total.input_tokens),
    "Output tokens": compact(total.output_tokens),
    Time: duration(total.seconds),
  };
  const tile = Object.entries(figures).map(([name, figure]) => h("div", { class: "card" }, h("dt", null, name), h("dd", null, figure)));
  return section({ title: "Totals" }, h("dl", { class: "usage-totals" }, tile));
}

/**
 * @param {[string, Totals][]} days
 * @param {Totals} total
 */
function byDay(days, total) {
  // Some agents report no tokens, and their chart would be blank.
  const measure = select(Object.keys(MEASURES).map((each) => [each, each]), total.input_tokens + total.output_tokens ? "Tokens" : "Tasks");
  measure.ariaLabel = "Measure";
  const body = h("div", { class: "usage-days" });
  function draw() {
    const series = MEASURES[measure.value] ?? [];
    const used = days.filter(([, totals]) => totals.tasks).toReversed();
    const figures = table(
      ["Day", ...series.map(({ label }) => ({ label, class: "number" }))],
      used.map(([day, totals]) => [h("time", { datetime: day, title: day }, shortDay(day)), ...series.map(({ of }) => number(of(totals)))]),
    );
    figures.tabIndex = 0;
    fill(body, chart(measure.value, days, series), figures);
  }
  measure.addEventListener("change", draw);
  draw();
  return section({ title: "By day", actions: measure }, body);
}

/**
 * @param {string} heading
 * @param {Map<string, Totals>} groups
 * @param {Label} label
 */
function breakdown(heading, groups, label) {
  /** @param {Totals} totals */
  const tokens = (totals) => totals.input_tokens + totals.output_tokens;
  const columns = [
    heading,
    { label: "Tasks", class: "number" },
    { label: "Input tokens", class: "number wide-only" },
    { label: "Output tokens", class: "number wide-only" },
    { label: "All tokens", class: "number" },
    { label: "Time", class: "number wide-only" },
  ];
  const rows = [...groups]
    .sort(([, a], [, b]) => tokens(b) - tokens(a) || b.tasks - a.tasks)
    .map(([key, each]) => [label(key), ...[each.tasks, each.input_tokens, each.output_tokens, tokens(each)].map(number), duration(each.seconds)]);
  return section({ title: `By ${heading.toLowerCase()}` }, h("div", { class: "usage-breakdown" }, table(columns, rows)));
}
