/**
 * Shows the screen that the address's fragment names.
 *
 * A screen is `NAME/screen.js`, listed in `screens.js`. It exports `show`, which is called afresh for
 * each address under `#/NAME`, and fills `root`:
 *
 *     export async function show({ root, parts, signal }) {
 *       const harness = await api.get(path`v1/harnesses/${parts[0]}`, { signal });
 *       fill(root, page({ title: harness.name }, ...));
 *     }
 *
 * Until `root` has content, the router shows that it is busy. If `show` throws, it shows the failure
 * with a way to try again. Pass `signal` to every read and listener: it aborts when the screen is left.
 * A screen's own styles come from `useStylesheet`. `controls.js`, `states.js`, `dialogs.js` and
 * `format.js` have the shared parts, and `styles/controls.css` has their classes.
 */

import { fill, h } from "./dom.js";
import { loadScreen } from "./screens.js";
import { busy, empty, failed } from "./states.js";

/**
 * @typedef {{ principal: string, read_only: boolean, operator: boolean }} Identity
 *
 * @typedef {object} Screen
 * @property {HTMLElement} root
 * @property {string[]} parts The route after the screen's name: `["ID"]` for `#/harnesses/ID`.
 * @property {URLSearchParams} query What follows a `?` in the fragment.
 * @property {AbortSignal} signal
 * @property {Identity} identity
 * @property {boolean} canWrite False for a read-only token, which is offered no writes.
 * @property {Record<string, boolean | undefined>} capabilities
 * @property {any} discovery
 * @property {(title: string) => void} setTitle Names the browser's tab.
 * @property {() => void} refresh Shows this address again, from the start.
 */

/**
 * Return the address of a route: `href("harnesses", id)`.
 * @param {...(string | number)} parts
 */
export function href(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

/**
 * Go to a route.
 * @param {...(string | number)} parts
 */
export function navigate(...parts) {
  location.hash = href(...parts);
}

/**
 * Follow the address until `signal` aborts.
 * @param {object} options
 * @param {HTMLElement} options.main
 * @param {import("./screens.js").ScreenEntry[]} options.screens
 * @param {Identity} options.identity
 * @param {any} options.discovery
 * @param {(name: string) => void} options.markCurrent
 * @param {AbortSignal} options.signal
 */
export function startRouter({ main, screens, identity, discovery, markCurrent, signal }) {
  let visit = new AbortController();

  async function refresh() {
    leave();
    visit = new AbortController();
    const left = visit.signal;
    const { name, parts, query } = parse(location.hash);
    const entry = name ? screens.find((each) => each.name === name) : screens[0];
    const root = h("div", { class: "screen" });
    /** @param {string} title */
    const setTitle = (title) => {
      if (!left.aborted) document.title = `${title} · uhpkit`;
    };
    markCurrent(entry?.name ?? "");
    setTitle(entry?.label ?? "Not found");
    fill(main, root, busy());
    main.scrollTop = 0;
    if (!entry) return fill(root, notFound());
    try {
      const { show } = await loadScreen(entry);
      if (left.aborted) return;
      const { capabilities } = discovery;
      const canWrite = !identity.read_only;
      await show({ root, parts, query, signal: left, identity, canWrite, capabilities, discovery, setTitle, refresh });
    } catch (error) {
      if (!left.aborted) fill(root, failed(error, refresh));
    }
    // What had the focus may have gone with the last screen.
    if (!left.aborted && document.activeElement === document.body) main.focus({ preventScroll: true });
  }

  function leave() {
    visit.abort();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }

  addEventListener("hashchange", refresh, { signal });
  signal.addEventListener("abort", leave);
  refresh();
}

/** @param {string} fragment */
function parse(fragment) {
  const [route = "", ...rest] = fragment.replace(/^#/, "").split("?");
  const [name = "", ...parts] = route.split("/").filter(Boolean).map(decode);
  return { name, parts, query: new URLSearchParams(rest.join("?")) };
}

/** @param {string} part */
function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function notFound() {
  const home = h("a", { class: "button", href: href() }, "Go to conversations");
  return empty("There is no such page", "The address may be wrong, or this server may not offer it.", home);
}
