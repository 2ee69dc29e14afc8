"""A harness's configuration: checking a write, and showing it without credentials.

It is stored as a `HarnessCreate` that holds only the fields we act on.
"""

import asyncio
import difflib
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import installed_plugins
from uhpkit._plugins.servers import HEADER_NAME
from uhpkit._store.harnesses import HarnessRow
from uhpkit._util import bundles
from uhpkit._util.addresses import AddressPolicy
from uhpkit_api import errors, models

Folder = TypeVar("Folder", models.Skill, models.Plugin)

HIDDEN = "<hidden>"
"""Stands for a header's value in a read, and keeps that value in a write."""

_MAX_REMOTE_SERVERS = 100
_MAX_SHOWN_KEY = 100
_READ_KEYS = {
    field.alias: name
    for name, field in models.Harness.model_fields.items()
    if field.alias and name in models.HarnessCreate.model_fields
}
# NEW-3: what a read holds may be written back, even where it has no effect.
_READABLE = {field.alias or name for name, field in models.Harness.model_fields.items()}


def invalid(param: str, problem: str, status: int = 422) -> errors.APIError:
    return errors.InvalidInputError(f"'{param}' {problem}.", param=param, status=status)


def check_budgets(budgets: models.HarnessCreate | models.CreateResponseRequest) -> None:
    if (budgets.max_step or 0) < 0:
        raise invalid("max_step", "must not be negative", 400)
    if budgets.timeout_seconds is not None and budgets.timeout_seconds < 1:
        raise invalid("timeout_seconds", "must be at least 1", 400)


