/** The bar that stays above every screen. */

import { badge, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { href } from "./router.js";

/**
 * @param {import("./screens.js").ScreenEntry[]} screens
 * @param {import("./router.js").Identity} identity
 * @param {() => void} signOut
 */
export function frame(screens, identity, signOut) {
  const main = h("main", { class: "main", tabindex: -1 });
  const links = new Map(
    screens.map(({ name, label }) => [
      /** @type {string} */ (name),
      h("a", { href: href(name), "aria-label": label }, icon(name), h("span", null, label)),
    ]),
  );
  const bar = h(
    "header",
    { class: "top-bar" },
    h("button", { class: "button skip", onclick: () => main.focus() }, "Skip to content"),
    h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "uhpkit"),
    h("nav", { "aria-label": "Screens" }, [...links.values()]),
    h("span", { class: "principal", title: "The principal that you are signed in as" }, identity.principal),
    identity.operator && badge("Operator", "accent"),
    identity.read_only && badge("Read-only", "warning"),
    iconButton("signOut", "Sign out", signOut),
  );

  /** @param {string} current */
  function markCurrent(current) {
    for (const [name, link] of links) link.ariaCurrent = name === current ? "page" : null;
  }

  return { element: h("div", { class: "frame" }, bar, main), main, markCurrent };
}
