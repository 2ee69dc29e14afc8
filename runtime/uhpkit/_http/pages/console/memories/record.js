/** What a record is, and how one is summed up in a list. */

import { entry } from "../parts/layout.js";
import { badge } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { count, timeAgo, words } from "../shell/format.js";
import { href } from "../shell/router.js";

/**
 * @typedef {{ text?: string, role?: string, file?: { name?: string, bytes?: number } }} Part
 * @typedef {{ rel?: string, memory_id?: string, record_id: string, available?: boolean }} Reference
 *
 * @typedef {object} MemoryRecord
 * @property {string} id
 * @property {string} memory_id
 * @property {string} type
 * @property {string} [title]
 * @property {Part[]} [content]
 * @property {Record<string, unknown>} [attributes]
 * @property {number} version
 * @property {string} status
 * @property {{ written_at: string, valid_from?: string | null, valid_to?: string | null }} time
 * @property {{ id: string, type?: string }} [written_by]
 * @property {Reference[]} [references]
 */

const MAX_EXCERPT_LENGTH = 400;
const MAX_HEADLINE_LENGTH = 100;

/** @param {MemoryRecord} record */
function excerpt({ content = [] }) {
  const text = content.map((part) => part.text?.slice(0, MAX_EXCERPT_LENGTH)).join(" ").trim();
  return (text || content.map((part) => part.file?.name).join(" ").trim()).slice(0, MAX_EXCERPT_LENGTH);
}

/**
 * Return a record's title, or else the start of its text.
 * @param {MemoryRecord} record
 */
export function headline(record) {
  const text = excerpt(record);
  return record.title || (text.length > MAX_HEADLINE_LENGTH ? `${text.slice(0, MAX_HEADLINE_LENGTH)}…` : text) || "Untitled";
}

/** @param {MemoryRecord} record */
export function writer({ written_by }) {
  if (!written_by) return "someone unknown";
  return written_by.type === "agent" ? `the agent ${written_by.id}` : `“${written_by.id}”`;
}

/** @param {MemoryRecord} record */
export function statusBadges({ status, attributes }) {
  return [attributes?.standing === true && badge("Standing", "accent"), status !== "active" && badge(words(status), "warning")];
}

/**
 * @param {MemoryRecord} record
 * @param {string} [note] More to say of it, such as where it was found.
 */
export function recordEntry(record, note) {
  const name = h("a", { href: href("memories", record.memory_id, "records", record.id) }, headline(record));
  const text = excerpt(record);
  const files = record.content?.filter((part) => part.file).length;
  const more = [record.version > 1 && `version ${record.version}`, files && count(files, "file"), note].filter(Boolean);
  return entry(
    { name, badges: statusBadges(record) },
    text && text !== headline(record) && h("p", { class: "clamped" }, text),
    h("p", { class: "muted small" }, `${words(record.type)} · `, timeAgo(record.time.written_at), ` by ${writer(record)}`, more.map((each) => ` · ${each}`)),
  );
}
