/**
 * Keeps the token, and unsent work, between reloads. All of it goes with the tab, unless the person
 * asks to stay signed in. The token is never a cookie, so no other site can make the browser send it.
 */

// Servers under different prefixes of one origin share its storage.
const PREFIX = `uhpkit:${new URL("..", import.meta.url).pathname}:`;
const TOKEN = `${PREFIX}token`;

/** Return the token that was saved, if any. */
export function savedToken() {
  return ifAllowed(() => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN)) ?? null;
}

/**
 * @param {string} token
 * @param {{ outlivesTab: boolean }} options
 */
export function saveToken(token, { outlivesTab }) {
  ifAllowed(() => (outlivesTab ? localStorage : sessionStorage).setItem(TOKEN, token));
}

export function forgetToken() {
  ifAllowed(() => [sessionStorage, localStorage].forEach((storage) => storage.removeItem(TOKEN)));
}

/**
 * @typedef {object} Slot A place for one JSON value. Setting null empties it.
 * @property {() => any} get
 * @property {(value: unknown) => void} set
 */

/**
 * Return a place in this tab that is one principal's own.
 * @param {string} principal
 * @param {string} name
 * @returns {Slot}
 */
export function slot(principal, name) {
  const key = PREFIX + JSON.stringify([principal, name]);
  return {
    get: () => JSON.parse(ifAllowed(() => sessionStorage.getItem(key)) ?? "null"),
    set(value) {
      ifAllowed(() => {
        sessionStorage.removeItem(key); // If the new value does not fit, the old must not stand in.
        if (value !== null) sessionStorage.setItem(key, JSON.stringify(value));
      });
    },
  };
}

export function emptySlots() {
  ifAllowed(() => {
    const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
    for (const key of keys) sessionStorage.removeItem(key);
  });
}

/**
 * Use the browser's storage, which may be turned off or full.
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
