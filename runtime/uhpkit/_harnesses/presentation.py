"""Shows a stored harness to its owner, without its credentials."""

from collections.abc import Sequence
from typing import TypeVar

from uhpkit._harness_api.base import Base
from uhpkit._store.harnesses import HarnessRow
from uhpkit_api import models

Folder = TypeVar("Folder", models.Skill, models.Plugin)

HIDDEN = "<hidden>"
"""Stands for a header's value in a read, and keeps that value in a write."""
PUBLISHED = "uhpkit_published"
"""The field that marks a published harness, so that a client offers no way to change it."""


def files(stored: Sequence[models.SkillFile] | None) -> list[models.SkillFile]:
    """Return files without the unknown fields of a lenient write, which a strict one refuses."""
    known = set(models.SkillFile.model_fields)
    return [
        models.SkillFile(**each.model_dump(include=known)) if each.model_extra else each
        for each in stored or ()
    ]


def file_list(stored: Sequence[models.SkillFile] | None) -> models.FileList:
    """Return the files of a skill or a plugin."""
    return models.FileList(files=files(stored))


def _shown_folder(folder: Folder) -> Folder:
    if not folder.files:
        return folder
    return folder.model_copy(update={"files": files(folder.files)})


def harness(
    row: HarnessRow, config: models.HarnessCreate, base: Base | None
) -> models.Harness:
    """Return a harness as the newest protocol version shows it."""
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
    shown = models.Harness(
        id=row.id,
        object="harness",
        name=config.name or row.base,
        base=row.base,
        base_label=base.label if base and base.label else row.base,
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
    return shown.model_copy(update={PUBLISHED: True}) if row.published_agent else shown
