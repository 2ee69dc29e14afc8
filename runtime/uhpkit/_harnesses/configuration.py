"""Checks a write of a harness, and makes the configuration that is stored.

It is stored as a `HarnessCreate` that holds only the fields we act on.
"""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import urlsplit

from pydantic import ValidationError

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import installed_plugins
from uhpkit._harnesses.presentation import HIDDEN
from uhpkit._plugins.components.servers import HEADER_NAME
from uhpkit._util import bundles
from uhpkit._util.addresses import AddressPolicy
from uhpkit._util.errors import invalid
from uhpkit_api import models
from uhpkit_api._support import fail_fast

_unprocessable = partial(invalid, status=422)
_MAX_REMOTE_SERVERS = 100
_READ_KEYS = {
    field.alias: name
    for name, field in models.Harness.model_fields.items()
    if field.alias and name in models.HarnessCreate.model_fields
}


def check_budgets(budgets: models.HarnessCreate | models.CreateResponseRequest) -> None:
    """Refuse a step or time budget that no task could keep."""
    if (budgets.max_step or 0) < 0:
        raise invalid("max_step", "must not be negative")
    if budgets.timeout_seconds is not None and budgets.timeout_seconds < 1:
        raise invalid("timeout_seconds", "must be at least 1")


def in_write_spelling(body: models.HarnessCreate) -> models.HarnessCreate:
    """Respell the keys of a harness that is written back as it was read (GAP-14)."""
    if not _READ_KEYS.keys() & (body.model_extra or {}).keys():
        return body
    # Without any key that this version lacks and a later one made a field.
    unread = models.HarnessCreate.model_fields.keys() & (body.model_extra or {}).keys()
    data = body.model_dump(exclude=unread)
    spelled = {name: data.pop(key) for key, name in _READ_KEYS.items() if key in data}
    renamed = {name: value for name, value in spelled.items() if value is not None}
    try:
        validator = fail_fast.validator_for(models.HarnessCreate)
        respelled: models.HarnessCreate = validator.validate_python(renamed | data)
        return respelled
    except ValidationError as error:
        fault = error.errors()[0]
        key = next(key for key, name in _READ_KEYS.items() if name == fault["loc"][0])
        raise invalid(key, f"is not valid: {fault['msg']}") from None


def checked(
    body: models.HarnessCreate, base: Base, old: models.HarnessCreate | None
) -> models.HarnessCreate:
    """Return the configuration to store for a write, or raise what is wrong with it.

    It is slow for large packages, so it is run in a thread.
    """
    body = in_write_spelling(body)
    check_budgets(body)
    known = old.mcp_servers if old and old.mcp_servers else []
    servers = [
        _server(f"mcp_servers.{index}", server, base, known)
        for index, server in enumerate(body.mcp_servers or ())
    ]
    skills = [_skill(f"skills.{i}", each) for i, each in enumerate(body.skills or ())]
    _check_distinct(
        "mcp_servers", [installed_plugins.server_name(each.name) for each in servers]
    )
    _check_distinct("skills", [each.name for each in skills])
    plugins = []
    for index, given in enumerate(body.plugins or ()):
        plugin = installed_plugins.derive(f"plugins.{index}", given)
        plugins.append(plugin)
        if plugin.enabled:
            for each in plugin.mcp_servers or ():
                installed_plugins.check_transport(
                    f"plugins.{index}", each.transport, base
                )
    config = models.HarnessCreate(
        base=base.name,
        name=body.name or base.label or base.name,
        default_model=body.default_model or None,
        system_prompt=body.system_prompt,
        mcp_servers=servers,
        skills=skills,
        plugins=plugins,
        environment=body.environment or None,
        disabled_tools=body.disabled_tools,
        max_step=body.max_step,
        timeout_seconds=body.timeout_seconds,
    )
    installed_plugins.check_conflicts(config)
    return config


def _remote_servers(config: models.HarnessCreate) -> Iterator[tuple[str, str, str]]:
    """Yield the field, the name and the URL of each enabled server that has one."""
    for index, server in enumerate(config.mcp_servers or ()):
        if server.enabled:
            yield f"mcp_servers.{index}.url", server.name, server.url
    for index, plugin in enumerate(config.plugins or ()):
        for number, each in enumerate(plugin.mcp_servers or ()):
            if plugin.enabled and each.url:
                yield f"plugins.{index}.mcpServers.{number}.url", each.name, each.url


async def check_addresses(config: models.HarnessCreate, policy: AddressPolicy) -> None:
    """Refuse an MCP server at an address that the operator does not allow."""
    servers = list(_remote_servers(config))
    if len(servers) > _MAX_REMOTE_SERVERS:
        raise _unprocessable(
            "mcp_servers", f"may enable {_MAX_REMOTE_SERVERS} URLs at most"
        )
    decisions = await asyncio.gather(*(policy.check(url) for _, _, url in servers))
    for (param, name, _), decision in zip(servers, decisions, strict=True):
        # HARN-9: a server may be out of reach for now. Each task asks again.
        if decision.refusal and not decision.is_unresolved:
            raise _unprocessable(
                param, f"of the MCP server {name[:100]!r} {decision.refusal}"
            )


def _check_distinct(param: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise _unprocessable(param, "must not repeat a name")


def _server(
    param: str, server: models.McpServer, base: Base, known: Sequence[models.McpServer]
) -> models.McpServer:
    try:
        url = urlsplit(server.url)
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not server.url.isprintable():
        raise _unprocessable(f"{param}.url", "must be an http or https URL")
    if "@" in url.netloc:
        raise _unprocessable(
            f"{param}.url", "must not hold a credential; use auth or headers"
        )
    if server.enabled:
        installed_plugins.check_transport(f"{param}.transport", server.transport, base)
    # A stored credential is only ever sent to the address that it was given for.
    same_url = [each for each in known if each.url == server.url]
    same = [each for each in same_url if each.name == server.name] or same_url
    previous = same[0] if len(same) == 1 else models.McpServer(name="", url="")
    stored = previous.headers or {}
    headers = dict(server.headers or {})
    for name, value in headers.items():
        if not (HEADER_NAME.fullmatch(name) and value.isprintable()):
            raise _unprocessable(f"{param}.headers", "must hold valid HTTP headers")
        if value == HIDDEN:
            if name not in stored:
                raise _unprocessable(
                    f"{param}.headers", f"has {HIDDEN} where no value is stored"
                )
            headers[name] = stored[name]
    auth = previous.auth if server.auth is None else server.auth
    if auth and not auth.isprintable():
        raise _unprocessable(f"{param}.auth", "must not hold control characters")
    return models.McpServer(
        name=server.name,
        url=server.url,
        transport=server.transport,
        enabled=server.enabled,
        headers=headers or None,
        auth=auth or None,
    )


def _skill(param: str, skill: models.Skill) -> models.Skill:
    files = skill.files
    if not files and skill.content is not None:
        files = [models.SkillFile(path="SKILL.md", content=skill.content)]
    try:
        if bundles.check_path(skill.name) != skill.name or "/" in skill.name:
            raise bundles.BundleError(skill.name, "cannot be the name of a folder")
        contents = bundles.decode(each.model_dump() for each in files or ())
    except bundles.BundleError as error:
        raise _unprocessable(param, f"is not valid: {error}") from None
    # A disabled entry with no files only hides a skill that the base has built in.
    if "SKILL.md" not in contents and (skill.enabled or contents or skill.blob):
        raise _unprocessable(f"{param}.files", "must include a SKILL.md")
    return models.Skill(name=skill.name, enabled=skill.enabled, files=files or None)
