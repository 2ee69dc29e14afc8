/** Reads a folder that a person has picked, without what should stay on their machine. */

/** @typedef {{path: string, file: File}} FolderFile */
/** @typedef {{name: string, files: FolderFile[], leftOut: string[]}} Folder */
/** @typedef {{path: string, content?: string, content_b64?: string}} BundleFile */

const CLUTTER = [".git", ".hg", ".svn", "__pycache__", "__MACOSX", ".DS_Store"];
const ENV_FILE = /^\.env(rc|\.(?!(example|sample|template|dist)$).+)?$/;
const VIRTUAL_ENVIRONMENT = /^(.+?)\/(pyvenv\.cfg$|conda-meta\/)/;

/**
 * Sort a picked folder's files into those to send and the private ones, as the command line does.
 * @param {File[]} picked
 * @param {string[]} [alsoClutter] Further names to drop without a word.
 * @returns {Folder}
 */
export function screenFolder(picked, alsoClutter = []) {
  const clutter = new Set([...CLUTTER, ...alsoClutter]);
  const all = picked.map((file) => ({ path: file.webkitRelativePath.replace(/^[^/]*\//, ""), file }));
  const environments = new Set(all.map(({ path }) => VIRTUAL_ENVIRONMENT.exec(path)?.[1]));
  /** @type {Set<string>} */
  const leftOut = new Set();
  const files = all.filter(({ path }) => {
    let walked = "";
    for (const name of path.split("/")) {
      walked = walked ? `${walked}/${name}` : name;
      if (clutter.has(name)) return false;
      if (name === ".venv" || ENV_FILE.test(name) || environments.has(walked)) {
        leftOut.add(walked);
        return false;
      }
    }
    return true;
  });
  files.sort((a, b) => (a.path < b.path ? -1 : 1));
  return { name: picked[0]?.webkitRelativePath.split("/")[0] ?? "", files, leftOut: [...leftOut].sort() };
}

/**
 * Return a sentence on the private files that were not sent, or nothing if there were none.
 * @param {Folder} folder
 */
export function leftOutNote({ leftOut }) {
  if (!leftOut.length) return "";
  const more = leftOut.length > 5 ? ` and ${leftOut.length - 5} more` : "";
  return `Left out as private: ${leftOut.slice(0, 5).join(", ")}${more}.`;
}

const MAX_BUNDLE_BYTES = 16 * 1024 * 1024;

/**
 * Return a folder as the protocol's `files`: text where it is UTF-8, and otherwise base64.
 * @param {Folder} folder
 * @returns {Promise<BundleFile[]>}
 */
export async function toBundle({ files }) {
  if (files.reduce((sum, { file }) => sum + file.size, 0) > MAX_BUNDLE_BYTES) {
    throw new Error("This folder has more than the 16 MiB that a plugin or a skill can have.");
  }
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const bundle = [];
  for (const { path, file } of files) {
    const bytes = new Uint8Array(await file.arrayBuffer());
    try {
      bundle.push({ path, content: decoder.decode(bytes) });
    } catch {
      bundle.push({ path, content_b64: toBase64(bytes) });
    }
  }
  return bundle;
}

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  let binary = "";
  // A call takes only so many arguments.
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
  }
  return btoa(binary);
}
