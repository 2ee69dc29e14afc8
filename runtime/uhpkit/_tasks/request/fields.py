"""What becomes of a request's fields: some reach the harness, and some the response."""

from typing import Any, cast

from uhpkit._harness_api.base import Base
from uhpkit._store.tasks import Admission
from uhpkit._tasks.hooks import RequestAdditions
from uhpkit._tasks.spec import TaskSpec
from uhpkit_api import errors, models, typed_dicts
from uhpkit_api._support.wire import later_keys
from uhpkit_api.server import Call

MODEL_UNAVAILABLE = "This harness cannot run that model now."

_SERVER_FIELDS = {
    "background",
    "branch",
    "input",
    "max_step",
    "metadata",
    "model",
    "previous_response_id",
    "store",
    "stream",
    "timeout_seconds",
}
_RESERVED_FIELDS = ("tools", "include")
_SERVER_METADATA = frozenset(models.ResponseMetadata.model_fields)


def split_optional(
    body: models.CreateResponseRequest, base: Base
) -> tuple[dict[str, Any], list[str]]:
    """Return the optional fields that a base acts on, and the names of the rest (TASK-2)."""
    extra = body.model_extra or {}
    options, ignored = {}, []
    for name in sorted({*body.model_fields_set, *extra} - _SERVER_FIELDS):
        value = extra[name] if name in extra else getattr(body, name)
        if name in base.honours and name not in _RESERVED_FIELDS:
            options[name] = value
        elif value is not None or name not in type(body).model_fields:
            ignored.append(name)
    if body.max_step is not None and not base.reports_tools:
        ignored.append("max_step")
    return options, ignored


def own_metadata(
    call: Call, body: models.CreateResponseRequest, reserved: set[str]
) -> dict[str, Any]:
    """Return the caller's own keys, among them any that only a later version defines."""
    if not body.metadata:
        return {}
    defined = _SERVER_METADATA - later_keys(models.ResponseMetadata, call.version)
    ours = defined | reserved
    given = body.metadata.model_dump(exclude={"harness_id"})
    return {key: value for key, value in given.items() if key not in ours}


def check_echoed(
    body: models.CreateResponseRequest, metadata_bytes: int, max_bytes: int
) -> None:
    """Bound what a response repeats of its request, as several events hold it again."""
    sizes = {
        "metadata": metadata_bytes,
        "model": len(body.model or ""),
        None: sum(len(name) + len('"",') for name in body.model_extra or ()),
    }
    if sum(sizes.values()) > max_bytes:
        raise errors.FileTooLargeError(
            "The metadata, model and names of unknown fields are over the limit of "
            f"{max_bytes} bytes.",
            param=max(sizes, key=sizes.__getitem__),
            detail={"max_bytes": max_bytes},
        )


def opening_response(
    spec: TaskSpec,
    admission: Admission,
    previous_id: str | None,
    wanted_model: str,
    ignored_fields: list[str],
    additions: RequestAdditions,
) -> typed_dicts.Response:
    """Return a task's response as it stands before there is any output."""
    defined: typed_dicts.ResponseMetadata = {
        "session_id": spec.ref.session_id,
        "ignored_fields": ignored_fields + additions.ignored_fields,
    }
    if spec.model != wanted_model:  # TASK-4
        defined["requested_model"] = wanted_model
        defined["model_fallback"] = True
        defined["model_fallback_reason"] = MODEL_UNAVAILABLE
    # The schema allows keys that it does not define, and a TypedDict cannot say so.
    others = {**spec.metadata, "harness_id": spec.harness_id}
    metadata = {**others, **defined, **additions.response_metadata}
    return {
        "id": spec.ref.response_id,
        "object": "response",
        "created_at": int(admission.now),
        "status": "in_progress",
        "error": None,
        "incomplete_details": None,
        "previous_response_id": previous_id,
        "model": spec.model,
        "output": [],
        "store": admission.store,
        "usage": None,
        "metadata": cast(typed_dicts.ResponseMetadata, metadata),
    }
