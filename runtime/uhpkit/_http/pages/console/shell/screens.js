/** Lists the screens. Each is one module, which is loaded when it is first shown. */

/**
 * @typedef {object} ScreenEntry
 * @property {import("./icons.js").IconName} name Its icon, and the first part of its route.
 * @property {string} label
 * @property {string} [capability] What discovery must report for it to be offered.
 */

/** @type {ScreenEntry[]} */
const SCREENS = [
  { name: "conversations", label: "Conversations" },
  { name: "harnesses", label: "Harnesses" },
  { name: "environments", label: "Environments", capability: "environments" },
  { name: "memories", label: "Memories", capability: "memories" },
  { name: "usage", label: "Usage" },
];

/** @param {Record<string, boolean | undefined>} capabilities */
export function offeredScreens(capabilities) {
  return SCREENS.filter(({ capability }) => !capability || capabilities[capability]);
}

/** @type {Map<string, number>} */
const failures = new Map();

/**
 * @param {ScreenEntry} entry
 * @returns {Promise<{ show: (screen: import("./router.js").Screen) => unknown }>}
 */
export async function loadScreen({ name }) {
  // A browser remembers that a module failed, so another try needs another address.
  const attempt = failures.get(name) ?? 0;
  try {
    return await import(`../${name}/screen.js${attempt ? `?attempt=${attempt}` : ""}`);
  } catch (cause) {
    failures.set(name, attempt + 1);
    throw new Error("This screen could not be loaded. Check the connection, or reload the page.", { cause });
  }
}
