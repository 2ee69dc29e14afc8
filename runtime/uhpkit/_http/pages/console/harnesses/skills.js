/** A harness's own skills: reading, writing and adding them. */

import { leftOutNote, screenFolder, toBundle } from "../parts/folders.js";
import { picker } from "../parts/inputs.js";
import { entry, entryList, section } from "../parts/layout.js";
import { button, field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { count } from "../shell/format.js";
import { icon } from "../shell/icons.js";
import { toast } from "../shell/states.js";
import { componentActions, offBadge, saveOrAskToReplace, withAdded } from "./components.js";
import { withChanged } from "./harness.js";

/**
 * @typedef {import("./detail.js").Editor} Editor
 * @typedef {import("./harness.js").Skill} Skill
 */

const MAIN_FILE = "SKILL.md";

/**
 * @param {import("./harness.js").Harness} harness
 * @param {Editor | null} editor
 */
export function skillsSection({ skills }, editor) {
  const actions = editor && [
    button([icon("plus"), "Write a skill"], () => write(editor), "small"),
    picker([icon("folder"), "Add from a folder"], "folder", (files) => addFolder(files, skills, editor)),
  ];
  const entries = skills.map((skill) => skillEntry(skill, editor));
  return section({ title: "Skills", actions }, entryList(entries, "No skills. A skill has instructions that the agent reads when it needs them."));
}

/**
 * @param {Skill} skill
 * @param {Editor | null} editor
 */
function skillEntry(skill, editor) {
  const text = mainText(skill);
  const actions = editor && componentActions(editor, "skills", skill, text ? () => edit(skill, editor) : undefined);
  const others = (skill.files?.length ?? 0) - 1;
  const summary = h("summary", { class: "muted small" }, MAIN_FILE, others > 0 && ` and ${count(others, "other file")}`);
  return entry(
    { name: skill.name, badges: offBadge(skill), actions },
    text && h("details", null, summary, h("pre", { class: "prewrap long-text", tabindex: 0 }, text)),
  );
}

/** @param {Skill} skill */
function mainText({ files }) {
  return files?.find(({ path }) => path === MAIN_FILE)?.content;
}

/** @param {Editor} editor */
async function write(editor) {
  const name = h("input", { required: true, pattern: "[a-z0-9]+(-[a-z0-9]+)*", maxlength: 64, autocapitalize: "off" });
  const description = h("input", { required: true, maxlength: 1024 });
  const instructions = h("textarea", { required: true, rows: 8 });
  function submit() {
    // JSON's strings are YAML's too, so no text can break out of its field.
    const head = `name: ${JSON.stringify(name.value)}\ndescription: ${JSON.stringify(description.value)}`;
    const files = [{ path: MAIN_FILE, content: `---\n${head}\n---\n\n${instructions.value}\n` }];
    return editor.save(({ skills }) => ({ skills: [...skills, { name: name.value, files }] }));
  }
  const isSaved = await formDialog(
    { title: "Write a skill", action: "Add skill", submit },
    field("Name", name, "Lower-case letters, digits and hyphens."),
    field("Description", description, "The agent decides by this when to use it."),
    field("Instructions", instructions),
  );
  if (isSaved) editor.show();
}

/**
 * @param {Skill} skill
 * @param {Editor} editor
 */
async function edit(skill, editor) {
  let original = mainText(skill);
  const text = h("textarea", { required: true, rows: 14, class: "mono", value: original });
  /** @param {Skill} current */
  function rewritten(current) {
    if (mainText(current) !== original) {
      original = mainText(current);
      throw new Error("Someone else has changed this skill meanwhile. Save again to replace their text with yours.");
    }
    const others = current.files?.filter(({ path }) => path !== MAIN_FILE) ?? [];
    return { files: [{ path: MAIN_FILE, content: text.value }, ...others] };
  }
  const submit = () => editor.save(({ skills }) => ({ skills: withChanged(skills, skill.name, rewritten) }));
  if (await formDialog({ title: `Edit ${skill.name}`, action: "Save", submit }, field(MAIN_FILE, text))) editor.show();
}

/**
 * @param {File[]} picked
 * @param {Skill[]} present
 * @param {Editor} editor
 */
async function addFolder(picked, present, editor) {
  const folder = screenFolder(picked);
  if (!folder.files.some(({ path }) => path === MAIN_FILE)) {
    throw new Error(`${folder.name} has no ${MAIN_FILE}. Choose the skill's own folder.`);
  }
  const skill = { name: folder.name, files: await toBundle(folder) };
  const save = () => editor.save(({ skills }) => ({ skills: withAdded(skills, skill) }));
  if (!(await saveOrAskToReplace(present, skill.name, save))) return;
  editor.show();
  toast(`Added ${skill.name}. ${leftOutNote(folder)}`);
}
