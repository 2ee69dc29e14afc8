"""One loader for each kind of file in a package: plugin.json, SKILL.md and mcp.json."""
