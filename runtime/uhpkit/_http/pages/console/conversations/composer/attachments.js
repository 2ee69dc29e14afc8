/** The files that will go with the next message. Each is uploaded as soon as it is added. */

import { api, path } from "../../shell/api.js";
import { iconButton } from "../../shell/controls.js";
import { h } from "../../shell/dom.js";
import { bytes } from "../../shell/format.js";
import { icon } from "../../shell/icons.js";
import { announce, messageOf } from "../../shell/states.js";
import { fileName } from "../files.js";

/** @typedef {{ id: string, filename: string, bytes: number }} Upload */

export class Attachments {
  element = h("ul", { class: "chips", "aria-label": "Files to send" });
  /** @type {Map<HTMLElement, Promise<Upload | null>>} Each chip's upload, which is null if it failed. */
  #uploads = new Map();
  #report;

  /** @param {(problem: string) => void} report */
  constructor(report) {
    this.#report = report;
  }

  get isEmpty() {
    return !this.#uploads.size;
  }

  /** @param {Iterable<File>} files */
  add(files) {
    for (const file of files) {
      const removal = new AbortController();
      const body = new FormData();
      body.append("file", file);
      const uploading = api.post("v1/files", { body, signal: removal.signal }).catch((error) => {
        if (!removal.signal.aborted) this.#report(`${file.name} was not attached. ${messageOf(error)}`);
        return null;
      });
      this.#addChip(file.name, file.size, uploading, removal);
    }
  }

  /** @param {Upload[]} uploads Those of a message that was not sent after all. */
  restore(uploads) {
    for (const upload of uploads) this.#addChip(upload.filename, upload.bytes, Promise.resolve(upload));
  }

  /** Wait for the uploads and hand them over, or keep them and return null if one fails meanwhile. */
  async take() {
    const taken = [...this.#uploads];
    const uploads = await Promise.all(taken.map(([, uploading]) => uploading));
    if (!uploads.every((upload) => upload !== null)) return null;
    const kept = uploads.filter((_, index) => taken[index][0].isConnected);
    for (const [chip] of taken) this.#removeChip(chip);
    return kept;
  }

  /**
   * @param {string} name
   * @param {number} size
   * @param {Promise<Upload | null>} uploading
   * @param {AbortController} [removal]
   */
  async #addChip(name, size, uploading, removal) {
    const spinner = h("span", { class: "spinner", role: "img", "aria-label": "Uploading" });
    const remove = async () => {
      this.element.closest("form")?.querySelector("textarea")?.focus();
      this.#removeChip(chip);
      removal?.abort();
      const upload = await uploading;
      if (upload) await api.delete(path`v1/files/${upload.id}`);
    };
    const removeButton = iconButton("close", `Remove ${name}`, remove, "quiet small");
    /** @type {HTMLElement} */
    const chip = h("li", { class: "chip" }, spinner, fileName(name), h("span", { class: "hint" }, bytes(size)), removeButton);
    this.#uploads.set(chip, uploading);
    this.element.append(chip);
    if (!(await uploading)) return this.#removeChip(chip);
    spinner.replaceWith(icon("file"));
    announce(`${name} is attached.`);
  }

  /** @param {HTMLElement} chip */
  #removeChip(chip) {
    this.#uploads.delete(chip);
    chip.remove();
  }
}

/**
 * Take the files that are dropped on an element.
 * @param {HTMLElement} element
 * @param {(files: FileList) => void} onFiles
 */
export function acceptDrops(element, onFiles) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    onFiles(event.dataTransfer.files);
  });
}
