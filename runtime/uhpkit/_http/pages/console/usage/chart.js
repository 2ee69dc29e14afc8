/**
 * Draws a bar for each day, of one series or of two that are stacked. The second is hatched, so
 * that they differ without colour. Positions are percentages, so text keeps its size at any width.
 */

import { h, uniqueId } from "../shell/dom.js";
import { compact, number } from "../shell/format.js";

/**
 * @typedef {import("./totals.js").Totals} Totals
 * @typedef {{ label: string, of: (totals: Totals) => number }} Series
 */

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const MAX_DAY_LABELS = 5;
const BAR_SHARE = 0.7;

/** @param {string} day Such as "2026-01-31", which gives "Jan 31". */
export function shortDay(day) {
  return DAY.format(Date.parse(day));
}

/**
 * @param {string} title
 * @param {[string, Totals][]} days
 * @param {Series[]} series
 */
export function chart(title, days, series) {
  const heights = days.map(([, totals]) => series.reduce((height, { of }) => height + of(totals), 0));
  const peak = Math.max(...heights);
  const ticks = ticksUpTo(peak);
  const top = ticks.at(-1) ?? 1;
  const hatching = uniqueId();
  /** @param {number} index Of a series. */
  const paint = (index) => (index ? { class: "hatched", fill: `url(#${hatching})` } : { class: "solid", fill: "currentColor" });
  const slot = 1 / days.length;

  const grid = ticks.flatMap((tick) => {
    const y = percent(1 - tick / top);
    return [svg("line", { x1: 0, x2: "100%", y1: y, y2: y }), svg("text", { x: -8, y, dy: "0.32em", "text-anchor": "end" }, compact(tick))];
  });

  const bars = days.flatMap(([day, totals], index) => {
    if (!heights[index]) return [];
    let reached = 0;
    const pieces = series.map(({ of }, order) => {
      const share = of(totals) / top;
      reached += share;
      const x = percent((index + (1 - BAR_SHARE) / 2) * slot);
      return svg("rect", { x, y: percent(1 - reached), width: percent(BAR_SHARE * slot), height: percent(share), ...paint(order) });
    });
    const figures = series.map(({ label, of }) => `${label}: ${number(of(totals))}`);
    return [svg("g", { class: "bar" }, svg("title", {}, [day, ...figures].join("\n")), ...pieces)];
  });

  // They are counted from the last day, so that it always has one.
  const every = Math.ceil(days.length / MAX_DAY_LABELS);
  const labels = days.flatMap(([day], index) => {
    if ((days.length - 1 - index) % every) return [];
    return [svg("text", { x: percent((index + 0.5) * slot), y: "100%", dy: "1.5em", "text-anchor": "middle" }, shortDay(day))];
  });

  const stripes = svg(
    "pattern",
    { id: hatching, width: 5, height: 5, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { width: 1.5, height: 5, class: "stripe" }),
  );
  const summary =
    `${title} by day, from ${days[0]?.[0]} to ${days.at(-1)?.[0]}. ` +
    `The most was ${number(peak)}, on ${days[heights.indexOf(peak)]?.[0]}. The table that follows has the figures.`;
  const legend = series.map(({ label }, order) =>
    h("span", { class: "row" }, svg("svg", { width: 14, height: 14, "aria-hidden": "true" }, svg("rect", { x: 1, y: 1, width: 12, height: 12, ...paint(order) })), label),
  );
  return h(
    "figure",
    { class: "card usage-chart" },
    h("figcaption", { class: "row small" }, legend),
    h("div", { class: "plot" }, svg("svg", { role: "img", "aria-label": summary }, stripes, ...grid, ...bars, ...labels)),
  );
}

/**
 * Return round values from 0 to the first that is not below the peak.
 * @param {number} peak
 */
function ticksUpTo(peak) {
  const rough = Math.max(peak / 4, 1);
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((each) => each * magnitude >= rough) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(peak / step), 1) + 1 }, (_, index) => index * step);
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(3)}%`;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
