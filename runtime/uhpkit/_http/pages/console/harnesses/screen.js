/** Harnesses: the list, one harness, and the form that makes or edits one. */

import { useStyles } from "../parts/layout.js";
import { showHarness } from "./detail.js";
import { showHarnesses } from "./list.js";
import { showSettingsForm } from "./settings-form.js";

/** @param {import("../shell/router.js").Screen} screen */
export async function show(screen) {
  await useStyles();
  const [id, part] = screen.parts;
  if (!id) return showHarnesses(screen);
  if (id === "new") return showSettingsForm(screen);
  return part === "edit" ? showSettingsForm(screen, id) : showHarness(screen, id);
}
