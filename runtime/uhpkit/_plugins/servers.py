"""Loads mcp.json."""

import ipaddress
import posixpath
import re
import socket
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from uhpkit._plugins import secrets
from uhpkit._plugins.json_files import JsonFile, pointer
from uhpkit._plugins.reading import Source, near
from uhpkit_api import plugins

PLACEHOLDER = re.compile(r"\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}")
HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_ANY_PLACEHOLDER = re.compile(r"\$\{[^${}]*\}")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NOT_A_BARE_NAME = re.compile(r"[\s/\\|&;<>`\x00-\x1f]|\$[({]|^\.\.?$|^[A-Za-z]:")


def load(source: Source) -> dict[str, dict[str, Any]]:
    file = JsonFile(source)
    if not file.is_valid:
        return {}
    servers = file.data.get("mcpServers") if isinstance(file.data, dict) else None
    top = file.data | {"mcpServers": {}} if isinstance(servers, dict) else file.data
    for fault in plugins.validate_mcp(top):
        if fault.path == ("$schema",) or fault.expected == ("$schema",):
            file.report_fault(
                "mcp-version", fault, hint=f'Write "$schema": "{plugins.MCP_SCHEMA}".'
            )
        else:
            file.report_fault("mcp-document", fault)
    entries = servers.items() if isinstance(servers, dict) else ()
    valid = {name: entry for name, entry in entries if _Entry(file, name).check(entry)}
    return {} if source.skipped in source.failed else valid


def _texts(value: object) -> dict[str, str]:
    members = value.items() if isinstance(value, dict) else ()
    return {name: text for name, text in members if isinstance(text, str)}


