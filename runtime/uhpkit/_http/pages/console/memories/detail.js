/** Shows one memory, with a tab for its records and one for who has access. */

import { tabs } from "../parts/layout.js";
import { badge, button, page } from "../shell/controls.js";
import { icon } from "../shell/icons.js";
import { href } from "../shell/router.js";
import { empty } from "../shell/states.js";
import { accessTab } from "./access.js";
import { askToAdd } from "./adding.js";
import { askToCreate, askToDelete, askToEdit } from "./memory-dialogs.js";
import { recordsTab } from "./records.js";

/** @param {import("./screen.js").Visit} visit */
export async function memoryPage(visit) {
  const { screen, memory, may } = visit;
  const showsAccess = screen.parts[1] === "access";
  const actions = [
    may("write") && button([icon("plus"), "Add a record"], () => askToAdd(visit), "primary"),
    may("create") && button("New memory inside", () => askToCreate(memory)),
    may("write") && button("Edit", async () => (await askToEdit(memory)) && screen.refresh()),
    may("delete") && button("Delete", () => askToDelete(memory), "danger"),
  ];
  const unreadable = () => empty("You cannot read this memory", `Your privileges here are: ${memory.privileges.join(", ")}.`);
  screen.setTitle(memory.name);
  return page(
    {
      title: [memory.name, " ", memory.restricted && badge("Restricted", "warning")],
      subtitle: memory.description,
      back: { href: href("memories"), label: "Memories" },
      actions,
    },
    tabs([
      { label: "Records", href: href("memories", memory.id), current: !showsAccess },
      { label: "Access", href: href("memories", memory.id, "access"), current: showsAccess },
    ]),
    showsAccess ? await accessTab(visit) : may("read") ? recordsTab(visit) : unreadable(),
  );
}
