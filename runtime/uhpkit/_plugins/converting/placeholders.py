"""Replaces the placeholders that only a vendor's client expands in a SKILL.md.

A link to a file becomes relative, as Markdown reads it from the skill's folder. Any other path
may be used in a command, which runs in the workspace. So it gets a variable, which a paragraph
at the top of the instructions explains to the agent.
"""

import posixpath
import re
from collections.abc import Callable

from uhpkit._plugins import trees
from uhpkit._plugins.converting.moves import Moves

VENDORS = re.compile(
    r"\$(\{)?(CLAUDE_SKILL_DIR|CLAUDE_PLUGIN_ROOT|CODEX_PLUGIN_ROOT|extensionPath)"
    r"(?(1)\}|\b)(?:/([\w./-]*\w))?"
)
_MEANINGS = {
    "${SKILL_DIR}": "the folder that holds this SKILL.md",
    "${PLUGIN_ROOT}": "the plugin's folder, two levels above the folder of this SKILL.md",
}
_LINK_START = re.compile(r"(\]\(|\]:)[ ]*<?\Z")
# With no path after it, a placeholder is more often spoken of than used.
_USE_START = re.compile(r"(\b(cd|pushd) |\w=|\s--?[\w-]+ )[\"']?\Z")
_LOOK_BACK = 40


def rewrite(
    tree: trees.PackageTree,
    path: str,
    text: str,
    body_start: int,
    moves: Moves,
    note: Callable[[str], None],
) -> str:
    """Return the text of a SKILL.md with portable paths, and note each line that had others."""
    lines = text[body_start:].split("\n")
    head = text[:body_start]
    # For each line of the body, by its index, what there is to say of it.
    remarks: dict[tuple[int, str], None] = {}
    used: set[str] = set()

    def replace(found: re.Match[str]) -> str:
        new = _portable(tree, posixpath.dirname(path), found, moves)
        if new is None:
            remark = f"{found[2]} has no portable form, and is left as written"
        else:
            remark = f"{found[0]} is now {new}"
            used.update(each for each in _MEANINGS if new.startswith(each))
        remarks[index, remark] = None
        return found[0] if new is None else new

    for index, line in enumerate(lines):
        lines[index] = VENDORS.sub(replace, line)
    for name in sorted({found[2] for found in VENDORS.finditer(head)}):
        note(f"{path}: {name} in its frontmatter is left as written")
    if used:
        line_end = "\r\n" if head.endswith("\r\n") else "\n"
        head += (
            line_end + _explanation(used) + line_end * (2 if lines[0].strip() else 1)
        )
        note(f"{path}: a new first paragraph explains {' and '.join(sorted(used))}")
    first_line = head.count("\n") + 1
    for index, remark in remarks:
        note(f"{path}:{first_line + index}: {remark}")
    return head + "\n".join(lines)


def _explanation(variables: set[str]) -> str:
    meanings = " ".join(
        f"`{each}` stands for the absolute path of {_MEANINGS[each]}."
        for each in sorted(variables)
    )
    return (
        f"In these instructions, {meanings} Your shell may not have this set, so write "
        "the path in its place before you run a command or open a file."
    )


def _portable(
    tree: trees.PackageTree, folder: str, found: re.Match[str], moves: Moves
) -> str | None:
    """Return what takes a placeholder's place, or None if it may be only an example."""
    _, name, rest = found.groups()
    before = found.string[max(0, found.start() - _LOOK_BACK) : found.start()]
    is_link = bool(_LINK_START.search(before))
    if name == "CLAUDE_SKILL_DIR":
        if is_link and rest and tree.kind(trees.join(folder, rest)) != "folder":
            return rest
        return f"${{SKILL_DIR}}/{rest}" if rest else "${SKILL_DIR}"
    is_joined = found.string.startswith('"/', found.end())
    if not (rest or is_joined or _USE_START.search(before)):
        return None
    target = moves.new_path(posixpath.normpath(rest) if rest else "")
    if not tree.kind(target):
        return None
    if is_link and tree.kind(target) == "file":
        return posixpath.relpath(f"/{target}", f"/{folder}")
    return f"${{PLUGIN_ROOT}}/{target}" if target else "${PLUGIN_ROOT}"
