/** Shows an operator everyone's running tasks, and cancels one. */

import { named, nothingYet, section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { button, table } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { timeAgo } from "../shell/format.js";
import { load, toast } from "../shell/states.js";

/** @typedef {{ id: string, principal: string, harness_id: string, created_at: number }} Task */

/**
 * The list is read again only when asked, because the server logs each time an operator reads it.
 * @param {import("../shell/router.js").Screen} screen
 * @param {string | null} principal Whose tasks to show, if not everyone's.
 * @param {import("./report.js").Label} harnessLabel
 */
export function runningTasks({ signal, canWrite }, principal, harnessLabel) {
  const body = h("div", { class: "stack running-tasks" });
  const element = section({ title: "Running now", actions: button("Refresh", () => reload(), "small") }, body);

  function reload() {
    return load(body, signal, () => listAfter([]));
  }

  /**
   * @param {Task[]} earlier
   * @param {string} [cursor]
   * @returns {Promise<import("../shell/dom.js").Child>}
   */
  async function listAfter(earlier, cursor) {
    const listed = await api.get("uhpkit/v1/tasks", { signal, query: { status: "in_progress", principal, cursor } });
    /** @type {Task[]} */
    const tasks = [...earlier, ...listed.tasks];
    if (!tasks.length) return nothingYet("No task is running.");
    const columns = ["Principal", { label: "Harness", class: "wide-only" }, { label: "Task", class: "wide-only" }, "Started"];
    const more = () => load(body, signal, () => listAfter(tasks, listed.next_cursor));
    return [
      table(canWrite ? [...columns, { label: "Action", class: "number" }] : columns, tasks.map(row)),
      listed.next_cursor && button("Show more", more, "small show-more"),
    ];
  }

  /** @param {Task} task */
  function row(task) {
    const cells = [task.principal, harnessLabel(task.harness_id), h("code", null, task.id), timeAgo(task.created_at)];
    return canWrite ? [...cells, named(`Cancel task ${task.id}`, button("Cancel", () => askToCancel(task), "small danger"))] : cells;
  }

  /** @param {Task} task */
  async function askToCancel({ id, principal: owner }) {
    async function submit() {
      const { status } = await api.post(path`uhpkit/v1/tasks/${id}/cancel`);
      toast(status === "cancelled" ? "Task cancelled." : status === "in_progress" ? "The task is stopping." : "The task had already ended.");
    }
    const message = ["This task of ", h("strong", null, owner), " will be cancelled. What it has done so far is kept."];
    if (!(await confirm({ title: "Stop this task?", message, action: "Stop task", submit }))) return;
    element.focus({ preventScroll: true });
    await reload();
  }

  reload();
  return element;
}
