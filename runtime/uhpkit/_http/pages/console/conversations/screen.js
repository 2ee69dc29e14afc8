/** The Conversations screen: past conversations beside the open one, which is `#/conversations/ID` or a new one. */

import { ApiError } from "../shell/api.js";
import { iconButton } from "../shell/controls.js";
import { fill, h, useStylesheet } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { href } from "../shell/router.js";
import { empty, load } from "../shell/states.js";
import { Conversation } from "./conversation.js";
import { SessionList } from "./session-list.js";

/** @import { Identity, Screen } from "../shell/router.js" */

const STYLESHEETS = ["screen.css", "transcript/transcript.css", "composer/composer.css"];

/** @type {WeakMap<Identity, SessionList>} One for each sign-in. */
const lists = new WeakMap();

/** @param {Screen} screen */
export async function show(screen) {
  const { root, identity, canWrite, signal } = screen;
  const sessionId = screen.parts[0] ?? "";
  await Promise.all(STYLESHEETS.map((name) => useStylesheet(new URL(name, import.meta.url))));
  if (signal.aborted) return;
  const list = lists.get(identity) ?? new SessionList();
  lists.set(identity, list);

  const title = !sessionId && h("h1", null, canWrite ? "New conversation" : "Conversations");
  const header = h("div", { class: "session-header" }, title);
  const body = h("div", { class: "pane-body" });
  fill(root, layout(list.element, header, body, canWrite));
  list.open(sessionId, signal);
  if (!sessionId && !canWrite) {
    return fill(body, empty("Choose a conversation", "Your token is read-only, so it can read conversations but not start one."));
  }
  await load(body, signal, async () => {
    const conversation = new Conversation(screen, header, list);
    try {
      await conversation.load();
    } catch (error) {
      if (!(error instanceof ApiError && ["session_not_found", "session_expired"].includes(error.code))) throw error;
      list.remove(sessionId);
      return empty("There is no such conversation", "It may have been deleted, or have expired.");
    }
    requestAnimationFrame(() => signal.aborted || conversation.start());
    return conversation.element;
  });
}

/**
 * Put the list beside the conversation. A narrow screen shows one of them at a time.
 * @param {HTMLElement} list
 * @param {HTMLElement} header
 * @param {HTMLElement} body
 * @param {boolean} canWrite
 */
function layout(list, header, body, canWrite) {
  /** @param {boolean} isListing */
  const setListing = (isListing) => {
    element.classList.toggle("listing", isListing);
    (isListing ? closeList : openList).focus();
  };
  const openList = iconButton("list", "Show past conversations", () => setListing(true), "quiet narrow-only");
  const closeList = iconButton("close", "Hide past conversations", () => setListing(false), "quiet narrow-only");
  const start = canWrite && h("a", { class: "button", href: href("conversations") }, icon("plus"), "New conversation");
  /** @param {MouseEvent} event */
  const onclick = ({ target }) => {
    // A link to the conversation that is open changes no address.
    if (target instanceof Element && target.closest("a")) setListing(false);
  };
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "conversations" },
    h("aside", { onclick }, h("div", { class: "list-actions" }, start, closeList), list),
    h("section", { class: "pane" }, h("header", null, openList, header), body),
  );
  return element;
}
