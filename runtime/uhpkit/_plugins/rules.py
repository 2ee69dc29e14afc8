"""Every rule that the loader applies. Ids are stable."""

from typing import Literal, NamedTuple


class PluginRule(NamedTuple):
    """Something that a specification asks of a package."""

    severity: Literal["error", "warning", "note"]
    section: str
    requirement: str
    hint: str
    is_tolerated: bool = False
    """Whether the file is loaded in spite of this error."""


DRAFT_VERSIONS = ("1.1.0",)
"""Versions of Agent Plugins that are being written. Adding one's schemas makes it supported."""

RULES = {
    "manifest-missing": PluginRule(
        "error",
        "Agent Plugins §5.1",
        "A package has a regular file plugin.json at its root.",
        "Add plugin.json, or start with 'uhpkit plugin init'.",
    ),
    "path-escapes": PluginRule(
        "error",
        "Agent Plugins §4.1",
        "No link leads out of the package.",
        "Copy the target into the package, or remove the link.",
    ),
    "location-kind": PluginRule(
        "error",
        "Agent Plugins §6.2",
        "skills is a folder, and mcp.json is a regular file.",
        "Replace it, or remove it.",
    ),
    "file-unreadable": PluginRule(
        "error",
        "Agent Plugins §4.1",
        "Each file that a client reads can be read, and is within the size limit.",
        "Check its permissions, or move its bulk to another file.",
    ),
    "file-encoding": PluginRule(
        "error",
        "Agent Plugins §5.2",
        "Files are UTF-8.",
        "Save the file as UTF-8.",
    ),
    "near-miss": PluginRule(
        "warning",
        "Agent Plugins §6.1",
        "Components are found only under their exact names and places.",
        "Move or rename it.",
    ),
    "skill-misplaced": PluginRule(
        "warning",
        "Agent Plugins §7.1",
        "A skill is in skills/NAME/SKILL.md, as no client looks anywhere else.",
        "Move it to skills/NAME/SKILL.md.",
    ),
    "vendor-layout": PluginRule(
        "note",
        "Agent Plugins §8",
        "What is in a vendor's own layout is also in the portable one, which other clients read.",
        "Keep it for its client. Portable clients read mcp.json, with a $schema and a type for each server.",
    ),
    "json-syntax": PluginRule(
        "error",
        "Agent Plugins §5.2",
        "JSON is valid, with no comments or trailing commas, and nests within the "
        "limit.",
        "Correct the syntax.",
    ),
    "json-bom": PluginRule(
        "error",
        "Agent Plugins §5.2",
        "JSON has no byte order mark, though some clients pass over one.",
        "Save it without the mark, or use --fix.",
        is_tolerated=True,
    ),
    "json-repeated-key": PluginRule(
        "warning",
        "Agent Plugins §5.2",
        "No key is repeated; the last one wins here.",
        "Remove one.",
    ),
    "manifest-version": PluginRule(
        "error",
        "Agent Plugins §5.2",
        "The manifest's $schema names a supported version.",
        "Set $schema to the identifier of 1.0.0.",
    ),
    "manifest-name": PluginRule(
        "error",
        "Agent Plugins §5.5",
        "A name is 1 to 64 of a-z, 0-9, '-' and '.', with a letter or digit at each "
        "end and no '--' or '..'.",
        "Use a name such as my-plugin.",
    ),
    "manifest-field": PluginRule(
        "error",
        "Agent Plugins §5.4",
        "The manifest has its required fields, and each field has its type.",
        "Correct the field.",
    ),
    "manifest-unknown-field": PluginRule(
        "error",
        "Agent Plugins §5.2",
        "The manifest has no other top-level fields; a client ignores them.",
        "If a client acts on it, declare it in that client's own manifest first. Then remove it here.",
    ),
    "manifest-semver": PluginRule(
        "note",
        "Agent Plugins §10.2",
        "A version is best written as Semantic Versioning.",
        "Use a version such as 1.0.0.",
    ),
    "extensions-type": PluginRule(
        "error",
        "Agent Plugins §8.1",
        "extensions is an object of objects; some clients reject a plugin for this.",
        'Write {"com.example.client": {}}.',
    ),
    "extensions-namespace": PluginRule(
        "warning",
        "Agent Plugins §8",
        "An extension's key is a reversed domain name.",
        "Use a key such as com.example.client.",
    ),
    "skill-frontmatter": PluginRule(
        "error",
        "Agent Skills, frontmatter",
        "SKILL.md starts with a YAML mapping between two '---' lines.",
        "Start the file with ---, name, description and ---.",
    ),
    "skill-yaml": PluginRule(
        "error",
        "Agent Skills, frontmatter",
        "Frontmatter is valid YAML, repeats no key, and is within the limits.",
        "Correct the YAML.",
    ),
    "skill-bom": PluginRule(
        "warning",
        "Agent Skills, frontmatter",
        "SKILL.md has no byte order mark, which hides frontmatter from some clients.",
        "Save it without the mark, or use --fix.",
    ),
    "skill-name": PluginRule(
        "error",
        "Agent Skills, name",
        "A name is 1 to 64 lower-case letters, digits and single inner hyphens.",
        "Use a name such as my-skill.",
    ),
    "skill-name-folder": PluginRule(
        "error",
        "Agent Skills, name",
        "A skill's name is that of its folder.",
        "Rename one of them.",
    ),
    "skill-name-ascii": PluginRule(
        "warning",
        "Agent Skills, name",
        "A name keeps to a-z and 0-9, as clients differ on other letters.",
        "Spell it in ASCII.",
    ),
    "skill-description": PluginRule(
        "error",
        "Agent Skills, description",
        "A description is 1 to 1,024 characters, and not blank.",
        "Say briefly what the skill does and when to use it.",
    ),
    "skill-field": PluginRule(
        "error",
        "Agent Skills, frontmatter",
        "license and allowed-tools are text, compatibility is 1 to 500 characters, "
        "and metadata maps text to text.",
        "Correct the field.",
    ),
    "skill-unquoted": PluginRule(
        "warning",
        "Agent Skills, frontmatter",
        "Text that looks like a number, a boolean or a list is quoted.",
        "Quote it, or use --fix.",
    ),
    "skill-unknown-field": PluginRule(
        "warning",
        "Agent Skills, frontmatter",
        "Frontmatter has only the six defined fields.",
        "Keep it if a client acts on it; the others ignore it.",
    ),
    "skill-comment": PluginRule(
        "warning",
        "Agent Skills, frontmatter",
        "Text with ' #' in it is quoted, as YAML takes the rest for a comment.",
        "Quote the whole value.",
    ),
    "skill-link": PluginRule(
        "warning",
        "Agent Skills, file references",
        "A relative link in SKILL.md leads to a file.",
        "Add the file, or correct the link.",
    ),
    "skill-script": PluginRule(
        "warning",
        "Agent Skills, file references",
        "A bundled script that SKILL.md says to run exists. A script counts as bundled if "
        "its path starts with ${CLAUDE_SKILL_DIR} or ${SKILL_DIR}, or with scripts/ in a "
        "skill that has a scripts folder. It does not if the text near it makes it "
        "optional, an example, the user's own, or a file to create.",
        "Add the file, or correct the path.",
    ),
    "skill-empty": PluginRule(
        "warning",
        "Agent Skills, body",
        "Instructions follow the frontmatter.",
        "Write the instructions.",
    ),
    "skill-long": PluginRule(
        "note",
        "Agent Skills, progressive disclosure",
        "SKILL.md is best kept under 500 lines.",
        "Move details to files under references/.",
    ),
    "mcp-version": PluginRule(
        "error",
        "Agent Plugins §10.1",
        "The $schema of mcp.json names the manifest's version.",
        "Set $schema to the MCP identifier of the manifest's version.",
    ),
    "mcp-document": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "mcp.json is an object of exactly $schema and mcpServers.",
        "Correct the top level.",
    ),
    "server-field": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "A server has a known type, and only that type's fields, correctly typed.",
        "Correct the field.",
    ),
    "server-command": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "A command is one bare name or one ./ path.",
        'Write "node" or "./bin/server", and put arguments in args.',
    ),
    "server-command-file": PluginRule(
        "warning",
        "Agent Plugins §7.2.1",
        "A bundled command exists, and is named by a ./ path.",
        "Add the file, or correct the path.",
    ),
    "server-command-start": PluginRule(
        "warning",
        "Agent Plugins §7.2.1",
        "A bundled command is executable, and a script starts with a whole #! line.",
        "Make it a program that the system can start.",
    ),
    "server-argument-file": PluginRule(
        "warning",
        "Agent Plugins §7.2.1",
        "A bundled script that a server's arguments name exists.",
        "Add the file, build it, or correct the path.",
    ),
    "server-cwd": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "A cwd starts with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}.",
        "Start it with one of those.",
    ),
    "server-path-escapes": PluginRule(
        "error",
        "Agent Plugins §4.1",
        "A command or cwd stays inside its root.",
        "Point it inside the package.",
    ),
    "server-backslash": PluginRule(
        "warning",
        "Agent Plugins §4.1",
        "Paths have no backslash, which only Windows reads as a separator.",
        "Use forward slashes.",
    ),
    "server-env-reserved": PluginRule(
        "error",
        "Agent Plugins §9.2",
        "env sets neither PLUGIN_ROOT nor PLUGIN_DATA.",
        "Remove it; the client sets both.",
    ),
    "server-env-portable": PluginRule(
        "warning",
        "Agent Plugins §9.1",
        "env has no name that a system may refuse or confuse, and no PATH that a bare"
        " command might need.",
        "Rename or remove it.",
    ),
    "server-url": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "A URL is absolute HTTP or HTTPS, with no user information or fragment.",
        "Use a URL such as https://example.com/mcp.",
    ),
    "server-url-insecure": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "Plain HTTP is only for localhost and loopback addresses.",
        "Use https.",
    ),
    "server-url-loopback": PluginRule(
        "warning",
        "Agent Plugins §7.2.1",
        "A loopback address is written in its usual form, as parsers differ on "
        "others.",
        "Write 127.0.0.1 or [::1].",
    ),
    "server-header": PluginRule(
        "error",
        "Agent Plugins §7.2.1",
        "Headers are valid HTTP fields, and no name is repeated in another case.",
        "Correct or remove the header.",
    ),
    "server-placeholder": PluginRule(
        "warning",
        "Agent Plugins §9.2",
        "Only ${PLUGIN_ROOT} and ${PLUGIN_DATA} expand, and only in args, env values "
        "and cwd.",
        "It is passed on as written; remove it unless the server expects that.",
    ),
    "server-secret": PluginRule(
        "warning",
        "Agent Plugins §9.2",
        "Headers and env hold no secrets, since anyone with the package can read "
        "them.",
        "Remove it, revoke it, and let the client supply credentials.",
    ),
}
