/** Usage: what tasks used over a range of days, and for an operator, what is running now. */

import { useStyles } from "../parts/layout.js";
import { api } from "../shell/api.js";
import { page } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { load } from "../shell/states.js";
import { rangeChooser } from "./range.js";
import { report } from "./report.js";
import { runningTasks } from "./running-tasks.js";

/** @param {import("../shell/router.js").Screen} screen */
export async function show(screen) {
  const { identity, query } = screen;
  /** @type {[{ harnesses: { id: string, name: string }[] }, unknown]} */
  const [{ harnesses }] = await Promise.all([
    api.get("v1/harnesses", { signal: screen.signal }),
    useStyles(new URL("screen.css", import.meta.url)),
  ]);
  const names = new Map(harnesses.map(({ id, name }) => [id, name]));
  /** @param {string} id One that was deleted, or is another principal's, has no name here. */
  const harnessLabel = (id) => (names.has(id) ? h("a", { href: href("harnesses", id) }, names.get(id)) : h("code", null, id));
  const principal = identity.operator ? query.get("principal") : null;
  const body = h("div", { class: "stack usage-report" });
  const range = rangeChooser(query, update);
  let latest = new AbortController();

  function update() {
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([screen.signal, latest.signal]);
    /** @param {string | null} whose */
    const address = (whose) => `${href("usage")}?${new URLSearchParams({ ...range.query(), ...(whose && { principal: whose }) })}`;
    const problem = range.problem();
    if (problem) return fill(body, h("p", { class: "alert warning", role: "alert" }, problem));
    if (!signal.aborted) history.replaceState(null, "", address(principal));
    load(body, signal, async () => {
      const days = range.days();
      const { usage } = await api.get("uhpkit/v1/usage", { signal, query: { ...days, principal } });
      /** @param {string} name */
      const principalLabel = (name) => h("a", { href: address(name) }, name);
      return report(usage, days, { harness: harnessLabel, principal: identity.operator && !principal ? principalLabel : null });
    });
  }

  const whose = principal ? `The tasks of ${principal}` : identity.operator ? "Every principal's tasks" : "Your tasks";
  fill(
    screen.root,
    page(
      {
        title: "Usage",
        subtitle: `${whose}, by the day in UTC on which they ended.`,
        actions: range.element,
        back: principal ? { href: href("usage"), label: "Every principal" } : undefined,
      },
      identity.operator && runningTasks(screen, principal, harnessLabel),
      body,
    ),
  );
  update();
}
