/** Adds up the ledger's rows, by day or by any other column. */

/** @typedef {{tasks: number, seconds: number, input_tokens: number, output_tokens: number}} Totals */
/** @typedef {Totals & {day: string, principal: string, harness: string, model: string}} UsageRow */

const DAY_MS = 86_400_000;

/**
 * @param {Totals[]} rows
 * @returns {Totals}
 */
export function sum(rows) {
  const totals = { tasks: 0, seconds: 0, input_tokens: 0, output_tokens: 0 };
  for (const row of rows) {
    totals.tasks += row.tasks;
    totals.seconds += row.seconds;
    totals.input_tokens += row.input_tokens;
    totals.output_tokens += row.output_tokens;
  }
  return totals;
}

/**
 * Return the totals for each value of a column.
 * @param {UsageRow[]} rows
 * @param {"day" | "principal" | "harness" | "model"} column
 */
export function sumBy(rows, column) {
  /** @type {Map<string, Totals>} */
  const groups = new Map();
  for (const row of rows) groups.set(row[column], sum([groups.get(row[column]) ?? sum([]), row]));
  return groups;
}

/**
 * Return a day in UTC, as the ledger writes it.
 * @param {number} count How many days before today.
 */
export function daysAgo(count) {
  return new Date(Date.now() - count * DAY_MS).toISOString().slice(0, 10);
}

/**
 * Return how many days a range has, with both of its ends.
 * @param {string} since
 * @param {string} until
 */
export function countDays(since, until) {
  return (Date.parse(until) - Date.parse(since)) / DAY_MS + 1;
}

/**
 * Return the totals for every day of a range, also those on which nothing ran.
 * @param {UsageRow[]} rows
 * @param {string} since
 * @param {string} until
 * @returns {[string, Totals][]}
 */
export function everyDay(rows, since, until) {
  const used = sumBy(rows, "day");
  return Array.from({ length: countDays(since, until) }, (_, index) => {
    const day = new Date(Date.parse(since) + index * DAY_MS).toISOString().slice(0, 10);
    return [day, used.get(day) ?? sum([])];
  });
}
