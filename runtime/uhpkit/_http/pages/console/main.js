/** Starts the console: signs in, and shows the screens until the token is given up or refused. */

import { api, useToken } from "./shell/api.js";
import { required } from "./shell/dom.js";
import { frame } from "./shell/frame.js";
import { startRouter } from "./shell/router.js";
import { offeredScreens } from "./shell/screens.js";
import { signIn } from "./shell/sign-in.js";
import { load } from "./shell/states.js";
import { emptySlots, forgetToken, savedToken } from "./shell/storage.js";

const app = required(document.getElementById("app"));

/**
 * Show the console to the owner of a token.
 * @param {string} token
 * @returns {Promise<string>} Why that ended, or "" if the person signed out.
 */
function run(token) {
  const lifetime = new AbortController();
  const { signal } = lifetime;
  return new Promise((resolve) => {
    /** @param {string} reason */
    const end = (reason) => {
      lifetime.abort();
      resolve(reason);
    };
    useToken(token, () => end("The server no longer accepts your token. Sign in again."));
    load(app, signal, async () => {
      const [identity, discovery] = await Promise.all([
        api.get("uhpkit/v1/me", { signal }),
        api.get("v1/uhp", { signal }),
      ]);
      const screens = offeredScreens(discovery.capabilities);
      const { element, main, markCurrent } = frame(screens, identity, () => end(""));
      startRouter({ main, screens, identity, discovery, markCurrent, signal });
      return element;
    });
  });
}

let reason = "";
for (;;) {
  reason = await run(savedToken() ?? (await signIn(app, reason)));
  forgetToken();
  useToken("", () => {});
  if (!reason) {
    // The next person must find nothing of the last one's.
    emptySlots();
    history.replaceState(null, "", "#/");
  }
}
