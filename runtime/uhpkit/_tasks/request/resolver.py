"""Turns a request for a task into an order that the engine can run."""

import math
import time
from typing import Any

from uhpkit._environments.mounts import Mount
from uhpkit._harness_api.base import Base
from uhpkit._harnesses import configuration
from uhpkit._harnesses.registry import ConfiguredHarness, HarnessRegistry
from uhpkit._http import capabilities
from uhpkit._store import builds, environments, files, responses, sessions, tasks
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.request import inputs, references
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.spec import PendingTask, TaskSpec
from uhpkit._tasks.workspace import Attachment
from uhpkit._telemetry import logs
from uhpkit._util.ids import new_id
from uhpkit._util.json import dumps, loads
from uhpkit_api import errors, models
from uhpkit_api._support.wire import later_keys
from uhpkit_api.server import Call

_SERVER_FIELDS = frozenset(
    ("input", "model", "metadata", "stream", "previous_response_id", "store")
    + ("max_step", "timeout_seconds", "background")
)
_RESERVED_FIELDS = ("tools", "include")
_SERVER_METADATA = frozenset(
    (*models.ResponseMetadata.model_fields, "environment_version")
)
_TITLE_LENGTH = 80


class TaskResolver:
    def __init__(
        self, engine: Dispatcher, catalogue: HarnessRegistry, mounts: bool
    ) -> None:
        self._engine = engine
        self._catalogue = catalogue
        self._has_environments = mounts

    async def place(
        self, call: Call, body: models.CreateResponseRequest, key: str | None
    ) -> PendingTask:
        settings = self._engine.settings
        configuration.check_budgets(body)
        items, unknown = await references.resolve(
            self._engine, call.principal, body.input
        )
        given = inputs.read(items)
        harness, session = await self._destination(call.principal, body)
        session_id = session.id if session else new_id("hsess")
        if not (base := harness.base):
            raise errors.HarnessUnavailableError("This server no longer has that base.")
        config = harness.config
        model, fallback = self._model(base, config.default_model, body.model)
        mount = await self._mount(call, body, harness, session)
        attachments = (
            await self._attachments(call.principal, given.files) if given.files else []
        )
        owner = tasks.TaskRef(new_id("resp_"), session_id, call.principal)
        options, ignored = _sort_fields(call, body, base)
        mounted = mount and {
            "environment": mount.environment_id,
            "environment_version": mount.version,  # ENV-14
        }
        metadata = _own_metadata(call, body.metadata) if body.metadata else {}
        max_step = config.max_step if body.max_step is None else body.max_step
        now = time.time()
        response = {
            "id": owner.response_id,
            "object": "response",
            "created_at": int(now),
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "previous_response_id": body.previous_response_id,
            "model": model,
            "output": [],
            "store": body.store,
            "usage": None,
            "metadata": {
                **metadata,
                "session_id": session_id,
                "harness_id": harness.row.id,
                "ignored_fields": ignored,
                **fallback,
                **(mounted or {}),
            },
        }
        prompt = given.exchanges[-1][0]
        fold = ResponseBuilder(
            response, max_step=max_step, max_bytes=settings.max_output_bytes
        )
        fold.begin()
        if unknown:
            fold.notice("uhpkit_item_not_found", references.describe(unknown))
        seconds = body.timeout_seconds or config.timeout_seconds
        return PendingTask(
            admission=tasks.Admission(
                owner=owner,
                harness_id=harness.row.id,
                previous_id=body.previous_response_id,
                key=key,
                store=body.store,
                now=now,
                title=" ".join(prompt[: 4 * _TITLE_LENGTH].split())[
                    :_TITLE_LENGTH
                ].encode(),
                exchanges=dumps(given.exchanges),
                input=dumps(body.input),
                attached_bytes=sum(each.size for each in attachments),
                environment=mount
                and builds.BuildKey(mount.environment_id, mount.version),
            ),
            fold=fold,
            brief=TaskSpec(
                owner=owner,
                request_id=logs.request_id(),
                harness_id=harness.row.id,
                base=base.name,
                config=config,
                exchanges=given.exchanges,
                instructions=given.instructions,
                attachments=attachments,
                mount=mount,
                is_first=session is None,
                model=model,
                max_step=max_step,
                seconds=min(seconds or math.inf, settings.max_task_seconds),
                options=options,
                metadata=metadata,
                base_url=(settings.public_url or call.base_url).rstrip("/"),
            ),
        )

    async def _destination(
        self, principal: str, body: models.CreateResponseRequest
    ) -> tuple[ConfiguredHarness, sessions.SessionRow | None]:
        param = "metadata.harness_id"
        named = body.metadata.harness_id if body.metadata else None
        harness = await self._catalogue.get(principal, named, param) if named else None
        if body.previous_response_id is None:
            return harness or await self._catalogue.default(principal), None
        previous = await self._engine.database.read(
            responses.get,
            principal,
            body.previous_response_id,
            self._engine.cutoff,
            param="previous_response_id",
        )
        # A session's harness never changes, so this holds until the task is admitted.
        session = previous.session
        if named and named != session.harness_id:
            raise errors.HarnessMismatchError(
                "The session belongs to another harness.", param=param
            )
        return (
            harness or await self._catalogue.get(principal, session.harness_id),
            session,
        )

    async def _mount(
        self,
        call: Call,
        body: models.CreateResponseRequest,
        harness: ConfiguredHarness,
        session: sessions.SessionRow | None,
    ) -> Mount | None:
        """ENV-12: the task's environment, or its harness's, or else its session's."""
        wanted = harness.config.environment or (session and session.environment_id)
        named = body.metadata.environment if body.metadata else None
        if named is not None and capabilities.offers("environments", call):
            wanted = named
        if not wanted:
            return None
        if not self._has_environments:
            raise errors.EnvironmentUnavailableError(
                "The task needs an environment, and this server no longer mounts them."
            )
        param = "metadata.environment"
        row = await self._engine.database.read(
            environments.get, call.principal, wanted, param
        )
        is_same = session and session.environment_id == row.id  # ENV-9
        version = session.environment_version if session and is_same else row.active
        if not version:
            raise errors.EnvironmentNotReadyError(
                "The environment has no finished build.", param=param
            )
        return Mount(row.id, version, row.slug, loads(row.config)["entry"])

    def _model(
        self, base: Base, configured: str | None, requested: str | None
    ) -> tuple[str, dict[str, Any]]:
        """TASK-4: the model that will run, and the metadata that owns up to a swap."""
        wanted = requested or configured or base.models[0]
        if base.can_run(wanted):
            return wanted, {}
        if self._engine.settings.model_fallback:
            for default in filter(None, (configured, base.models[0])):
                if base.can_run(default):
                    return default, {
                        "requested_model": wanted,
                        "model_fallback": True,
                        "model_fallback_reason": "This harness cannot run that model now.",
                    }
        raise errors.ModelUnavailableError(
            "This harness cannot run that model now.",
            param="model",
            detail={"available": list(filter(base.can_run, base.models))},
        )

    async def _attachments(
        self, principal: str, given: list[inputs.InputFile]
    ) -> list[Attachment]:
        engine, found = self._engine, []
        for param, name, content, file_id in given:
            if content is None:
                row = await engine.database.read(
                    files.get, principal, file_id or "", engine.cutoff, param
                )
                source = engine.folder.file(row.id, row.session_id)
                stored = str(source.relative_to(engine.folder.root))
                found.append(Attachment(name or row.filename, row.bytes, stored=stored))
            elif len(content) <= (most := engine.settings.max_upload_bytes):
                found.append(Attachment(name or "", len(content), content))
            else:
                raise errors.FileTooLargeError(
                    f"A file is larger than the limit of {most} bytes.",
                    param=param,
                    detail={"max_bytes": most},
                )
        names = inputs.distinct([inputs.plain_name(each.name) for each in found])
        return [a._replace(name=name) for a, name in zip(found, names, strict=True)]


def _own_metadata(call: Call, sent: models.RequestMetadata) -> dict[str, Any]:
    """The caller's own keys, among them any that only a later version gives a meaning."""
    reserved = _SERVER_METADATA - later_keys(models.ResponseMetadata, call.version)
    if _asks_for_an_environment(call, sent):
        reserved |= {"environment"}
    given = sent.model_dump(exclude={"harness_id"})
    return {key: value for key, value in given.items() if key not in reserved}


def _asks_for_an_environment(call: Call, sent: models.RequestMetadata) -> bool:
    """Under a version that has none, only an environment's id reads as asking for one."""
    named = sent.environment or ""
    is_known = capabilities.knows("environments", call)
    return bool(named) and (is_known or named.startswith("henv_"))


def _sort_fields(
    call: Call, body: models.CreateResponseRequest, base: Base
) -> tuple[dict[str, Any], list[str]]:
    """TASK-2: the other fields that the base acts on, and the names of the rest."""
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
    is_asking = body.metadata and _asks_for_an_environment(call, body.metadata)
    if is_asking and not capabilities.offers("environments", call):
        ignored.append("metadata.environment")
    return options, ignored
