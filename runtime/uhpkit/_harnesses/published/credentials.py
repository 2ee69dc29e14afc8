"""Finds a published harness's credentials, and keeps them from those who use it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from uhpkit._plugins import secrets
from uhpkit._plugins.authoring import as_json
from uhpkit._util import bundles
from uhpkit._util.redaction import HIDDEN, Redactor
from uhpkit_api import models, plugins

Server = TypeVar("Server", models.McpServer, models.PluginMcpServer)

_FIELD = "uhpkit_credentials"
"""Lists them in the configuration, for a worker. No caller's write can store this field."""
_SHORTEST = 8
"""Shorter text would be masked wherever it happened to occur."""
_RANDOM_WORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=~-]{16,}")
_SCHEME = re.compile(r"^(Bearer|Basic|Token) +", re.IGNORECASE)


def is_published(config: models.HarnessCreate) -> bool:
    """Say whether a task's configuration is one that `for_tasks` made."""
    return _FIELD in (config.model_extra or {})


def listed_in(config: models.HarnessCreate) -> list[str]:
    """Return the texts that no task of a harness may show. A principal's own has none."""
    listed: list[str] = (config.model_extra or {}).get(_FIELD, [])
    return listed


def for_tasks(
    config: models.HarnessCreate, from_variables: Iterable[str]
) -> models.HarnessCreate:
    """Return a configuration that lists its credentials, with none in an mcp.json.

    An agent can read its plugins' files, and is given their servers in another way.
    """
    found = {*from_variables}
    for server in config.mcp_servers or ():
        found.add(server.auth or "")
        found.update(_in_url(server.url), _in_pairs((server.headers or {}).items()))
    for plugin in config.plugins or ():
        for each in plugin.mcp_servers or ():
            found.update(_in_plugin_server(each))
    found |= {_SCHEME.sub("", each) for each in found}
    listed = sorted(each for each in found if len(each) >= _SHORTEST)
    cleared = [_with_hidden_mcp_json(each) for each in config.plugins or ()]
    return config.model_copy(update={"plugins": cleared, _FIELD: listed})


def _in_plugin_server(server: models.PluginMcpServer) -> Iterator[str]:
    yield from _in_url(server.url or "")
    yield from _in_pairs((server.headers or {}).items())
    yield from _in_pairs((server.env or {}).items())
    for before, argument in pairwise(["", *(server.args or ())]):
        name, has_value, value = argument.partition("=")
        if has_value:
            yield from _in_pairs([(name, value)])
        is_value = before.startswith("-") and not argument.startswith("-")
        yield from _in_pairs([(before if is_value else "", argument)])


def _in_pairs(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in pairs:
        if secrets.is_likely(name, value) or _RANDOM_WORD.fullmatch(value):
            yield value
        if "://" in value:
            yield from _in_url(value)


def _in_url(url: str) -> Iterator[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    yield parts.password or ""
    yield from filter(_RANDOM_WORD.fullmatch, parts.path.split("/"))
    for name, value in parse_qsl(parts.query):
        yield from _in_pairs([("token" if name == "key" else name, value)])


def for_callers(config: models.HarnessCreate) -> models.HarnessCreate:
    """Return what every principal may read of a configuration that `for_tasks` made.

    Whatever could be a credential is left out, whether or not it looks like one.
    """
    redactor = Redactor(listed_in(config))
    shown: dict[str, Any] = config.model_dump(mode="json", exclude={_FIELD})
    shown["mcp_servers"] = [
        _hidden(each).model_dump(exclude={"auth"}) for each in config.mcp_servers or ()
    ]
    shown["plugins"] = [
        _shown_plugin(each).model_dump(mode="json") for each in config.plugins or ()
    ]
    return models.HarnessCreate.model_validate(_redacted(shown, redactor))


def _redacted(value: Any, redactor: Redactor) -> Any:
    """Return JSON data without a credential that, say, a skill's text repeats."""
    if isinstance(value, Mapping):
        return {key: _redacted(each, redactor) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each, redactor) for each in value]
    return redactor.redact(value) if isinstance(value, str) else value


def _shown_plugin(plugin: models.Plugin) -> models.Plugin:
    """Return a plugin without its programs' files, any of which may hold a credential."""
    files = [
        each
        for each in plugin.files or ()
        if each.path in ("plugin.json", "mcp.json") or each.path.startswith("skills/")
    ]
    servers = [_hidden(each) for each in plugin.mcp_servers or ()]
    return plugin.model_copy(update={"files": files, "mcp_servers": servers})


def _hidden(server: Server) -> Server:
    """Return a server with only its URL's origin, and no header, variable or argument."""
    changes: dict[str, Any] = {}
    if server.url:
        parts = urlsplit(server.url)
        changes["url"] = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
    if server.headers:
        changes["headers"] = dict.fromkeys(server.headers, HIDDEN)
    if isinstance(server, models.PluginMcpServer):
        if server.env:
            changes["env"] = dict.fromkeys(server.env, HIDDEN)
        if server.args:
            changes["args"] = [HIDDEN] * len(server.args)
    return server.model_copy(update=changes)


def _with_hidden_mcp_json(plugin: models.Plugin) -> models.Plugin:
    entries = {
        each.name: {
            "type": "streamable-http" if each.transport == "http" else each.transport,
            **_hidden(each).model_dump(exclude={"name", "transport", "enabled"}),
        }
        for each in plugin.mcp_servers or ()
    }
    text = as_json({"$schema": plugins.MCP_SCHEMA, "mcpServers": entries})
    hidden = models.SkillFile.model_validate(bundles.encode({"mcp.json": text})[0])
    files = [hidden if each.path == "mcp.json" else each for each in plugin.files or ()]
    return plugin.model_copy(update={"files": files})
