/** The list of past conversations, newest first, a page at a time. */

import { api } from "../shell/api.js";
import { button, statusBadge } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { timeAgo } from "../shell/format.js";
import { href } from "../shell/router.js";
import { busy, failed } from "../shell/states.js";
import { titleOf } from "./header.js";

/** @import { Session } from "./protocol.js" */

const PAGE_SIZE = 30;

/** It outlives a visit, so that choosing a conversation keeps the list's pages and its place. */
export class SessionList {
  /** @type {Session[]} */
  #sessions = [];
  /** @type {string | null} */
  #cursor = null;
  #currentId = "";
  #scrollTop = 0;
  #isLoaded = false;
  element = h(
    "nav",
    { class: "session-list", "aria-label": "Past conversations", onscroll: () => this.#keepPlace() },
    busy(),
  );

  /**
   * Show the list again as it was, and bring its first page up to date.
   * @param {string} currentId
   * @param {AbortSignal} signal
   */
  async open(currentId, signal) {
    this.#currentId = currentId;
    if (this.#isLoaded) this.#render();
    this.element.scrollTop = this.#scrollTop;
    try {
      const { sessions, next_cursor: cursor } = await this.#page(null, signal);
      const joint = cursor ? this.#sessions.findIndex(({ id }) => id === sessions.at(-1)?.id) : -1;
      if (joint < 0) this.#cursor = cursor;
      this.#sessions = [...sessions, ...(joint < 0 ? [] : this.#sessions.slice(joint + 1))];
      this.#isLoaded = true;
      this.#render();
    } catch (error) {
      if (signal.aborted || this.#isLoaded) return;
      fill(this.element, failed(error, () => this.open(this.#currentId, signal)));
    }
  }

  /**
   * Show the open conversation as it now is.
   * @param {Session} session
   */
  update(session) {
    this.#currentId = session.id;
    const index = this.#sessions.findIndex(({ id }) => id === session.id);
    // Ids sort by age. An old session is left for the page that it belongs to.
    if (index >= 0) this.#sessions[index] = session;
    else if (session.id > (this.#sessions[0]?.id ?? "")) this.#sessions.unshift(session);
    if (this.#isLoaded) this.#render();
  }

  /** @param {string} sessionId */
  remove(sessionId) {
    this.#sessions = this.#sessions.filter(({ id }) => id !== sessionId);
  }

  #keepPlace() {
    this.#scrollTop = this.element.scrollTop;
  }

  /**
   * @param {string | null} cursor
   * @param {AbortSignal} [signal]
   * @returns {Promise<{ sessions: Session[], next_cursor: string | null }>}
   */
  #page(cursor, signal) {
    return api.get("v1/sessions", { query: { limit: PAGE_SIZE, cursor }, signal });
  }

  async #showMore() {
    const cursor = this.#cursor;
    const { sessions, next_cursor: next } = await this.#page(cursor);
    if (cursor !== this.#cursor) return;
    const first = this.#sessions.length;
    this.#sessions.push(...sessions);
    this.#cursor = next;
    this.#render();
    this.element.querySelectorAll("a")[first]?.focus();
  }

  #render() {
    const links = () => [...this.element.querySelectorAll("a")];
    const focused = links().find((link) => link === document.activeElement)?.href;
    fill(
      this.element,
      h("ul", null, this.#sessions.map((session) => h("li", null, this.#link(session)))),
      !this.#sessions.length && h("p", { class: "hint" }, "Your conversations will be listed here."),
      this.#cursor && button("Show more", () => this.#showMore(), "quiet small"),
    );
    links().find((link) => link.href === focused)?.focus({ preventScroll: true });
  }

  /** @param {Session} session */
  #link(session) {
    return h(
      "a",
      { href: href("conversations", session.id), "aria-current": session.id === this.#currentId && "page" },
      h("span", { class: "truncate" }, titleOf(session)),
      h("span", { class: "row hint" }, timeAgo(session.updated_at), session.status !== "completed" && statusBadge(session.status)),
    );
  }
}
