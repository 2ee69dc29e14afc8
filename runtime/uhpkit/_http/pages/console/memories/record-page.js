/** Shows one record with its files, references and history, and forgets or erases it. */

import { entry, entryList, named, section } from "../parts/layout.js";
import { api, download, path } from "../shell/api.js";
import { button, facts, page } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { bytes, count, dateTime, timeAgo, words } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { href, navigate } from "../shell/router.js";
import { toast } from "../shell/states.js";
import { headline, statusBadges, writer } from "./record.js";

/** @typedef {import("./record.js").MemoryRecord} MemoryRecord */

/**
 * @param {import("./screen.js").Visit} visit
 * @param {string} id
 */
export async function recordPage({ screen, memory, may }, id) {
  const { signal } = screen;
  /** @type {[MemoryRecord, { data: MemoryRecord[] }]} */
  const [record, history] = await Promise.all([
    api.get(path`v1/memories/${memory.id}/records/${id}`, { signal }),
    api.get(path`v1/memories/${memory.id}/records/${id}/history`, { signal }),
  ]);
  const actions = [
    may("write") && record.status === "active" && button("Forget", async () => (await askToForget(record)) && screen.refresh()),
    may("delete") && button("Erase", () => askToErase(record), "danger"),
  ];
  const versions = history.data.toSorted((a, b) => b.version - a.version);
  screen.setTitle(headline(record));
  return page(
    { title: [record.title || words(record.type), " ", ...statusBadges(record)], back: { href: href("memories", memory.id), label: memory.name }, actions },
    Boolean(record.content?.length) && h("div", { class: "card" }, content(record)),
    about(record),
    Boolean(record.references?.length) && (await referencesSection(record, signal)),
    section({ title: "History" }, entryList(versions.map(versionEntry), "It has no versions.")),
  );
}

/**
 * @param {MemoryRecord} record
 * @param {string} [asOf] The time of an earlier version, whose files are wanted.
 */
function content({ memory_id, id, content: parts = [] }, asOf) {
  return parts.map(({ text, role, file }, index) => {
    const name = file?.name ?? "file";
    const save = () => download(path`v1/memories/${memory_id}/records/${id}/content/${index}`, name, { query: { as_of: asOf } });
    const label = [icon("download"), h("span", { class: "truncate" }, name), h("span", { class: "muted number" }, bytes(file?.bytes ?? 0))];
    return h(
      "div",
      { class: "record-part" },
      role && h("p", { class: "muted small" }, words(role)),
      file && named(`Download ${name}`, button(label, save, "small")),
      text && h("p", { class: "prewrap" }, text),
    );
  });
}

/** @param {MemoryRecord} record */
function about(record) {
  const { valid_from, valid_to, written_at } = record.time;
  /** @param {string | null | undefined} time */
  const at = (time) => time && dateTime(Date.parse(time) / 1000);
  const attributes = Object.entries(record.attributes ?? {}).map(([name, value]) => h("p", { class: "mono" }, `${name}: ${JSON.stringify(value)}`));
  return facts([
    ["Type", words(record.type)],
    ["Written", `${at(written_at)} by ${writer(record)}`],
    ["Holds from", at(valid_from)],
    ["Holds until", at(valid_to)],
    ["Attributes", attributes.length > 0 && attributes],
    ["Id", h("code", null, record.id)],
  ]);
}

/**
 * @param {MemoryRecord} record
 * @param {AbortSignal} signal
 */
async function referencesSection({ id, memory_id, status, references = [] }, signal) {
  // The graph names them all in one request, but has only active records.
  /** @type {{ nodes: { record: MemoryRecord }[] }} */
  const { nodes } =
    status === "active" ? await api.post(path`v1/memories/${memory_id}/graph`, { json: { around: id, hops: 1 }, signal }) : { nodes: [] };
  const names = new Map(nodes.map(({ record }) => [record.id, headline(record)]));
  const entries = references.map(({ rel, memory_id: where = memory_id, record_id, available }) => {
    const name =
      available === false
        ? "A record that is gone, or that you cannot read"
        : h("a", { href: href("memories", where, "records", record_id) }, names.get(record_id) ?? record_id);
    return entry({ name }, rel && h("p", { class: "muted small" }, words(rel)));
  });
  return section({ title: "References" }, h("ul", { class: "entries" }, entries));
}

/** @param {MemoryRecord} version */
function versionEntry(version) {
  const body = h("div", { class: "stack" });
  // A thousand versions may each be long, so one is built when it is opened.
  const ontoggle = () => fill(body, version.title && h("h3", null, version.title), content(version, version.time.written_at));
  const summary = h(
    "summary",
    null,
    h("strong", null, `Version ${version.version}`),
    h("span", { class: "muted small" }, ` · ${words(version.status)} · `, timeAgo(version.time.written_at), ` by ${writer(version)}`),
  );
  return h("li", { class: "entry" }, h("details", { class: "record-version", ontoggle }, summary, body));
}

/** @param {MemoryRecord} record */
function askToForget({ memory_id, id }) {
  return confirm({
    title: "Forget this record?",
    message: "It leaves lists and searches, so agents no longer find it. Its history is kept, and can still be read.",
    action: "Forget record",
    submit: () => api.delete(path`v1/memories/${memory_id}/records/${id}`),
  });
}

/** @param {MemoryRecord} record */
async function askToErase({ memory_id, id }) {
  async function submit() {
    const { erased, unreachable } = await api.post(path`v1/memories/${memory_id}/erase`, { json: { record_ids: [id] } });
    const done = `Erased ${count(erased.length, "record")}.`;
    if (unreachable.length) toast(`${done} Some that were derived from it remain, in memories where you cannot erase.`, "danger");
    else toast(done);
  }
  const message = "All of its versions and files are destroyed, and so is each record that was derived from it. This cannot be undone.";
  if (await confirm({ title: "Erase this record?", message, action: "Erase record", submit })) navigate("memories", memory_id);
}
