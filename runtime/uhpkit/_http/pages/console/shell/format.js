/** Writes numbers, sizes and times for people. Times are the protocol's: seconds since 1970. */

import { h } from "./dom.js";

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export function number(value) {
  return NUMBER.format(value);
}

/** @param {number} value Such as 12,345, which gives "12.3K". */
export function compact(value) {
  return COMPACT.format(value);
}

/**
 * Write a count with its noun: "1 task", "2 tasks".
 * @param {number} value
 * @param {string} one
 */
export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${number(size / 1024 ** power)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 60) return `${number(seconds < 10 ? seconds : whole)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${number(Math.floor(whole / 3600))} h ${Math.floor(whole / 60) % 60} min`;
}

/** @param {number} seconds */
export function dateTime(seconds) {
  return DATE_TIME.format(seconds * 1000);
}

/**
 * Make an element that says how long ago something was, with the exact time as its tooltip.
 * @param {number | string} when Seconds, or an ISO 8601 time.
 */
export function timeAgo(when) {
  const date = new Date(typeof when === "number" ? when * 1000 : when);
  if (Number.isNaN(date.getTime())) return h("time", null, when);
  return h("time", { datetime: date.toISOString(), title: DATE_TIME.format(date) }, ago(date));
}

/** @param {Date} date */
function ago(date) {
  const minutes = Math.floor((Date.now() - date.getTime()) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  if (minutes < 7 * 24 * 60) return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
  return DATE.format(date);
}

/** @param {string} code Such as "in_progress", which gives "In progress". */
export function words(code) {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}