def _in_write_spelling(body: models.HarnessCreate) -> models.HarnessCreate:
    """GAP-14: a harness as it was read can be written."""
    if not _READ_KEYS.keys() & (body.model_extra or {}).keys():
        return body
    # Without any key that this version lacks and a later one made a field.
    unread = models.HarnessCreate.model_fields.keys() & (body.model_extra or {}).keys()
    data = body.model_dump(exclude=unread)
    spelled = {name: data.pop(key) for key, name in _READ_KEYS.items() if key in data}
    renamed = {name: value for name, value in spelled.items() if value is not None}
    try:
        return models.HarnessCreate.model_validate(renamed | data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = next(key for key, name in _READ_KEYS.items() if name == fault["loc"][0])
        raise invalid(key, f"is not valid: {fault['msg']}", 400) from None


def refuse_what_would_be_lost(
    body: models.HarnessCreate, base: Base, old: models.HarnessCreate | None
) -> None:
    """Refuse an unknown field at any depth, and a model that cannot run (NEW-2)."""
    _refuse_unknown("", body, "a harness", also_known=_READABLE)
    written = _in_write_spelling(body)
    servers = "mcp_servers" if "mcp_servers" in body.model_fields_set else "mcpServers"
    for index, server in enumerate(written.mcp_servers or ()):
        _refuse_unknown(f"{servers}.{index}.", server, "an MCP server")
    for index, skill in enumerate(written.skills or ()):
        _refuse_unknown_in_folder(f"skills.{index}.", skill, "a skill")
    # NEW-3: what is derived from a plugin's files is read-only, and is ignored whole.
    for index, plugin in enumerate(written.plugins or ()):
        _refuse_unknown_in_folder(f"plugins.{index}.", plugin, "a plugin")
    model = written.default_model
    is_unchanged = old is not None and model == old.default_model  # GAP-50
    if model and not (is_unchanged or base.any_model or model in base.models):
        raise errors.ModelNotAvailableError(
            "The base does not run that model.",
            param="default_model",
            detail={"available": list(base.models)},
        )


def _refuse_unknown_in_folder(
    prefix: str, folder: models.Skill | models.Plugin, kind: str
) -> None:
    _refuse_unknown(prefix, folder, kind)
    for index, file in enumerate(folder.files or ()):
        _refuse_unknown(f"{prefix}files.{index}.", file, "a file")


def _refuse_unknown(
    prefix: str, given: BaseModel, kind: str, also_known: Collection[str] = ()
) -> None:
    for key in given.model_extra or ():
        if key not in also_known:
            name = key[:_MAX_SHOWN_KEY]
            fields = type(given).model_fields
            known = [field.alias or each for each, field in fields.items()]
            near = difflib.get_close_matches(name, known, 1)
            hint = f"; it is close to '{near[0]}'" if near else ""
            raise invalid(prefix + name, f"is not a field of {kind}{hint}")


def checked(
    body: models.HarnessCreate, base: Base, old: models.HarnessCreate | None
) -> models.HarnessCreate:
    """Slow for large packages, so it is run in a thread."""
    body = _in_write_spelling(body)
    check_budgets(body)
    known = old.mcp_servers or [] if old else []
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
        plugins.append(plugin := installed_plugins.derive(f"plugins.{index}", given))
        for each in plugin.mcp_servers or () if plugin.enabled else ():
            installed_plugins.check_transport(f"plugins.{index}", each.transport, base)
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


def _remote_servers(config: models.HarnessCreate) -> Iterator[tuple[str, str]]:
    for index, server in enumerate(config.mcp_servers or ()):
        if server.enabled:
            yield f"mcp_servers.{index}.url", server.url
    for index, plugin in enumerate(config.plugins or ()):
        for number, each in enumerate(plugin.mcp_servers or ()):
            if plugin.enabled and each.url:
                yield f"plugins.{index}.mcpServers.{number}.url", each.url


async def check_addresses(config: models.HarnessCreate, policy: AddressPolicy) -> None:
    urls = dict(_remote_servers(config))
    if len(urls) > _MAX_REMOTE_SERVERS:
        raise invalid("mcp_servers", f"may enable {_MAX_REMOTE_SERVERS} URLs at most")
    verdicts = await asyncio.gather(*map(policy.judge, urls.values()))
    for param, verdict in zip(urls, verdicts, strict=True):
        # HARN-9: a server may be out of reach for now. Each task asks again.
        if verdict.refusal and not verdict.is_unresolved:
            raise invalid(param, verdict.refusal)


def _check_distinct(param: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise invalid(param, "must not repeat a name")


def _server(
    param: str, server: models.McpServer, base: Base, known: Sequence[models.McpServer]
) -> models.McpServer:
    try:
        url = urlsplit(server.url)
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not server.url.isprintable():
        raise invalid(f"{param}.url", "must be an http or https URL")
    if "@" in url.netloc:
        raise invalid(f"{param}.url", "must not hold a credential; use auth or headers")
    if server.enabled:
        installed_plugins.check_transport(f"{param}.transport", server.transport, base)
    # A stored credential is only ever sent to the address that it was given for.
    same_url = [each for each in known if each.url == server.url]
    same = [each for each in same_url if each.name == server.name] or same_url
    previous = same[0] if len(same) == 1 else models.McpServer(name="", url="")
    headers = dict(server.headers or {})
    for name, value in headers.items():
        if not (HEADER_NAME.fullmatch(name) and value.isprintable()):
            raise invalid(f"{param}.headers", "must hold valid HTTP headers")
        if value == HIDDEN:
            if name not in (stored := previous.headers or {}):
                raise invalid(
                    f"{param}.headers", f"has {HIDDEN} where no value is stored"
                )
            headers[name] = stored[name]
    auth = previous.auth if server.auth is None else server.auth
    if auth and not auth.isprintable():
        raise invalid(f"{param}.auth", "must not hold control characters")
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
        raise invalid(param, f"is not valid: {error}") from None
    # A disabled entry with no files only hides a skill that the base has built in.
    if "SKILL.md" not in contents and (skill.enabled or contents or skill.blob):
        raise invalid(f"{param}.files", "must include a SKILL.md")
    return models.Skill(name=skill.name, enabled=skill.enabled, files=files or None)


def shown_files(files: Sequence[models.SkillFile] | None) -> list[models.SkillFile]:
    """Files without the unknown fields of a lenient write, which a strict one refuses."""
    known = set(models.SkillFile.model_fields)
    return [
        models.SkillFile(**each.model_dump(include=known)) if each.model_extra else each
        for each in files or ()
    ]


def _shown_folder(folder: Folder) -> Folder:
    if not folder.files:
        return folder
    return folder.model_copy(update={"files": shown_files(folder.files)})


def public(
    row: HarnessRow, config: models.HarnessCreate, base: Base | None
) -> models.Harness:
    servers = [
        models.McpServer(
            name=each.name,
            url=each.url,
            transport=each.transport,
            enabled=each.enabled,
            headers=dict.fromkeys(each.headers, HIDDEN) if each.headers else None,
        )
        for each in config.mcp_servers or ()
    ]
    return models.Harness(
        id=row.id,
        object="harness",
        name=config.name or row.base,
        base=row.base,
        base_label=(base and base.label) or row.base,
        default_model=config.default_model or (base.models[0] if base else None),
        system_prompt=config.system_prompt or "",
        mcp_servers=servers,
        skills=[_shown_folder(each) for each in config.skills or ()],
        plugins=[_shown_folder(each) for each in config.plugins or ()],
        environment=config.environment,
        disabled_tools=config.disabled_tools or [],
        max_step=config.max_step,
        timeout_seconds=config.timeout_seconds,
        created_at=row.created_at,
    )
