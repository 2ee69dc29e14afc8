/** The dialog that makes and revokes a session's share link. */

import { ApiError, api, path, serverUrl } from "../shell/api.js";
import { button, copy, field, form } from "../shell/controls.js";
import { dialog } from "../shell/dialogs.js";
import { fill, h } from "../shell/dom.js";
import { load } from "../shell/states.js";

const EXPLANATION =
  "Anyone who has the link can read this conversation's messages, including later ones, without signing in. " +
  "They see the names of its tools and files, but not what is in them.";

/**
 * @param {string} sessionId
 * @param {AbortSignal} signal
 */
export function openSharing(sessionId, signal) {
  const target = path`v1/sessions/${sessionId}/share`;
  const body = h("div");
  const element = dialog("Share this conversation", h("div", { class: "stack" }, h("p", { class: "muted" }, EXPLANATION), body));
  const close = () => button("Close", () => element.close());

  /** @param {HTMLElement} view */
  function show(view) {
    fill(body, view);
    /** @type {HTMLElement | null} */ (view.querySelector("input, .primary"))?.focus();
    return view;
  }

  function unshared() {
    const create = async () => show(shared(await api.post(target, { json: { enabled: true } })));
    return form(create, h("div", { class: "row end" }, close(), h("button", { class: "button primary" }, "Create link")));
  }

  /**
   * @param {{ url: string }} share
   * @returns {HTMLElement}
   */
  function shared({ url }) {
    const link = serverUrl(url).href;
    /** @type {HTMLInputElement} */
    const input = h("input", { readonly: true, value: link, onfocus: () => input.select() });
    const revoke = async () => {
      await api.delete(target);
      show(unshared());
    };
    const buttons = [h("button", { class: "button danger" }, "Stop sharing"), close(), button("Copy link", () => copy(link), "primary")];
    // The link is outside the form, so that Enter in it does not revoke it.
    return h("div", { class: "stack" }, field("Link", input), form(revoke, h("div", { class: "row end" }, buttons)));
  }

  async function current() {
    try {
      return shared(await api.get(target, { signal }));
    } catch (error) {
      if (error instanceof ApiError && error.code === "uhpkit_not_shared") return unshared();
      throw error;
    }
  }

  load(body, signal, current).then(() => {
    if (body.firstElementChild instanceof HTMLElement) show(body.firstElementChild);
  });
}
