/** The box in which the person writes the next message. */

import { iconButton } from "../../shell/controls.js";
import { fill, h } from "../../shell/dom.js";
import { icon } from "../../shell/icons.js";
import { Attachments } from "./attachments.js";
import { fitToText, hasKeyboard, submitOnEnter } from "./keys.js";

/**
 * @import { Slot } from "../../shell/storage.js"
 * @typedef {{ text: string, uploads: import("./attachments.js").Upload[] }} Draft
 */

export class Composer {
  attachments = new Attachments((problem) => this.report(problem));
  #box = submitOnEnter(h("textarea", { rows: 1, placeholder: "Write a message", "aria-label": "Message" }));
  #send = h("button", { class: "button primary icon-only", "aria-label": "Send", title: "Send" }, icon("send"));
  #problem = h("p", { class: "alert danger", role: "alert" });
  #banner = h("div", { class: "alert accent row spread" });
  #isBusy = false;
  #isCollecting = false;
  #form;
  #stop;
  #draft;

  /**
   * @param {object} options
   * @param {HTMLElement} options.choices
   * @param {Slot} options.draft Where unsent text is kept.
   * @param {boolean} options.takesFiles
   * @param {(draft: Draft) => void} options.onSend
   * @param {() => unknown} options.onStop
   */
  constructor({ choices, draft, takesFiles, onSend, onStop }) {
    this.#draft = draft;
    this.#stop = iconButton("stop", "Stop", onStop, "stop");
    this.#stop.hidden = true;
    this.#setText(draft.get() ?? "");
    this.#box.addEventListener("input", () => this.#draft.set(this.#box.value || null));
    const tools = h("div", { class: "composer-tools" }, takesFiles && this.#filePicker(), choices, this.#stop, this.#send);
    this.#form = h("form", { class: "composer" }, this.attachments.element, this.#box, tools);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit(onSend);
    });
    this.element = h("div", { class: "column composer-area" }, this.#problem, this.#banner, this.#form);
  }

  get hasText() {
    return Boolean(this.#box.value.trim());
  }

  /** @param {boolean} isBusy While a task runs, the person can write but not send. */
  setBusy(isBusy) {
    if ([this.#send, this.#stop].some((button) => button === document.activeElement)) this.focus();
    this.#isBusy = isBusy;
    this.#send.hidden = isBusy;
    this.#stop.hidden = !isBusy;
  }

  /** @param {boolean} isHidden While a question is open, so that no secret is typed in the wrong box. */
  setHidden(isHidden) {
    this.#form.hidden = isHidden;
  }

  /** @param {import("../../shell/dom.js").Child} [content] What is special about the next message. */
  setBanner(content) {
    fill(this.#banner, content);
  }

  /** @param {string} problem An empty one clears the last. */
  report(problem) {
    this.#problem.textContent = problem;
  }

  focus() {
    if (hasKeyboard()) this.#box.focus();
  }

  /** @param {Draft} draft A message that was not sent after all. It goes before anything newer. */
  restore({ text, uploads }) {
    this.#setText([text, this.#box.value].filter(Boolean).join("\n\n"));
    this.attachments.restore(uploads);
  }

  /** @param {Slot} draft Where to keep unsent text from now on. */
  moveDraft(draft) {
    this.#draft.set(null);
    this.#draft = draft;
    draft.set(this.#box.value || null);
  }

  /** @param {(draft: Draft) => void} onSend */
  async #submit(onSend) {
    if (this.#isBusy || this.#isCollecting) return;
    if (!this.hasText && this.attachments.isEmpty) return this.#box.focus();
    this.#isCollecting = true;
    this.#form.classList.add("working");
    const uploads = await this.attachments.take();
    this.#isCollecting = false;
    this.#form.classList.remove("working");
    const text = this.#box.value;
    if (!uploads || !this.element.isConnected || !(text.trim() || uploads.length)) return;
    this.#setText("");
    onSend({ text, uploads });
  }

  /** @param {string} text */
  #setText(text) {
    this.#box.value = text;
    this.#draft.set(text || null);
    fitToText(this.#box);
  }

  #filePicker() {
    const input = h("input", { type: "file", multiple: true, hidden: true });
    input.addEventListener("change", () => {
      this.attachments.add(input.files ?? []);
      input.value = "";
    });
    this.#box.addEventListener("paste", (event) => {
      const pasted = event.clipboardData;
      // An office program copies a picture of the text along with the text.
      const isRichText = pasted?.types.includes("text/plain") && pasted.types.includes("text/html");
      if (!pasted?.files.length || isRichText) return;
      event.preventDefault();
      this.attachments.add(pasted.files);
    });
    return [input, iconButton("attach", "Attach files", () => input.click())];
  }
}
