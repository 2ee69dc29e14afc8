/** Shows text as it was written, at a cost for each addition that does not grow with the whole. */

import { h } from "../../shell/dom.js";

// A browser lays out a whole block again when any of it changes, so long text is kept in many.
const BLOCK_LENGTH = 4000;

export class PlainText {
  element = h("div", { class: "plain-text" });
  #tail = this.#newBlock();

  constructor(text = "") {
    this.append(text);
  }

  /** @param {string} more */
  append(more) {
    if (this.#tail.length + more.length <= BLOCK_LENGTH) return this.#tail.appendData(more);
    let rest = this.#tail.data + more;
    while (rest.length > BLOCK_LENGTH) {
      const end = blockEnd(rest.slice(0, BLOCK_LENGTH));
      this.#tail.data = rest.slice(0, end);
      this.#tail.parentElement?.classList.add("full");
      this.#tail = this.#newBlock();
      rest = rest.slice(end);
    }
    this.#tail.data = rest;
  }

  #newBlock() {
    const text = new Text();
    this.element.append(h("div", null, text));
    return text;
  }
}

/**
 * Choose where a block ends: after a line if possible, else after a word, and never within a character.
 * @param {string} text
 */
function blockEnd(text) {
  const end = text.lastIndexOf("\n") + 1 || text.lastIndexOf(" ") + 1;
  return end || text.length - Number(/[\ud800-\udbff]$/.test(text));
}
