/** Says in plain words why a search may be incomplete. */

/** @type {[RegExp, string][]} */
const REASONS = [
  [/^query:not_supported$/, "This server has no embedder, so it searched by words and not by meaning."],
  [/^query:embedder_unavailable$/, "The embedder failed or was too slow, so only words were matched."],
  [/^query:vectors_missing$/, "Some records cannot be found by meaning yet."],
  [/^query:capped_by_size$/, "There were too many records to compare them all by meaning."],
  [/^text:capped/, "The search had too many words, and the last ones were ignored."],
  [/^results:capped/, "The results were too large to send them all."],
  [/^contradicts:capped/, "More records contradict these than are shown."],
];

/** @param {string} code An entry of a search's `degraded`. */
export function explainDegraded(code) {
  return REASONS.find(([pattern]) => pattern.test(code))?.[1] ?? "The server left something out.";
}
