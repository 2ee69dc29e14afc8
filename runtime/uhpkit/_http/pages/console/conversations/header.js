/** What stands above a conversation: its title, and what can be done with the whole of it. */

import { api, path } from "../shell/api.js";
import { iconButton } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { openFiles } from "./files.js";
import { openSharing } from "./sharing.js";

/** @param {import("./protocol.js").Session} session */
export function titleOf({ title }) {
  return title || "Untitled conversation";
}

/**
 * @param {import("../shell/router.js").Screen} screen
 * @param {import("./protocol.js").Session} session
 * @param {string | undefined} harnessName
 * @param {() => void} onDeleted
 */
export function sessionHeader({ canWrite, capabilities, signal }, session, harnessName, onDeleted) {
  const source = session.branched_from?.session_id;
  const remove = async () => {
    const isDeleted = await confirm({
      title: "Delete this conversation?",
      message: "Its messages and files are deleted for good, and a task that is running is stopped.",
      action: "Delete",
      submit: () => api.delete(path`v1/sessions/${session.id}`),
    });
    if (isDeleted) onDeleted();
  };
  return [
    h(
      "div",
      { class: "titles" },
      h("h1", { class: "truncate" }, titleOf(session)),
      h(
        "p",
        { class: "hint truncate" },
        harnessName ? h("a", { href: href("harnesses", session.harness_id) }, harnessName) : "A deleted harness",
        source && [" · Branched from ", h("a", { href: href("conversations", source) }, "another conversation")],
      ),
    ),
    capabilities.files_output && iconButton("folder", "Files", () => openFiles(session.id, signal)),
    canWrite && capabilities.session_sharing && iconButton("share", "Share", () => openSharing(session.id, signal)),
    canWrite && iconButton("trash", "Delete", remove),
  ];
}
