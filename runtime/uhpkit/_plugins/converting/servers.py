"""Converts a vendor's MCP servers."""

import re
from collections.abc import Callable, Collection
from typing import Any

_PORTABLE_FORMS = {
    "CLAUDE_PLUGIN_ROOT": "${PLUGIN_ROOT}",
    "CODEX_PLUGIN_ROOT": "${PLUGIN_ROOT}",
    "extensionPath": "${PLUGIN_ROOT}",
    "PLUGIN_ROOT": "${PLUGIN_ROOT}",
    "CLAUDE_PLUGIN_DATA": "${PLUGIN_DATA}",
    "CODEX_PLUGIN_DATA": "${PLUGIN_DATA}",
    "PLUGIN_DATA": "${PLUGIN_DATA}",
    "/": "/",
    "pathSeparator": "/",
}
_PLACEHOLDER = re.compile(r"\$\{([^${}]*?)(?::-([^${}]*))?\}")
_VARIABLE = re.compile(r"\$\{(?!PLUGIN_(?:ROOT|DATA)\})[^${}]*\}|(?:^|\s)\$[A-Z_]\w*$")
_TRANSPORTS = {"http": "streamable-http", "streamable_http": "streamable-http"}
_FIELDS = {"stdio": ("command", "args", "env", "cwd"), "remote": ("url", "headers")}
_SSE_URL = re.compile(r"[^?#]*/sse/?([?#}]|$)")


def is_disabled(given: object) -> bool:
    """Whether a server is switched off, which the portable format cannot say."""
    return isinstance(given, dict) and (
        _as_text(given.get("disabled")) in ("true", "1")
        or _as_text(given.get("enabled")) in ("false", "0")
    )


def convert(
    given: dict[str, Any], files: Collection[str], note: Callable[[str], None]
) -> dict[str, Any]:
    """Return a server's portable entry, and note what it cannot hold."""
    given = {k: v for k, v in given.items() if k not in ("disabled", "enabled")}
    if "httpUrl" in given:
        given |= {"type": "http", "url": given.pop("httpUrl")}
    if "http_headers" in given:
        given["headers"] = given.pop("http_headers")
    if "url" in given and "type" not in given:
        # Gemini once read a bare URL as SSE, and now tries streamable HTTP first.
        is_sse = _SSE_URL.match(str(given["url"]))
        given["type"] = "sse" if is_sse else "streamable-http"
        note(f"it names no transport, so {given['type']!r} is a guess from its URL")
    kind = str(given.pop("type", "stdio"))
    server: dict[str, Any] = {"type": _TRANSPORTS.get(kind, kind)}
    for field, value in given.items():
        if field not in _FIELDS["stdio" if kind == "stdio" else "remote"]:
            note(f"{field!r} has no portable form, and is left out")
        elif isinstance(value, dict):
            server[field] = _settings(field, value, note)
        elif isinstance(value, list):
            server[field] = [_rewritten(_as_text(each), note) for each in value]
        else:
            server[field] = _rewritten(value, note)
    if isinstance(server.get("command"), str):
        server["command"] = _command(server["command"], files)
    cwd = server.get("cwd")
    if isinstance(cwd, str) and _VARIABLE.search(cwd):
        del server["cwd"]
        note(f"its cwd {cwd} has no portable form, so it starts in the package")
    elif isinstance(cwd, str) and not cwd.startswith(("./", "/", "$")):
        server["cwd"] = "./" if cwd == "." else f"./{cwd}"
    return {field: value for field, value in server.items() if value != {}}


def _as_text(value: object) -> object:
    """Vendors take a number or a boolean where the specification wants text."""
    return str(value).lower() if isinstance(value, int | float) else value


def _rewritten(value: object, note: Callable[[str], None]) -> object:
    """Return a value with portable placeholders, and with the defaults of others."""

    def replace(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name in _PORTABLE_FORMS:
            return _PORTABLE_FORMS[name]
        if default:
            note(f"{name} cannot be read from the environment, so its default is used")
        return default or found[0]

    return _PLACEHOLDER.sub(replace, value) if isinstance(value, str) else value


def _settings(
    field: str, given: dict[str, Any], note: Callable[[str], None]
) -> dict[str, object]:
    """Convert `env` or `headers`. An unexpanded value would hide what the client supplies."""
    converted = {}
    for name, written in given.items():
        value = _rewritten(_as_text(written), note)
        if isinstance(value, str) and _VARIABLE.search(value):
            note(
                f"{field}.{name} reads a variable, which has no portable form; the client must supply it"
            )
        elif not (field == "env" and name in ("PLUGIN_ROOT", "PLUGIN_DATA")):
            converted[name] = value
    return converted


def _command(command: str, files: Collection[str]) -> str:
    """A bundled command is named by a `./` path, as placeholders do not expand there."""
    path = command.removeprefix("${PLUGIN_ROOT}/")
    return (
        f"./{path}" if path != command or ("/" in path and path in files) else command
    )
