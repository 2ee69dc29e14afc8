/** Finds where Markdown can be cut so that each part means what it did in the whole. */

const FENCE = /^\s*(`{3,}|~{3,})(.*)$/;

/** Reads a text as it grows. A cut is before an unindented line that follows an empty one, outside code. */
export class SectionFinder {
  /** @type {number[]} The offsets of the cuts so far. */
  cuts = [];
  #lineStart = 0;
  #line = "";
  #followsBlank = false;
  #fence = "";

  /** @param {string} more */
  read(more) {
    more.split("\n").forEach((piece, index) => {
      if (index) this.#endLine();
      const startsSection = !this.#line && this.#followsBlank && !this.#fence && /^\S/.test(piece);
      if (startsSection) this.cuts.push(this.#lineStart);
      this.#line += piece;
    });
  }

  #endLine() {
    const [, marks = "", after = ""] = FENCE.exec(this.#line.trimEnd()) ?? [];
    if (!this.#fence) this.#fence = after.includes("`") ? "" : marks;
    else if (marks.startsWith(this.#fence) && !after) this.#fence = "";
    this.#followsBlank = !this.#line.trim();
    this.#lineStart += this.#line.length + 1;
    this.#line = "";
  }
}
