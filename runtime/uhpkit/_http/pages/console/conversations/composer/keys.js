/** What the keyboard does in a box that sends its text. */

/** A phone's keyboard has no Shift+Enter, and takes half of the screen when a box gets the focus. */
export function hasKeyboard() {
  return !matchMedia("(pointer: coarse)").matches;
}

/**
 * Have Enter submit a box's form, Shift+Enter add a line, and the box grow with its text.
 * @param {HTMLTextAreaElement} box
 */
export function submitOnEnter(box) {
  box.addEventListener("keydown", (event) => {
    // Safari ends a composition before the Enter that confirms it, and marks that key only with this code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || isComposing || !hasKeyboard()) return;
    event.preventDefault();
    box.form?.requestSubmit();
  });
  box.addEventListener("input", () => fitToText(box));
  return box;
}

/** @param {HTMLTextAreaElement} box */
export function fitToText(box) {
  if (CSS.supports("field-sizing", "content")) return;
  box.rows = Math.min(box.value.split("\n").length + 1, 10);
}
