/** Keeps the newest text in view, but only while the person has not scrolled away from it. */

import { iconButton } from "../../shell/controls.js";
import { h } from "../../shell/dom.js";

const AT_END_PIXELS = 4;
const NEAR_END_PIXELS = 48;

export class Scroller {
  #isFollowing = true;
  #lastTop = 0;
  #jump = iconButton("down", "Go to the latest", () => this.#jumpToEnd(), "jump");

  /**
   * @param {HTMLElement} content
   * @param {AbortSignal} signal
   */
  constructor(content, signal) {
    const attributes = { class: "scroller", tabindex: 0, role: "region", "aria-label": "Conversation" };
    this.viewport = h("div", attributes, content);
    this.element = h("div", { class: "transcript" }, this.viewport, this.#jump);
    this.#setFollowing(true);
    this.viewport.addEventListener("scroll", () => this.#onScroll(), { passive: true });
    content.addEventListener("click", (event) => {
      // What the person opens must stay under their pointer.
      if (event.target instanceof Element && event.target.closest("summary")) this.#isFollowing = false;
    });
    // This runs after layout and before painting, so it forces no layout and shows no jump.
    const observer = new ResizeObserver(() => {
      if (this.#isFollowing) this.toEnd();
      else this.#setFollowing(this.#distance() <= AT_END_PIXELS);
    });
    observer.observe(content);
    observer.observe(this.viewport);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  toEnd() {
    this.#setFollowing(true);
    this.viewport.scrollTop = this.viewport.scrollHeight;
    this.#lastTop = this.viewport.scrollTop;
  }

  /**
   * Change what is above an element without moving that element on the screen.
   * @param {Element} anchor
   * @param {() => void} change
   */
  holding(anchor, change) {
    const before = anchor.getBoundingClientRect().top;
    change();
    const moved = anchor.getBoundingClientRect().top - before;
    if (moved) this.viewport.scrollTop += moved;
    this.#lastTop = this.viewport.scrollTop;
  }

  #jumpToEnd() {
    this.viewport.focus({ preventScroll: true });
    this.toEnd();
  }

  #onScroll() {
    const moved = this.viewport.scrollTop - this.#lastTop;
    this.#lastTop = this.viewport.scrollTop;
    if (moved < 0) this.#setFollowing(this.#isFollowing && this.#distance() <= AT_END_PIXELS);
    else if (moved > 0 && this.#distance() <= NEAR_END_PIXELS) this.#setFollowing(true);
  }

  #distance() {
    return this.viewport.scrollHeight - this.viewport.scrollTop - this.viewport.clientHeight;
  }

  /** @param {boolean} isFollowing */
  #setFollowing(isFollowing) {
    this.#isFollowing = isFollowing;
    this.#jump.hidden = isFollowing;
  }
}
