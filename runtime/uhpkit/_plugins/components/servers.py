"""Loads mcp.json, keeping the servers that have no error."""

import ipaddress
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from uhpkit._plugins import secrets
from uhpkit._plugins.components import commands
from uhpkit._plugins.parsing import json_files
from uhpkit._plugins.parsing.json_files import JsonFile, JsonPath
from uhpkit._plugins.reading import PackageFile, did_you_mean
from uhpkit._plugins.trees import PackageTree
from uhpkit_api import plugins

PLACEHOLDER = re.compile(r"\$\{(PLUGIN_ROOT|PLUGIN_DATA)\}")
HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_ANY_PLACEHOLDER = re.compile(r"\$\{[^${}]*\}")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NOT_IN_A_URL = re.compile(r"[\s\\\x00-\x1f\x7f]")
_NOT_A_BARE_NAME = re.compile(r"[\s/\\|&;<>`\x00-\x1f]|\$[({]|^\.\.?$|^[A-Za-z]:")
_BUNDLED_PATH = re.compile(r"(?:\$\{\w*PLUGIN_ROOT\}/)?(\w[\w.-]*(/[\w.-]+)*)")


class _Violation(NamedTuple):
    rule: str
    problem: str
    hint: str | None = None


def load(file: PackageFile, schema: str) -> dict[str, dict[str, Any]]:
    """Check mcp.json against the schema of its manifest's version, and return its servers."""
    document = json_files.parse(file)
    if not document:
        return {}
    top = document.data
    servers = {}
    if isinstance(top, dict) and isinstance(top.get("mcpServers"), dict):
        # Each server is checked apart, so that its faults cost no other.
        servers = top["mcpServers"]
        top = top | {"mcpServers": {}}
    for fault in plugins.validate_mcp(top, schema):
        if ("$schema",) in (fault.path, fault.expected):
            hint = f'Write "$schema": "{schema}".'
            document.report_fault("mcp-version", fault, hint)
        else:
            document.report_fault("mcp-document", fault)
    valid = {k: v for k, v in servers.items() if _check_server(document, schema, k, v)}
    return {} if file.is_rejected else valid


def _check_server(document: JsonFile, schema: str, name: str, entry: Any) -> bool:
    """Report a server's faults, and say whether a client would load it."""
    skipped = json_files.pointer(document.file.path, "mcpServers", name)

    def report(field: JsonPath, violations: Iterable[_Violation]) -> None:
        for rule, problem, hint in violations:
            document.report(rule, ("mcpServers", name, *field), problem, hint, skipped)

    for fault in plugins.validate_mcp_server(entry, schema):
        report(fault.path, [_explain_fault(entry, fault)])
    if not isinstance(entry, dict):
        return False
    tree = document.file.reader.tree
    fields = _text_members(entry)
    if fields.get("command"):
        report(("command",), _check_command(tree, fields["command"]))
    if "cwd" in fields:
        report(("cwd",), _check_cwd(tree, fields["cwd"]))
    if fields.get("url"):
        report(("url",), _check_url(fields["url"]))
    earlier: set[str] = set()
    for key, value in _text_members(entry.get("headers")).items():
        report(("headers", key), _check_header(key, value, earlier))
        earlier.add(key.lower())
    for key, value in _text_members(entry.get("env")).items():
        report(("env", key), _check_variable(key, value, fields.get("command", "")))
    if isinstance(entry.get("args"), list):
        for index, text in enumerate(entry["args"]):
            report(("args", index), _check_placeholders(str(text), may_expand=True))
        command, cwd = fields.get("command", ""), fields.get("cwd", "./")
        for index, path in commands.missing_scripts(tree, command, entry["args"], cwd):
            missing = _Violation(
                "server-argument-file", f"names {path!r}, which is not in the package"
            )
            report(("args", index), [missing])
    return skipped not in document.file.skipped_parts


def _text_members(value: object) -> dict[str, str]:
    members = value.items() if isinstance(value, dict) else ()
    return {name: text for name, text in members if isinstance(text, str)}


def _explain_fault(entry: Any, fault: plugins.Fault) -> _Violation:
    """Give a fault against the schema its rule and its hint."""
    hint = json_files.usual_hint(fault)
    if fault.keyword == "propertyNames":
        return _Violation("server-env-reserved", fault.message)
    if fault.path == ("cwd",) and fault.keyword == "pattern":
        return _Violation("server-cwd", "has none of the allowed forms")
    if fault.path == ("type",):
        given = "streamable-http" if entry["type"] == "http" else entry["type"]
        hint = did_you_mean(given, fault.expected) or hint
    elif fault.expected == ("type",):
        hint = f'Add "type": "{"streamable-http" if "url" in entry else "stdio"}".'
    return _Violation("server-field", fault.message, hint)