class _Entry:
    def __init__(self, file: JsonFile, name: str) -> None:
        self._file = file
        self._tree = file.source.reader.tree
        self._path = ("mcpServers", name)
        self._skipped = pointer(file.source.path, *self._path)

    def _report(
        self, rule: str, problem: str, *steps: str | int, hint: str | None = None
    ) -> None:
        path = (*self._path, *steps)
        self._file.report(rule, path, problem, hint=hint, skipped=self._skipped)

    def check(self, entry: Any) -> bool:
        for fault in plugins.validate_mcp_server(entry):
            self._schema_fault(entry, fault)
        fields = _texts(entry)
        if fields.get("command"):
            self._command(fields["command"])
        if "cwd" in fields:
            self._cwd(fields["cwd"])
        if fields.get("url"):
            self._url(fields["url"])
        if isinstance(entry, dict):
            self._headers(_texts(entry.get("headers")))
            self._env(_texts(entry.get("env")), fields.get("command", ""))
            arguments = entry.get("args")
            for index, text in enumerate(
                arguments if isinstance(arguments, list) else ()
            ):
                self._placeholders(PLACEHOLDER.sub("", str(text)), "args", index)
        return self._skipped not in self._file.source.failed

    def _schema_fault(self, entry: Any, fault: plugins.Fault) -> None:
        rule, hint = "server-field", None
        if fault.keyword == "propertyNames":
            rule = "server-env-reserved"
        elif fault.path == ("cwd",) and fault.keyword == "pattern":
            rule, fault = "server-cwd", fault._replace(
                message="has none of the allowed forms"
            )
        elif fault.path == ("type",):
            hint = near(
                "streamable-http" if entry["type"] == "http" else entry["type"],
                fault.expected,
            )
        elif fault.expected == ("type",):
            hint = f'Add "type": "{"streamable-http" if "url" in entry else "stdio"}".'
        placed = fault._replace(path=(*self._path, *fault.path))
        self._file.report_fault(rule, placed, hint=hint, skipped=self._skipped)

    def _placeholders(self, text: str, *steps: str | int) -> None:
        if _ANY_PLACEHOLDER.search(text):
            self._report(
                "server-placeholder", "has a placeholder that never expands", *steps
            )

    def _inside(self, path: str, field: str) -> str | None:
        if "\\" in path:
            self._report("server-backslash", "has a backslash", field)
        if (real := self._tree.resolve(path)) is None:
            self._report("server-path-escapes", "leads out of the package", field)
        return real

    def _command(self, command: str) -> None:
        if command.startswith("./") and not _CONTROL.search(command):
            real = self._inside(command, "command")
            if real is None or self._tree.kind(real) == "file":
                return
            if re.search(r"[\s|&;<>`]", command):
                self._report(
                    "server-command", "is a shell line, not one file", "command"
                )
            else:
                self._report(
                    "server-command-file", "is no file of the package", "command"
                )
        elif _NOT_A_BARE_NAME.search(command):
            relative = re.fullmatch(
                r"(?:\$\{\w*PLUGIN_ROOT\}/)?(\w[\w.-]*(/[\w.-]+)*)", command
            )
            hint = f"Did you mean './{relative[1]}'?" if relative else None
            self._report(
                "server-command", "is no bare name or ./ path", "command", hint=hint
            )
        elif self._tree.kind(command) == "file":
            hint = f"To run the bundled file, write './{command}'."
            self._report(
                "server-command-file", "is sought on PATH", "command", hint=hint
            )

    def _cwd(self, cwd: str) -> None:
        root, _, rest = cwd.partition("/")
        self._placeholders(PLACEHOLDER.sub("", cwd), "cwd")
        if root in (".", "${PLUGIN_ROOT}"):
            self._inside(f"./{rest}", "cwd")
        elif root == "${PLUGIN_DATA}":
            if "\\" in rest:
                self._report("server-backslash", "has a backslash", "cwd")
            if posixpath.normpath(f"./{rest}").split("/")[0] == "..":
                self._report(
                    "server-path-escapes", "leads out of the data folder", "cwd"
                )

    def _url(self, text: str) -> None:
        try:
            url = urlsplit(text)
            host, _ = url.hostname, url.port
        except ValueError:
            host = None
        if (
            not host
            or url.scheme not in ("http", "https")
            or re.search(r"[\s\\\x00-\x1f\x7f]", text)
        ):
            self._report("server-url", "is no absolute HTTP or HTTPS URL", "url")
            return
        self._placeholders(text, "url")
        if "@" in url.netloc:
            self._report("server-url", "has user information", "url")
        if "#" in text:
            self._report("server-url", "has a fragment", "url")
        if url.scheme == "http" and host != "localhost":
            if not (address := _address(host)) or not address.is_loopback:
                self._report(
                    "server-url-insecure", "is plain HTTP beyond loopback", "url"
                )
            elif address.version == 4 and str(address) != host:
                self._report("server-url-loopback", "spells loopback unusually", "url")

    def _headers(self, headers: dict[str, str]) -> None:
        seen = set()
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name):
                self._report("server-header", "is no header name", "headers", name)
            if _CONTROL.search(value) or value != value.strip(" \t"):
                problem = "has a control character or outer spaces in its value"
                self._report("server-header", problem, "headers", name)
            if name.lower() in seen:
                self._report(
                    "server-header", "is repeated in another case", "headers", name
                )
            seen.add(name.lower())
            self._placeholders(value, "headers", name)
            self._secret(name, value, "headers")

    def _env(self, env: dict[str, str], command: str) -> None:
        for name, value in env.items():
            if name.upper() in ("PLUGIN_ROOT", "PLUGIN_DATA") and name != name.upper():
                self._report(
                    "server-env-portable", "is a reserved name on Windows", "env", name
                )
            elif not name or re.search(r"[=\x00]", name):
                self._report("server-env-portable", "cannot be a variable", "env", name)
            elif name == "PATH" and "/" not in command:
                problem = "may or may not be used to find the command"
                self._report("server-env-portable", problem, "env", name)
            self._placeholders(PLACEHOLDER.sub("", value), "env", name)
            self._secret(name, value, "env")

    def _secret(self, name: str, value: str, field: str) -> None:
        if secrets.is_likely(name, value):
            self._report("server-secret", "looks like a secret", field, name)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError, OSError):
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host))  # It reads 127.1 too.
        address = ipaddress.IPv6Address(host)
        return address.ipv4_mapped or address
    return None
