"""A checked request for a task, as plain data, so that any process can run it."""

import base64
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

from uhpkit._environments.mounts import Mount
from uhpkit._store import tasks
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.workspace import Attachment
from uhpkit._util.json import dumps, loads
from uhpkit_api import models


@dataclass(slots=True, kw_only=True)
class TaskSpec:
    owner: tasks.TaskRef
    request_id: str
    harness_id: str
    base: str
    config: models.HarnessCreate
    exchanges: list[list[str]]
    instructions: list[str]
    attachments: list[Attachment]
    mount: Mount | None
    is_first: bool
    model: str
    max_step: int | None
    seconds: float
    options: dict[str, Any]
    metadata: dict[str, Any]
    base_url: str

    def encoded(self) -> bytes:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["attachments"] = [
            each._replace(content=base64.b64encode(each.content))
            for each in self.attachments
        ]
        return dumps(values)

    @classmethod
    def decoded(cls, text: bytes) -> Self:
        values = loads(text)
        typed: dict[str, Any] = {
            "owner": tasks.TaskRef(*values["owner"]),
            "config": models.HarnessCreate.model_validate(values["config"]),
            "attachments": [
                Attachment(name, size, base64.b64decode(content), stored)
                for name, size, content, stored in values["attachments"]
            ],
            "mount": values["mount"] and Mount(*values["mount"]),
        }
        # A newer replica may have written more.
        return cls(**{each.name: values[each.name] for each in fields(cls)} | typed)


class PendingTask(NamedTuple):
    """A task that has yet to be admitted. Its fold holds the opening events."""

    admission: tasks.Admission
    fold: ResponseBuilder
    brief: TaskSpec
