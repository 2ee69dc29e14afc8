/** Builds DOM nodes. A string always becomes text, never markup. */

/**
 * @typedef {Node | string | number | false | null | undefined} Leaf
 * @typedef {Leaf | readonly (Leaf | readonly Leaf[])[]} Child
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

const NEVER_TEXT = /^(on.*|style|srcdoc)$/i;

/**
 * Make an element: `h("button", { class: "button", onclick: save, disabled: false }, "Save")`.
 * An attribute or a child that is false, null or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | null} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  element.append(...nodes(children));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (NEVER_TEXT.test(name)) throw new TypeError(`${name} cannot be given as text`);
    else if (name === "value" && (tag === "textarea" || tag === "select")) {
      /** @type {HTMLSelectElement} */ (element).value = String(value);
    } else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * Replace what an element holds.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** @param {Child[]} children */
function nodes(children) {
  return /** @type {Leaf[]} */ (children.flat(2))
    .filter((child) => child !== false && child !== null && child !== undefined)
    .map((child) => (child instanceof Node ? child : String(child)));
}

let lastId = 0;

/** Return an id that no other element has. */
export function uniqueId() {
  lastId += 1;
  return `element-${lastId}`;
}

/**
 * Return a value that the page is known to have.
 * @template T
 * @param {T | null | undefined} value
 * @returns {T}
 */
export function required(value) {
  if (value === null || value === undefined) throw new TypeError("A part of the page is missing");
  return value;
}

/** @type {Map<string, Promise<void>>} */
const stylesheets = new Map();

/**
 * Load a stylesheet once: `await useStylesheet(new URL("screen.css", import.meta.url))`.
 * @param {URL} url
 */
export function useStylesheet({ href }) {
  if (!stylesheets.has(href)) {
    const loaded = new Promise((resolve, reject) => {
      const onerror = () => {
        stylesheets.delete(href);
        reject(new Error("This screen could not be loaded."));
      };
      document.head.append(h("link", { rel: "stylesheet", href, onload: resolve, onerror }));
    });
    stylesheets.set(href, loaded);
  }
  return required(stylesheets.get(href));
}
