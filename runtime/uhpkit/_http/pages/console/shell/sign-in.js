/** The page that asks for a token. */

import { ApiError, api } from "./api.js";
import { field, form } from "./controls.js";
import { fill, h } from "./dom.js";
import { saveToken } from "./storage.js";

const REFUSED = "The server does not accept this token. Check that you copied all of it.";

/**
 * Ask for a token until the server accepts one, and return it.
 * @param {HTMLElement} root
 * @param {string} reason Why the person has to sign in again, if they do.
 * @returns {Promise<string>}
 */
export function signIn(root, reason) {
  document.title = "Sign in · uhpkit";
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const stay = h("input", { type: "checkbox" });
  return new Promise((resolve) => {
    const submit = async () => {
      const token = input.value.trim();
      await check(token);
      saveToken(token, { outlivesTab: stay.checked });
      resolve(token);
    };
    const hint = ["The server prints one when it first starts. ", h("code", null, "uhpkit token create NAME"), " makes another."];
    fill(
      root,
      h(
        "main",
        { class: "sign-in" },
        h("img", { src: "icon.svg", alt: "", width: 40, height: 40 }),
        h("h1", null, "Sign in to uhpkit"),
        reason && h("p", { class: "alert warning", role: "alert" }, reason),
        form(
          submit,
          field("Token", input, hint),
          h("label", { class: "check" }, stay, "Stay signed in on this device"),
          h("button", { class: "button primary" }, "Sign in"),
        ),
      ),
    );
    input.focus();
  });
}

/** @param {string} token */
async function check(token) {
  // Nothing else can go in a header.
  if (!/^[ -~]+$/.test(token)) throw new Error(REFUSED);
  try {
    await api.get("uhpkit/v1/me", { token });
  } catch (error) {
    throw error instanceof ApiError && error.status === 401 ? new Error(REFUSED) : error;
  }
}
