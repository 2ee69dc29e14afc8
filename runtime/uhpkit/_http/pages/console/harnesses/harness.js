/** What a harness is, who may change it, and how a change is saved. */

import { api, ApiError, path, request } from "../shell/api.js";

/**
 * @typedef {import("../parts/folders.js").BundleFile} BundleFile
 * @typedef {{ name: string, enabled?: boolean, files?: BundleFile[] }} Skill
 *
 * @typedef {object} McpServer
 * @property {string} name
 * @property {boolean} [enabled]
 * @property {string} [url]
 * @property {string} [command]
 * @property {string} [transport]
 * @property {Record<string, string>} [headers]
 * @property {string} [auth] Never in a read. A write without it keeps the stored one.
 *
 * @typedef {object} Plugin
 * @property {string} name
 * @property {boolean} [enabled]
 * @property {BundleFile[]} [files]
 * @property {{ version?: string, description?: string }} [manifest]
 * @property {{ name: string, description?: string }[]} [skills]
 * @property {McpServer[]} [mcpServers]
 * @property {{ path: string, reason: string }[]} [skipped]
 *
 * @typedef {object} Harness
 * @property {string} id
 * @property {string} name
 * @property {string} base
 * @property {string} baseLabel
 * @property {string} [defaultModel]
 * @property {string} [systemPrompt]
 * @property {string} [environment]
 * @property {number | null} [maxStep]
 * @property {number | null} [timeoutSeconds]
 * @property {string[]} [disabledTools]
 * @property {Skill[]} skills
 * @property {McpServer[]} mcpServers
 * @property {Plugin[]} [plugins]
 * @property {boolean} [uhpkit_published]
 */

const MAX_ATTEMPTS = 4;

/**
 * @param {import("../shell/router.js").Screen} screen
 * @param {Harness} [harness] None to ask whether one may be created.
 */
export function mayChange({ canWrite, capabilities }, harness) {
  return canWrite && Boolean(capabilities.harness_management) && !harness?.uhpkit_published;
}

/**
 * Apply an edit to a harness as it is now, and write all of it back. So whatever the edit does not
 * touch is kept: hidden credentials, fields that we do not show, and others' changes.
 * @param {string} id
 * @param {(current: Harness) => Partial<Harness>} edit
 * @returns {Promise<Harness>}
 */
export async function changeHarness(id, edit) {
  const target = path`v1/harnesses/${id}`;
  for (let attempt = 1; ; attempt++) {
    const reply = await request("GET", target);
    const current = await reply.json();
    // A proxy that compresses a reply marks its tag as weak, but it still names the revision.
    const etag = reply.headers.get("ETag")?.replace(/^W\//, "");
    try {
      const json = { ...current, ...edit(current) };
      return await api.put(target, { json, headers: etag ? { "If-Match": etag } : {} });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 412) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

/**
 * Return a list in which the item of some name is changed.
 * @template {{ name: string }} T
 * @param {T[] | undefined} items
 * @param {string} name
 * @param {(item: T) => Partial<T>} edit
 */
export function withChanged(items = [], name, edit) {
  if (!items.some((each) => each.name === name)) throw new Error(`Someone has removed ${name} meanwhile.`);
  return items.map((each) => (each.name === name ? { ...each, ...edit(each) } : each));
}
