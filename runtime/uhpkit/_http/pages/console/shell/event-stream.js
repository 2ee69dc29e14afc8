/** Parses server-sent events whose data is JSON. */

/**
 * Yield the events that each piece of a stream completes. An event that is cut off is dropped.
 * @param {() => Promise<string | undefined>} read Returns the next piece, or undefined at the end.
 * @returns {AsyncGenerator<any[]>}
 */
export async function* readEvents(read) {
  let unfinished = "";
  /** @type {string[]} */
  let data = [];
  for (let piece = await read(); piece !== undefined; piece = await read()) {
    // Only the new piece is searched, so that a long event costs no more than its length.
    const lines = piece.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    const batch = [];
    for (const line of lines) {
      if (line.startsWith("data:")) data.push(line.slice("data:".length));
      else if ((line === "" || line === "\r") && data.length) {
        const text = data.join("\n").trim();
        if (text !== "[DONE]") batch.push(JSON.parse(text));
        data = [];
      }
    }
    yield batch;
  }
}
