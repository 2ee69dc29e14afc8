/**
 * Keeps the token between reloads: for this tab only, unless the person asks for more.
 * It is never a cookie, so no other site can make the browser send it.
 */

// Servers under different prefixes of one origin share its storage.
const KEY = `uhpkit.token:${new URL("..", import.meta.url).pathname}`;

/** Return the token that was saved, if any. */
export function savedToken() {
  return ifAllowed(() => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY)) ?? null;
}

/**
 * @param {string} token
 * @param {{ outlivesTab: boolean }} options
 */
export function saveToken(token, { outlivesTab }) {
  ifAllowed(() => (outlivesTab ? localStorage : sessionStorage).setItem(KEY, token));
}

export function forgetToken() {
  ifAllowed(() => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY)));
}

/**
 * Use the browser's storage, which the person may have turned off.
 * @template T
 * @param {() => T} use
 */
function ifAllowed(use) {
  try {
    return use();
  } catch (error) {
    if (error instanceof DOMException) return undefined;
    throw error;
  }
}
