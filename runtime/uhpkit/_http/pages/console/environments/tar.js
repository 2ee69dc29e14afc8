/** Packs a picked folder as a tar archive, so that one import takes all of it or none. */

const BLOCK = 512;
const encoder = new TextEncoder();

/**
 * Return the archive. It refers to the files, and holds no copy of them in memory.
 * @param {{path: string, file: File}[]} files
 */
export async function toTar(files) {
  /** @type {BlobPart[]} */
  const parts = [];
  for (const { path, file } of files) {
    // A browser does not tell a file's mode, so its first bytes decide.
    const start = await file.slice(0, 4).text();
    const mode = start.startsWith("#!") || start === "\x7fELF" ? 0o755 : 0o644;
    // An import takes off a top folder that holds everything, which must not be one of the project's.
    const name = pathRecord(`source/${path}`);
    parts.push(header("x", name.length, 0o644), name, padding(name.length));
    parts.push(header("0", file.size, mode), file, padding(file.size));
  }
  return new Blob([...parts, new Uint8Array(2 * BLOCK)], { type: "application/x-tar" });
}

/**
 * Return the pax record that gives the next member a path of any length and script.
 * @param {string} path
 */
function pathRecord(path) {
  const rest = ` path=${path}\n`;
  const size = encoder.encode(rest).length;
  // The record starts with its own length, which counts those digits too.
  const digits = String(size + String(size).length).length;
  return encoder.encode(`${size + digits}${rest}`);
}

/**
 * @param {"x" | "0"} kind A pax header, or a file.
 * @param {number} size
 * @param {number} mode
 */
function header(kind, size, mode) {
  const block = new Uint8Array(BLOCK);
  /** @type {(offset: number, text: string) => void} */
  const put = (offset, text) => block.set(encoder.encode(text), offset);
  /** @type {(value: number, width: number) => string} */
  const octal = (value, width) => value.toString(8).padStart(width, "0");
  put(0, "member");
  put(100, octal(mode, 7));
  put(124, octal(size, 11));
  put(148, " ".repeat(8));
  put(156, kind);
  put(257, "ustar\x0000");
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  put(148, `${octal(checksum, 6)}\0`);
  return block;
}

/** @param {number} size */
function padding(size) {
  return new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
}
