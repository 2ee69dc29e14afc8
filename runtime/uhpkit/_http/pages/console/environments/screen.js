/** Environments: the list, and one environment with its source and builds. */

import { useStyles } from "../parts/layout.js";
import { showEnvironment } from "./detail.js";
import { showEnvironments } from "./list.js";

/**
 * @typedef {object} Version
 * @property {number} version
 * @property {string} status
 * @property {number | null} [started_at]
 * @property {number | null} [finished_at]
 * @property {number} [bytes]
 *
 * @typedef {object} Environment
 * @property {string} id
 * @property {string} name
 * @property {string} [description]
 * @property {string} [entry]
 * @property {string} status
 * @property {string} mount
 * @property {number | null} [version] The active one.
 * @property {Version[]} versions
 * @property {{ count: number, bytes: number }} files
 * @property {{ manager: string, name: string, version?: string }[]} packages
 * @property {Record<string, { spec: string }[]>} declared
 * @property {{ python?: string }} [runtime]
 */

/** @param {import("../shell/router.js").Screen} screen */
export async function show(screen) {
  await useStyles(new URL("screen.css", import.meta.url));
  const [id] = screen.parts;
  return id ? showEnvironment(screen, id) : showEnvironments(screen);
}
