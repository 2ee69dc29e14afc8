"""Every rule that the loader applies. Ids are stable."""

from typing import NamedTuple


class Rule(NamedTuple):
    severity: str
    section: str
    requirement: str
    hint: str


RULES = {
    "manifest-missing": Rule(
        "error",
        "Agent Plugins §5.1",
        "A package has a regular file plugin.json at its root.",
        "Add plugin.json, or start with 'uhpkit plugin init'.",
    ),
    "path-escapes": Rule(
        "error",
        "Agent Plugins §4.1",
        "No link leads out of the package.",
        "Copy the target into the package, or remove the link.",
    ),
    "location-kind": Rule(
        "error",
        "Agent Plugins §6.2",
        "skills is a folder, and mcp.json is a regular file.",
        "Replace it, or remove it.",
    ),
    "file-unreadable": Rule(
        "error",
        "Agent Plugins §4.1",
        "Each file that a client reads can be read, and is within the size limit.",
        "Check its permissions, or move its bulk to another file.",
    ),
    "file-encoding": Rule(
        "error",
        "Agent Plugins §5.2",
        "Files are UTF-8.",
        "Save the file as UTF-8.",
    ),
    "near-miss": Rule(
        "warning",
        "Agent Plugins §6.1",
        "Components are found only under their exact names and places.",
        "Move or rename it.",
    ),
    "vendor-layout": Rule(
        "note",
        "Agent Plugins §8",
        "Files in a vendor's own layout are not read by portable clients.",
        "Keep them only for the client that needs them.",
    ),
    "json-syntax": Rule(
        "error",
        "Agent Plugins §5.2",
        "JSON is valid, with no comments or trailing commas, and nests within the "
        "limit.",
        "Correct the syntax.",
    ),
    "json-bom": Rule(
        "error",
        "Agent Plugins §5.2",
        "JSON has no byte order mark, though some clients pass over one.",
        "Save it without the mark, or use --fix.",
    ),
    "json-repeated-key": Rule(
        "warning",
        "Agent Plugins §5.2",
        "No key is repeated; the last one wins here.",
        "Remove one.",
    ),
    "manifest-version": Rule(
        "error",
        "Agent Plugins §5.2",
        "The manifest's $schema names a supported version.",
        "Set $schema to the identifier of 1.0.0.",
    ),
    "manifest-name": Rule(
        "error",
        "Agent Plugins §5.5",
        "A name is 1 to 64 of a-z, 0-9, '-' and '.', with a letter or digit at each "
        "end and no '--' or '..'.",
        "Use a name such as my-plugin.",
    ),
    "manifest-field": Rule(
        "error",
        "Agent Plugins §5.4",
        "The manifest has its required fields, and each field has its type.",
        "Correct the field.",
    ),
    "manifest-unknown-field": Rule(
        "error",
        "Agent Plugins §5.2",
        "The manifest has no other top-level fields; a client ignores them.",
        "Remove it, or move it under extensions.",
    ),
    "manifest-semver": Rule(
        "note",
        "Agent Plugins §10.2",
        "A version is best written as Semantic Versioning.",
        "Use a version such as 1.0.0.",
    ),
    "extensions-type": Rule(
        "error",
        "Agent Plugins §8.1",
        "extensions is an object of objects; some clients reject a plugin for this.",
        'Write {"com.example.client": {}}.',
    ),
    "extensions-namespace": Rule(
        "warning",
        "Agent Plugins §8",
        "An extension's key is a reversed domain name.",
        "Use a key such as com.example.client.",
    ),
    "skill-frontmatter": Rule(
        "error",
        "Agent Skills, frontmatter",
        "SKILL.md starts with a YAML mapping between two '---' lines.",
        "Start the file with ---, name, description and ---.",
    ),
    "skill-yaml": Rule(
        "error",
        "Agent Skills, frontmatter",
        "Frontmatter is valid YAML, repeats no key, and is within the limits.",
        "Correct the YAML.",
    ),
    "skill-bom": Rule(
        "warning",
        "Agent Skills, frontmatter",
        "SKILL.md has no byte order mark, which hides frontmatter from some clients.",
        "Save it without the mark, or use --fix.",
    ),
    "skill-name": Rule(
        "error",
        "Agent Skills, name",
        "A name is 1 to 64 lower-case letters, digits and single inner hyphens.",
        "Use a name such as my-skill.",
    ),
    "skill-name-folder": Rule(
        "error",
        "Agent Skills, name",
        "A skill's name is that of its folder.",
        "Rename one of them.",
    ),
    "skill-name-ascii": Rule(
        "warning",
        "Agent Skills, name",
        "A name keeps to a-z and 0-9, as clients differ on other letters.",
        "Spell it in ASCII.",
    ),
    "skill-description": Rule(
        "error",
        "Agent Skills, description",
        "A description is 1 to 1,024 characters, and not blank.",
        "Say briefly what the skill does and when to use it.",
    ),
    "skill-field": Rule(
        "error",
        "Agent Skills, frontmatter",
        "license and allowed-tools are text, compatibility is 1 to 500 characters, "
        "and metadata maps text to text.",
        "Correct the field.",
    ),
    "skill-unquoted": Rule(
        "warning",
        "Agent Skills, frontmatter",
        "A name or metadata entry that looks like a number or a boolean is quoted.",
        "Quote it, or use --fix.",
    ),
    "skill-unknown-field": Rule(
        "warning",
        "Agent Skills, frontmatter",
        "Frontmatter has only the six defined fields.",
        "Move it under metadata.",
    ),
    "skill-empty": Rule(
        "warning",
        "Agent Skills, body",
        "Instructions follow the frontmatter.",
        "Write the instructions.",
    ),
    "skill-long": Rule(
        "note",
        "Agent Skills, progressive disclosure",
        "SKILL.md is best kept under 500 lines.",
        "Move details to files under references/.",
    ),
    "mcp-version": Rule(
        "error",
        "Agent Plugins §10.1",
        "The $schema of mcp.json names the manifest's version.",
        "Set $schema to the MCP identifier of 1.0.0.",
    ),
    "mcp-document": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "mcp.json is an object of exactly $schema and mcpServers.",
        "Correct the top level.",
    ),
    "server-field": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "A server has a known type, and only that type's fields, correctly typed.",
        "Correct the field.",
    ),
    "server-command": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "A command is one bare name or one ./ path.",
        'Write "node" or "./bin/server", and put arguments in args.',
    ),
    "server-command-file": Rule(
        "warning",
        "Agent Plugins §7.2.1",
        "A bundled command exists, and is named by a ./ path.",
        "Add the file, or correct the path.",
    ),
    "server-cwd": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "A cwd starts with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}.",
        "Start it with one of those.",
    ),
    "server-path-escapes": Rule(
        "error",
        "Agent Plugins §4.1",
        "A command or cwd stays inside its root.",
        "Point it inside the package.",
    ),
    "server-backslash": Rule(
        "warning",
        "Agent Plugins §4.1",
        "Paths have no backslash, which only Windows reads as a separator.",
        "Use forward slashes.",
    ),
    "server-env-reserved": Rule(
        "error",
        "Agent Plugins §9.2",
        "env sets neither PLUGIN_ROOT nor PLUGIN_DATA.",
        "Remove it; the client sets both.",
    ),
    "server-env-portable": Rule(
        "warning",
        "Agent Plugins §9.1",
        "env has no name that a system may refuse or confuse, and no PATH that a bare"
        " command might need.",
        "Rename or remove it.",
    ),
    "server-url": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "A URL is absolute HTTP or HTTPS, with no user information or fragment.",
        "Use a URL such as https://example.com/mcp.",
    ),
    "server-url-insecure": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "Plain HTTP is only for localhost and loopback addresses.",
        "Use https.",
    ),
    "server-url-loopback": Rule(
        "warning",
        "Agent Plugins §7.2.1",
        "A loopback address is written in its usual form, as parsers differ on "
        "others.",
        "Write 127.0.0.1 or [::1].",
    ),
    "server-header": Rule(
        "error",
        "Agent Plugins §7.2.1",
        "Headers are valid HTTP fields, and no name is repeated in another case.",
        "Correct or remove the header.",
    ),
    "server-placeholder": Rule(
        "warning",
        "Agent Plugins §9.2",
        "Only ${PLUGIN_ROOT} and ${PLUGIN_DATA} expand, and only in args, env values "
        "and cwd.",
        "It is passed on as written; remove it unless the server expects that.",
    ),
    "server-secret": Rule(
        "warning",
        "Agent Plugins §9.2",
        "Headers and env hold no secrets, since anyone with the package can read "
        "them.",
        "Remove it, revoke it, and let the client supply credentials.",
    ),
}


def as_markdown() -> str:
    rows = [
        f"| `{name}` | {rule.severity} | {rule.section} | {rule.requirement} |"
        for name, rule in RULES.items()
    ]
    head = ["| Rule | Severity | Section | Asks that |", "|---|---|---|---|"]
    return "\n".join(head + rows)
