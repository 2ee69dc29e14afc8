/** Who has access to a memory: its grants to people and to harnesses' agents. */

import { entry, entryList, named, nothingYet, redraw, section } from "../parts/layout.js";
import { api, path } from "../shell/api.js";
import { badge, button } from "../shell/controls.js";
import { confirm } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { href } from "../shell/router.js";
import { askToGive, askToShare } from "./granting.js";

/**
 * @typedef {import("../harnesses/harness.js").Harness} Harness
 * @typedef {{ id: string, memory_id: string, principal: string, privileges: string[], inherited: boolean }} Grant
 * @typedef {{ harness: Harness, principal: string, default_memory_id?: string | null }} Agent
 */

/** @param {import("./screen.js").Visit} visit */
export async function accessTab({ screen, memory, may }) {
  const yours = h("p", { class: "muted" }, `Your privileges here are: ${memory.privileges.join(", ")}.`);
  if (!memory.privileges.includes("delete")) {
    return [yours, nothingYet("Only those with the delete privilege can see and change who else has access.")];
  }
  const element = h("div", { class: "stack memory-access" });

  async function reload() {
    const { signal } = screen;
    /** @type {[{ data: Grant[] }, { harnesses: Harness[] }]} */
    const [{ data: grants }, { harnesses }] = await Promise.all([
      api.get(path`v1/memories/${memory.id}/grants`, { signal }),
      api.get("v1/harnesses", { signal }),
    ]);
    const agents = await findAgents(harnesses, grants, signal);
    /** @param {boolean} ofAgents */
    const entries = (ofAgents) =>
      grants.filter((each) => agents.has(each.principal) === ofAgents).map((each) => grantEntry(each, agents.get(each.principal)));
    /** @type {(label: string, ask: () => Promise<boolean>) => import("../shell/dom.js").Child} */
    const adder = (label, ask) => may("delete") && button([icon("plus"), label], async () => (await ask()) && reload(), "small");
    redraw(element, [
      section(
        { title: "Agents", actions: harnesses.length > 0 && adder("Give to an agent", () => askToGive(memory, harnesses)) },
        entryList(entries(true), "None of your harnesses' agents can use this memory."),
      ),
      section({ title: "People and others", actions: adder("Share", () => askToShare(memory)) }, entryList(entries(false), "No one else has a grant.")),
    ]);
  }

  /**
   * @param {Grant} grant
   * @param {Agent} [agent]
   */
  function grantEntry(grant, agent) {
    const name = agent?.harness.name ?? grant.principal.replace(/^member:/, "");
    const isYou = grant.principal === `member:${screen.identity.principal}`;
    const isDefault = agent?.default_memory_id === memory.id;
    async function makeDefault() {
      await api.put(path`v1/harnesses/${agent?.harness.id ?? ""}/memories`, { json: { default_memory_id: memory.id } });
      await reload();
    }
    async function revoke() {
      const message = [h("strong", null, name), " will lose what this grant allows.", isYou && " That is you, and you may not be able to get it back."];
      const submit = () => api.delete(path`v1/memories/${memory.id}/grants/${grant.id}`);
      if (!(await confirm({ title: "Revoke this grant?", message, action: "Revoke grant", submit }))) return;
      if (isYou) location.hash = href("memories");
      else await reload();
    }
    const mayBeDefault = agent && !isDefault && grant.privileges.includes("write");
    return entry(
      {
        name: agent ? h("a", { href: href("harnesses", agent.harness.id) }, name) : name,
        badges: [isYou && badge("You"), isDefault && badge("Its default", "accent")],
        actions: may("delete") && [
          mayBeDefault && named(`Make default for ${name}`, button("Make default", makeDefault, "quiet small")),
          !grant.inherited && named(`Revoke ${name}`, button("Revoke", revoke, "quiet small")),
        ],
      },
      h(
        "p",
        { class: "muted small" },
        grant.privileges.join(", "),
        grant.inherited && [" · ", h("a", { href: href("memories", grant.memory_id, "access") }, "inherited from above")],
      ),
    );
  }

  await reload();
  return [yours, element];
}

/**
 * Return the agents that may be among the grantees, by their names in grants.
 * @param {Harness[]} harnesses
 * @param {Grant[]} grants
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, Agent>>}
 */
async function findAgents(harnesses, grants, signal) {
  const grantees = new Set(grants.map((each) => each.principal));
  // A published harness's agent has a name that only the server can tell.
  const likely = harnesses.filter((each) => each.uhpkit_published || grantees.has(`member:${each.id}`));
  const agents = await Promise.all(
    likely.map(async (harness) => ({ ...(await api.get(path`v1/harnesses/${harness.id}/memories`, { signal })), harness })),
  );
  return new Map(agents.map((agent) => [agent.principal, agent]));
}
