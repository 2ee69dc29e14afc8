"""Decides all that a request leaves open: its harness, session, model and files."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import configuration
from uhpkit._harnesses.registry import ConfiguredHarness, HarnessRegistry
from uhpkit._store import responses, sessions, tasks
from uhpkit._store.harnesses import HarnessRow
from uhpkit._tasks.hooks import RequestAdditions, TaskHooks, TaskRequest
from uhpkit._tasks.request import attachments, fields, inputs, references
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.spec import PendingTask, TaskSpec
from uhpkit._tasks.workspace import Attachment
from uhpkit._telemetry import logs
from uhpkit._util import long_json, threads
from uhpkit._util.ids import new_id
from uhpkit._util.json import dumps
from uhpkit_api import errors, models
from uhpkit_api.server import Call

_TITLE_LENGTH = 80
_SMALL_BODY_BYTES = 32 * 1024


class _Choices(NamedTuple):
    """What was found and chosen for a request."""

    harness: HarnessRow
    base: Base
    wanted_model: str
    model: str
    given: inputs.TaskInput
    attachments: list[Attachment]
    unknown_references: list[int]


class TaskResolver:
    """Turns a request into a task that a dispatcher can admit. It starts nothing."""

    def __init__(
        self,
        resources: Resources,
        harnesses: HarnessRegistry,
        hooks: Sequence[TaskHooks],
    ) -> None:
        self._resources = resources
        self._harnesses = harnesses
        self._hooks = hooks

    async def resolve(
        self,
        call: Call,
        body: models.CreateResponseRequest,
        idempotency_key: str | None,
        capabilities: Mapping[str, bool],
    ) -> PendingTask:
        """Return the task that a request asks for, or raise the reason why it cannot run."""
        resources, settings = self._resources, self._resources.settings
        configuration.check_budgets(body)
        items, unknown = await references.resolve(resources, call.principal, body.input)
        is_large = items is not body.input or _is_large(call)
        read = partial(inputs.read, items, settings.max_input_files)
        given = await threads.run_computation(read) if is_large else read()
        harness, session = await self._harness_and_session(call.principal, body)
        base, config = harness.base, harness.config
        if not base:
            raise errors.HarnessUnavailableError("This server no longer has that base.")
        wanted_model = body.model or config.default_model or base.models[0]
        model = self._choose_model(wanted_model, base, config)
        session_id = session.id if session else new_id("hsess")
        ref = tasks.TaskRef(new_id("resp_"), session_id, call.principal)

        request = TaskRequest(ref, body, config, session, capabilities)
        additions = RequestAdditions()
        for hooks in self._hooks:
            await hooks.resolve(request, additions)

        found = await attachments.find(resources, call.principal, given.files)
        choices = _Choices(
            harness.row, base, wanted_model, model, given, found, unknown
        )
        build = partial(self._build, call, request, additions, choices, idempotency_key)
        return await threads.run_computation(build, True) if is_large else build(False)

    def _build(
        self,
        call: Call,
        request: TaskRequest,
        additions: RequestAdditions,
        choices: _Choices,
        idempotency_key: str | None,
        is_large: bool,
    ) -> PendingTask:
        """Make a task's stored forms and opening events. This needs no event loop."""
        settings = self._resources.settings
        ref, body, config = request.ref, request.body, request.config
        base, given = choices.base, choices.given
        encode = long_json.dumps if is_large else dumps
        metadata = fields.own_metadata(call, body, additions.reserved_metadata)
        metadata_bytes = len(encode(metadata)) if metadata else 0
        fields.check_echoed(body, metadata_bytes, settings.max_metadata_bytes)
        options, ignored = fields.split_optional(body, base)
        seconds = body.timeout_seconds or config.timeout_seconds or math.inf
        spec = TaskSpec(
            ref=ref,
            request_id=logs.request_id(),
            harness_id=choices.harness.id,
            base=base.name,
            config=config,
            exchanges=given.exchanges,
            instructions=given.instructions,
            attachments=attachments.with_safe_names(choices.attachments),
            is_first=request.session is None,
            model=choices.model,
            max_step=config.max_step if body.max_step is None else body.max_step,
            seconds=min(seconds, settings.max_task_seconds),
            options=options,
            metadata=metadata,
            base_url=(settings.public_url or call.base_url).rstrip("/"),
            hook_data=additions.hook_data,
        )
        admission = tasks.Admission(
            ref=ref,
            harness_id=spec.harness_id,
            harness_revision=choices.harness.revision,
            previous_id=body.previous_response_id,
            key=idempotency_key,
            store=body.store,
            now=time.time(),
            title=_title(given.exchanges[-1].prompt).encode(),
            # Plain tuples are encoded several times faster than named ones.
            exchanges=encode([tuple(each) for each in given.exchanges]),
            input=encode(body.input),
            attached_bytes=sum(each.size for each in spec.attachments),
            steps=additions.admission_steps,
        )
        response = fields.opening_response(
            spec, admission, choices.wanted_model, ignored, additions
        )
        builder = ResponseBuilder(
            response,
            max_step=spec.max_step,
            max_bytes=settings.max_output_bytes,
            max_state_bytes=settings.max_state_bytes,
        )
        builder.begin()
        if choices.unknown_references:
            builder.add_notice(
                "uhpkit_item_not_found", references.describe(choices.unknown_references)
            )
        return PendingTask(admission, builder, spec, is_large)

    async def _harness_and_session(
        self, principal: str, body: models.CreateResponseRequest
    ) -> tuple[ConfiguredHarness, sessions.SessionRow | None]:
        param = "metadata.harness_id"
        named = body.metadata.harness_id if body.metadata else None
        harness = await self._harnesses.get(principal, named, param) if named else None
        if body.previous_response_id is None:
            return harness or await self._harnesses.default(principal), None
        previous = await self._resources.database.read(
            responses.get,
            principal,
            body.previous_response_id,
            self._resources.expiry_cutoff,
            param="previous_response_id",
        )
        # A session's harness never changes, so this holds until the task is admitted.
        session = previous.session
        if named and named != session.harness_id:
            raise errors.HarnessMismatchError(
                "The session belongs to another harness.", param=param
            )
        harness = harness or await self._harnesses.get(principal, session.harness_id)
        return harness, session

    def _choose_model(
        self, wanted: str, base: Base, config: models.HarnessCreate
    ) -> str:
        """Return the wanted model if it can run, or else a default that can (TASK-4)."""
        candidates = [wanted]
        if self._resources.settings.model_fallback:
            candidates += filter(None, (config.default_model, base.models[0]))
        for model in candidates:
            if base.can_run(model):
                return model
        raise errors.ModelUnavailableError(
            fields.MODEL_UNAVAILABLE,
            param="model",
            detail={"available": list(filter(base.can_run, base.models))},
        )


def _is_large(call: Call) -> bool:
    """Whether a request's body may be too large to work through on the event loop."""
    length = call.headers.get("content-length", "")
    return not length.isdecimal() or int(length) > _SMALL_BODY_BYTES


def _title(prompt: str) -> str:
    words = prompt[: 4 * _TITLE_LENGTH].split()
    return " ".join(words)[:_TITLE_LENGTH]
