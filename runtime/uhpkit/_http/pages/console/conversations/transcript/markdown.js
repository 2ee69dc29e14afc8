/** Has the server render Markdown. This is the only place where the console inserts HTML. */

import { api } from "../../shell/api.js";
import { h } from "../../shell/dom.js";

const MAX_TEXTS = 100;
const MAX_CHARACTERS = 200_000;

/** @type {{ text: string, resolve: (element: HTMLElement | null) => void }[]} */
const waiting = [];

/**
 * Return a text as sanitised elements, or null if the server does not give them.
 * Texts that are asked for together share a request.
 * @param {string} text
 * @returns {Promise<HTMLElement | null>}
 */
export function renderMarkdown(text) {
  if (!waiting.length) queueMicrotask(sendWaiting);
  return new Promise((resolve) => waiting.push({ text, resolve }));
}

async function sendWaiting() {
  const all = waiting.splice(0);
  while (all.length) {
    let size = 0;
    const end = all.findIndex(({ text }, index) => {
      size += text.length;
      return index === MAX_TEXTS || (index > 0 && size > MAX_CHARACTERS);
    });
    const batch = all.splice(0, end < 0 ? all.length : end);
    const json = { texts: batch.map(({ text }) => text) };
    // The text is already on show as it was written, so a failure loses nothing.
    const reply = await api.post("uhpkit/v1/markdown", { json }).catch(() => null);
    batch.forEach(({ resolve }, index) => resolve(reply && elementOf(reply.html[index])));
  }
}

/** @param {string} sanitised */
function elementOf(sanitised) {
  const element = h("div", { class: "markdown" });
  element.innerHTML = sanitised;
  return element;
}
