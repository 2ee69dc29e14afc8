"""A queued task's `TaskSpec` in its stored form, which is JSON with a version.

During an upgrade, processes of two releases read each other's payloads. So:

- No key is renamed or removed, and no array is reordered.
- A new key needs a default here. A reader hands keys that it does not know to the hooks.
- `VERSION` goes up only when an older worker would run a task wrongly. That worker then
  refuses the job, and a replica of any release ends its task from the `JobHeader`.
"""

import base64
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from uhpkit._harness_api.task import Answer
from uhpkit._store.database import StoreError
from uhpkit._store.tasks import TaskRef
from uhpkit._tasks.spec import TaskSpec
from uhpkit._tasks.turns import Exchange
from uhpkit._tasks.workspace import Attachment
from uhpkit._util import long_json
from uhpkit._util.json import dumps
from uhpkit_api import models

VERSION = 2
"""Version 1 always held the harness's configuration."""


class JobHeader(BaseModel):
    """The part of a payload that every version has, which is enough to end its task."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True)

    version: int = 1
    """The first payloads did not say."""
    ref: Annotated[TaskRef, Field(alias="owner")]
    request_id: str
    base_url: str


class _Payload(JobHeader):
    harness_id: str
    base: str
    config: models.HarnessCreate | None = None
    """Only earlier releases wrote it. The job's dispatch names it by revision."""
    exchanges: list[Exchange]
    instructions: list[str]
    attachments: list[Attachment]
    """Their content is in base64."""
    is_first: bool
    model: str
    max_step: int | None
    seconds: float
    options: dict[str, Any]
    metadata: dict[str, Any]
    answer: Answer | None = None
    """A secret one is here, and nowhere else in the store, until its task ends."""
    is_resumed: bool = False


_SPEC_FIELDS = _Payload.model_fields.keys() - {"version"}


def encode(spec: TaskSpec, write: Callable[[object], bytes] = dumps) -> bytes:
    """Return the payload of a task's job, as `write` encodes it."""
    values = {name: getattr(spec, name) for name in _SPEC_FIELDS if name != "config"}
    values["owner"] = values.pop("ref")
    values["attachments"] = [
        each._replace(content=base64.b64encode(each.content))
        for each in spec.attachments
    ]
    return write({"version": VERSION, **spec.hook_data, **values})


def decode(encoded: bytes, config: models.HarnessCreate | None = None) -> TaskSpec:
    """Return the task in a payload, if this release can run it, with the `config` it names."""
    values = long_json.loads(encoded)
    version = JobHeader.model_validate(values).version
    if version > VERSION:
        raise StoreError(f"the job has version {version}; upgrade this worker")
    payload = _Payload.model_validate(values)
    payload.config = payload.config or config
    payload.attachments = [
        each._replace(content=base64.b64decode(each.content))
        for each in payload.attachments
    ]
    fields = {name: getattr(payload, name) for name in _SPEC_FIELDS}
    return TaskSpec(**fields, hook_data=payload.model_extra or {})


def decode_header(encoded: bytes) -> JobHeader:
    """Return a payload's header. Its `model_extra` holds the hooks' data, and the rest."""
    return JobHeader.model_validate(long_json.loads(encoded))
