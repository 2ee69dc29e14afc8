/** Shows an agent's text: as written while it arrives, and as Markdown once a part of it is whole. */

import { fill, h } from "../../shell/dom.js";
import { renderMarkdown } from "./markdown.js";
import { PlainText } from "./plain-text.js";
import { SectionFinder } from "./sections.js";

const RENDER_INTERVAL_MILLISECONDS = 1500;
/** A text up to this length is rendered whole when it ends. A longer one stays in sections about this long. */
const SECTION_LENGTH = 16_000;
/** A section that could not be cut to this length stays as written, as its layout would stall the page. */
const MAX_SECTION_LENGTH = 50_000;
/** So does all that follows this much, as each character would go to the server and back. */
const MAX_RENDERED_LENGTH = 1_000_000;

export class RichText {
  #tail = new PlainText();
  element = h("div", { class: "rich-text" }, this.#tail.element);
  #text = "";
  #finder = new SectionFinder();
  /** Where the tail starts. All before it is in sections. */
  #sectioned = 0;
  #renderedAt = performance.now();

  /** @param {string} more */
  append(more) {
    this.#text += more;
    this.#tail.append(more);
    this.#finder.read(more);
    const cut = this.#finder.cuts.at(-1) ?? 0;
    if (cut > this.#sectioned && performance.now() - this.#renderedAt > RENDER_INTERVAL_MILLISECONDS) {
      this.#renderedAt = performance.now();
      this.#renderUpTo(cut);
    }
  }

  /**
   * Take the whole text, which starts with all that was appended, and render what is left of it.
   * @param {string} whole
   */
  async finish(whole) {
    const missing = whole.slice(this.#text.length);
    this.#text = whole;
    if (whole.length > SECTION_LENGTH) {
      this.#finder.read(missing);
      const rendering = this.#renderUpTo(whole.length);
      this.#tail.element.remove();
      return rendering;
    }
    this.#tail.append(missing);
    const rendered = whole.trim() && (await renderMarkdown(whole));
    if (rendered) fill(this.element, rendered);
  }

  /** @param {number} end */
  async #renderUpTo(end) {
    const rendering = [];
    for (const cut of [...this.#finder.cuts.splice(0).filter((each) => each < end), end]) {
      if (cut - this.#sectioned >= SECTION_LENGTH || cut === end) rendering.push(this.#addSection(cut));
    }
    const tail = new PlainText(this.#text.slice(end));
    this.#tail.element.replaceWith(tail.element);
    this.#tail = tail;
    await Promise.all(rendering);
  }

  /** @param {number} end */
  async #addSection(end) {
    const text = this.#text.slice(this.#sectioned, end);
    const { element } = new PlainText(text);
    this.#tail.element.before(element);
    this.#sectioned = end;
    if (text.length > MAX_SECTION_LENGTH || end > MAX_RENDERED_LENGTH) return;
    const rendered = await renderMarkdown(text);
    rendered?.classList.toggle("full", text.length >= SECTION_LENGTH);
    if (rendered) element.replaceWith(rendered);
  }
}