def _check_placeholders(text: str, *, may_expand: bool = False) -> Iterator[_Violation]:
    if _ANY_PLACEHOLDER.search(PLACEHOLDER.sub("", text) if may_expand else text):
        yield _Violation("server-placeholder", "has a placeholder that never expands")


def _check_secret(name: str, value: str) -> Iterator[_Violation]:
    if secrets.is_likely(name, value):
        yield _Violation("server-secret", "looks like a secret")


def _check_path(path: str, *, escapes: bool, root: str) -> Iterator[_Violation]:
    if "\\" in path:
        yield _Violation("server-backslash", "has a backslash")
    if escapes:
        yield _Violation("server-path-escapes", f"leads out of the {root}")


def _check_command(tree: PackageTree, command: str) -> Iterator[_Violation]:
    if command.startswith("./") and not _CONTROL.search(command):
        real = tree.resolve(command)
        yield from _check_path(command, escapes=real is None, root="package")
        if real is None:
            return
        if tree.kind(real) == "file":
            obstacle = commands.obstacle(tree, real)
            if obstacle:
                yield _Violation("server-command-start", *obstacle)
        elif re.search(r"[\s|&;<>`]", command):
            yield _Violation("server-command", "is a shell line, not one file")
        else:
            yield _Violation("server-command-file", "is no file of the package")
    elif _NOT_A_BARE_NAME.search(command):
        bundled = _BUNDLED_PATH.fullmatch(command)
        hint = f"Did you mean './{bundled[1]}'?" if bundled else None
        yield _Violation("server-command", "is no bare name or ./ path", hint)
    elif tree.kind(command) == "file":
        hint = f"To run the bundled file, write './{command}'."
        yield _Violation("server-command-file", "is sought on PATH", hint)


def _check_cwd(tree: PackageTree, cwd: str) -> Iterator[_Violation]:
    yield from _check_placeholders(cwd, may_expand=True)
    root, _, rest = cwd.partition("/")
    if root in (".", "${PLUGIN_ROOT}"):
        escapes = tree.resolve(f"./{rest}") is None
        yield from _check_path(rest, escapes=escapes, root="package")
    elif root == "${PLUGIN_DATA}":
        escapes = posixpath.normpath(f"./{rest}").split("/")[0] == ".."
        yield from _check_path(rest, escapes=escapes, root="data folder")


def _check_url(text: str) -> Iterator[_Violation]:
    try:
        url = urlsplit(text)
        host, _ = url.hostname, url.port  # Reading the port checks it.
    except ValueError:
        host = None
    if not host or url.scheme not in ("http", "https") or _NOT_IN_A_URL.search(text):
        yield _Violation("server-url", "is no absolute HTTP or HTTPS URL")
        return
    yield from _check_placeholders(text)
    if "@" in url.netloc:
        yield _Violation("server-url", "has user information")
    if "#" in text:
        yield _Violation("server-url", "has a fragment")
    if url.scheme == "http" and host != "localhost":
        address = _parse_address(host)
        if not address or not address.is_loopback:
            yield _Violation("server-url-insecure", "is plain HTTP beyond loopback")
        elif address.version == 4 and str(address) != host:
            yield _Violation("server-url-loopback", "spells loopback unusually")


def _parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    import socket  # Slow to import, and seldom needed.

    with suppress(ValueError, OSError):
        if ":" not in host:
            return ipaddress.IPv4Address(socket.inet_aton(host))  # It reads 127.1 too.
        address = ipaddress.IPv6Address(host)
        return address.ipv4_mapped or address
    return None


def _check_header(name: str, value: str, earlier: set[str]) -> Iterator[_Violation]:
    if not HEADER_NAME.fullmatch(name):
        yield _Violation("server-header", "is no header name")
    if _CONTROL.search(value) or value != value.strip(" \t"):
        problem = "has a control character or outer spaces in its value"
        yield _Violation("server-header", problem)
    if name.lower() in earlier:
        yield _Violation("server-header", "is repeated in another case")
    yield from _check_placeholders(value)
    yield from _check_secret(name, value)


def _check_variable(name: str, value: str, command: str) -> Iterator[_Violation]:
    rule = "server-env-portable"
    if name.upper() in ("PLUGIN_ROOT", "PLUGIN_DATA") and name != name.upper():
        yield _Violation(rule, "is a reserved name on Windows")
    elif not name or re.search(r"[=\x00]", name):
        yield _Violation(rule, "cannot be a variable")
    elif name == "PATH" and "/" not in command:
        yield _Violation(rule, "may or may not be used to find the command")
    yield from _check_placeholders(value, may_expand=True)
    yield from _check_secret(name, value)
