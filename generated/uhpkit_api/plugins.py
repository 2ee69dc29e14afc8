# uhpkit generated this plugins.py. Do not edit it.
"""Validators for the files of an Agent Plugins package. Standard library only."""

from ._support import rules
from ._support.rules import Fault

__all__ = [
    "MANIFEST_SCHEMA",
    "MCP_SCHEMA",
    "SCHEMAS",
    "Fault",
    "validate_manifest",
    "validate_mcp",
    "validate_mcp_server",
]

MANIFEST_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
"""That of the oldest version, which the most clients read."""
MCP_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"
SCHEMAS = {
    "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
}
"""For each version, the `$schema` of its manifest and that of its `mcp.json`."""

_MANIFEST: rules.Rule = rules.all_of(
    rules.of_type("object"),
    rules.required("$schema", "name"),
    rules.properties(
        {
            "$schema": rules.const(
                "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
            ),
            "name": rules.all_of(
                rules.of_type("string"),
                rules.limit("minLength", 1),
                rules.limit("maxLength", 64),
                rules.pattern(
                    "^(?![^\\n\\r\\u2028\\u2029]*(?:--|\\.\\.))[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?\\Z"
                ),
            ),
            "version": rules.of_type("string"),
            "description": rules.of_type("string"),
            "author": rules.all_of(
                rules.of_type("object"),
                rules.properties(
                    {
                        "name": rules.of_type("string"),
                        "email": rules.of_type("string"),
                        "url": rules.of_type("string"),
                    },
                    others=rules.nothing,
                ),
            ),
            "homepage": rules.of_type("string"),
            "repository": rules.of_type("string"),
            "license": rules.of_type("string"),
            "keywords": rules.all_of(
                rules.of_type("array"), rules.items([], rules.of_type("string"))
            ),
            "extensions": rules.all_of(
                rules.of_type("object"),
                rules.properties({}, others=rules.of_type("object")),
            ),
        },
        others=rules.nothing,
    ),
)
_SERVER: rules.Rule = rules.tagged(
    "type",
    {
        "stdio": rules.ref(lambda: _STDIO_SERVER),
        "streamable-http": rules.ref(lambda: _STREAMABLE_HTTP_SERVER),
        "sse": rules.ref(lambda: _SSE_SERVER),
    },
)
_STDIO_SERVER: rules.Rule = rules.all_of(
    rules.of_type("object"),
    rules.required("type", "command"),
    rules.properties(
        {
            "type": rules.const("stdio"),
            "command": rules.all_of(
                rules.of_type("string"), rules.limit("minLength", 1)
            ),
            "args": rules.all_of(
                rules.of_type("array"), rules.items([], rules.of_type("string"))
            ),
            "env": rules.all_of(
                rules.of_type("object"),
                rules.properties({}, others=rules.of_type("string")),
                rules.property_names(
                    rules.negation(rules.enum("PLUGIN_ROOT", "PLUGIN_DATA"))
                ),
            ),
            "cwd": rules.all_of(
                rules.of_type("string"),
                rules.pattern(
                    "^(?:\\./|\\$\\{PLUGIN_ROOT\\}(?:/|\\Z)|\\$\\{PLUGIN_DATA\\}(?:/|\\Z))"
                ),
            ),
        },
        others=rules.nothing,
    ),
)
_STREAMABLE_HTTP_SERVER: rules.Rule = rules.all_of(
    rules.of_type("object"),
    rules.required("type", "url"),
    rules.properties(
        {
            "type": rules.const("streamable-http"),
            "url": rules.all_of(rules.of_type("string"), rules.limit("minLength", 1)),
            "headers": rules.ref(lambda: _HEADERS),
        },
        others=rules.nothing,
    ),
)
_SSE_SERVER: rules.Rule = rules.all_of(
    rules.of_type("object"),
    rules.required("type", "url"),
    rules.properties(
        {
            "type": rules.const("sse"),
            "url": rules.all_of(rules.of_type("string"), rules.limit("minLength", 1)),
            "headers": rules.ref(lambda: _HEADERS),
        },
        others=rules.nothing,
    ),
)
_HEADERS: rules.Rule = rules.all_of(
    rules.of_type("object"), rules.properties({}, others=rules.of_type("string"))
)
_MCP: rules.Rule = rules.all_of(
    rules.of_type("object"),
    rules.required("$schema", "mcpServers"),
    rules.properties(
        {
            "$schema": rules.const(
                "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"
            ),
            "mcpServers": rules.all_of(
                rules.of_type("object"),
                rules.properties({}, others=rules.ref(lambda: _SERVER)),
            ),
        },
        others=rules.nothing,
    ),
)

_BY_MANIFEST_SCHEMA = {
    "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json": _MANIFEST,
}
_BY_MCP_SCHEMA = {
    "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json": (_MCP, _SERVER),
}


def validate_manifest(value: object) -> list[Fault]:
    """Every way in which a parsed `plugin.json` breaks the schema that it names."""
    named = str(value.get("$schema")) if isinstance(value, dict) else ""
    schema = named if named in SCHEMAS else MANIFEST_SCHEMA
    return rules.check(_BY_MANIFEST_SCHEMA[schema], value)


def validate_mcp(value: object, schema: str = MCP_SCHEMA) -> list[Fault]:
    """Every way in which a parsed `mcp.json` breaks its schema."""
    return rules.check(_BY_MCP_SCHEMA[schema][0], value)


def validate_mcp_server(value: object, schema: str = MCP_SCHEMA) -> list[Fault]:
    """Every way in which one entry of `mcpServers` breaks its schema."""
    return rules.check(_BY_MCP_SCHEMA[schema][1], value)
