/** Talks to the server's HTTP API. Paths have no leading slash, so that any prefix works. */

import { h } from "./dom.js";
import { readEvents } from "./event-stream.js";

const SERVER = new URL("../../", import.meta.url);
const PROTOCOL_VERSION = "2026-10-19";

/**
 * @typedef {object} Options
 * @property {AbortSignal} [signal]
 * @property {Record<string, string | number | boolean | null | undefined>} [query] Empty values are left out.
 * @property {Record<string, string>} [headers]
 * @property {unknown} [json] A body to send as JSON.
 * @property {Blob | FormData} [body] A body to send as it is.
 * @property {string} [token] A token to try, in place of the one that is signed in.
 */

/** A refusal by the server or, with the status 0, a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{ message: string, code?: string, param?: string | null, detail?: any }} error
   */
  constructor(status, { message, code, param, detail }) {
    super(message);
    this.status = status;
    this.code = code ?? "";
    this.param = param ?? null;
    this.detail = detail ?? null;
  }
}

let signedIn = { token: "", onRefused: () => {} };

/**
 * Send this token from now on.
 * @param {string} token
 * @param {() => void} onRefused Called if the server answers 401.
 */
export function useToken(token, onRefused) {
  signedIn = { token, onRefused };
}

/**
 * Write a path with its values escaped: path`v1/harnesses/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export function path(parts, ...values) {
  // A URL resolves these, even escaped, and would then name something else.
  if (values.some((value) => value === "." || value === "..")) {
    throw new ApiError(404, { message: "There is nothing of that name." });
  }
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/**
 * Return the full address of a path on this server.
 * @param {string} target
 */
export function serverUrl(target) {
  return new URL(`./${target.replace(/^\/+/, "")}`, SERVER);
}

/**
 * Send a request, and return its reply if that is a success.
 * @param {string} method
 * @param {string} target
 * @param {Options} [options]
 */
export async function request(method, target, options = {}) {
  const sender = signedIn;
  const url = serverUrl(target);
  for (const [name, value] of Object.entries(options.query ?? {})) {
    if ((value ?? "") !== "") url.searchParams.set(name, String(value));
  }
  const isJson = options.json !== undefined;
  const reply = await overNetwork(
    fetch(url, {
      method,
      headers: {
        Authorization: `Bearer ${options.token ?? sender.token}`,
        "UHP-Version": PROTOCOL_VERSION,
        ...(isJson && { "Content-Type": "application/json" }),
        ...options.headers,
      },
      body: isJson ? JSON.stringify(options.json) : options.body,
      signal: options.signal,
      cache: "no-store",
    }),
  );
  if (reply.ok) return reply;
  const envelope = await reply.json().catch(() => null);
  if (reply.status === 401 && options.token === undefined) sender.onRefused();
  const fallback = { message: `The server answered with the status ${reply.status}.` };
  throw new ApiError(reply.status, envelope?.error?.message ? envelope.error : fallback);
}

/**
 * Wait for the network, whose failures the browser reports only as a TypeError.
 * @template T
 * @param {Promise<T>} pending
 */
async function overNetwork(pending) {
  try {
    return await pending;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new ApiError(0, { message: "The server could not be reached." });
  }
}

/**
 * @param {string} method
 * @returns {(target: string, options?: Options) => Promise<any>}
 */
function jsonCall(method) {
  return async (target, options) => {
    const text = await overNetwork((await request(method, target, options)).text());
    return text ? JSON.parse(text) : null;
  };
}

/** Calls that return their reply's JSON: `await api.post("v1/harnesses", { json, signal })`. */
export const api = {
  get: jsonCall("GET"),
  post: jsonCall("POST"),
  put: jsonCall("PUT"),
  patch: jsonCall("PATCH"),
  delete: jsonCall("DELETE"),
};

/**
 * Yield a reply's events, in the batches in which they arrive. EventSource cannot send a token.
 * An empty batch says only that the connection is alive.
 * @param {string} method
 * @param {string} target
 * @param {Options} [options]
 * @returns {AsyncGenerator<any[]>}
 */
export async function* events(method, target, options) {
  const { body } = await request(method, target, options);
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    yield [];
    yield* readEvents(async () => (await overNetwork(reader.read())).value);
  } finally {
    reader.cancel().catch(() => {}); // It rejects only if the stream has already failed.
  }
}

/**
 * Fetch a file, and have the browser save it.
 * @param {string} target
 * @param {string} filename
 * @param {Options} [options]
 */
export async function download(target, filename, options) {
  save(await overNetwork((await request("GET", target, options)).blob()), filename);
}

/**
 * Have the browser save some content.
 * @param {Blob | string} content
 * @param {string} filename
 */
export function save(content, filename) {
  // A blob's URL has our origin, so it gets a type that no browser renders.
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: url, download: filename.split("/").pop() || "download" }).click();
  setTimeout(() => URL.revokeObjectURL(url), 10_000);
}
