"""Decides all that a request leaves open: its harness, session, model and files."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import configuration
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._harnesses.registry import HarnessRegistry
from uhpkit._store import imports, responses, tasks
from uhpkit._store.harnesses import HarnessRow
from uhpkit._tasks import turns
from uhpkit._tasks.hooks import RequestAdditions, TaskHooks, TaskRequest
from uhpkit._tasks.imports import TurnImporter
from uhpkit._tasks.request import attachments, fields, follow_ups, inputs, references
from uhpkit._tasks.request.follow_ups import FollowUp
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

_SMALL_BODY_BYTES = 32 * 1024
_FEW_EXCHANGES = 8
_MAX_IMPORTED_BYTES = 512 * 1024


class _Choices(NamedTuple):
    """What was found and chosen for a request."""

    harness: HarnessRow
    base: Base
    wanted_model: str
    model: str
    given: inputs.TaskInput
    attachments: list[Attachment]
    unknown_references: list[int]
    follow_up: FollowUp
    source: responses.ResponseRow | None
    """The response that the task branches from."""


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
        resources = self._resources
        limits = resources.settings.limits_of(call.principal)
        configuration.check_budgets(body)
        items, unknown = await references.resolve(resources, call.principal, body.input)
        is_large = items is not body.input or _is_large(call)
        read = partial(inputs.read, items, limits.max_input_files)
        given = await threads.run_computation(read) if is_large else read()
        is_branch = follow_ups.is_branch(body)
        if given.follow_ups:
            follow_ups.check_form(body, given, is_branch)
        harness, previous = await self._harness_and_previous(call.principal, body)
        session = previous.session if previous else None
        base, config = harness.base, harness.task_config
        if not base:
            raise errors.HarnessUnavailableError("This server no longer has that base.")
        wanted_model = body.model or config.default_model or base.models[0]
        model = self._choose_model(wanted_model, base, config)
        session_id = session.id if session and not is_branch else new_id("hsess")
        ref = tasks.TaskRef(new_id("resp_"), session_id, call.principal)

        request = TaskRequest(
            ref, body, harness.row, config, session, call.version, capabilities
        )
        additions = RequestAdditions()
        follow_up = follow_ups.NONE
        if previous and is_branch:
            additions.response_metadata["branched_from"] = previous.id  # BRANCH-5
        elif previous:
            follow_up = await follow_ups.resolve(
                resources.database, previous, given.follow_ups
            )
        if follow_up.voided_id:
            additions.response_metadata["voided_input_requests"] = [follow_up.voided_id]
        for hooks in self._hooks:
            await hooks.resolve(request, additions)

        found = await attachments.find(resources, call.principal, given.files)
        choices = _Choices(
            harness.row,
            base,
            wanted_model,
            model,
            given,
            found,
            unknown,
            follow_up,
            previous if is_branch else None,
        )
        is_large = is_large or len(given.exchanges) > _FEW_EXCHANGES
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
        limits = settings.limits_of(call.principal)
        ref, body, config = request.ref, request.body, request.config
        base, given, follow_up = choices.base, choices.given, choices.follow_up
        exchanges = _exchanges(request, choices)
        encode = long_json.dumps if is_large else dumps
        metadata = fields.own_metadata(call, body, additions.reserved_metadata)
        metadata_bytes = len(encode(metadata)) if metadata else 0
        fields.check_echoed(body, metadata_bytes, limits.max_metadata_bytes)
        options, ignored = fields.split_optional(body, base)
        seconds = body.timeout_seconds or config.timeout_seconds or math.inf
        spec = TaskSpec(
            ref=ref,
            request_id=logs.request_id(),
            harness_id=choices.harness.id,
            base=base.name,
            config=config,
            exchanges=exchanges,
            instructions=given.instructions,
            attachments=attachments.with_safe_names(choices.attachments),
            is_first=request.session is None,
            model=choices.model,
            max_step=config.max_step if body.max_step is None else body.max_step,
            seconds=min(seconds, limits.max_task_seconds),
            options=options,
            metadata=metadata,
            base_url=(settings.public_url or call.base_url).rstrip("/"),
            hook_data=additions.hook_data,
            answer=follow_up.answer,
            is_resumed=follow_up.is_resumed,
        )
        admission = tasks.Admission(
            ref=ref,
            harness_id=spec.harness_id,
            harness_revision=choices.harness.revision,
            previous_id=None if choices.source else body.previous_response_id,
            key=idempotency_key,
            store=body.store,
            now=time.time(),
            title=turns.title_of(exchanges[-1].prompt),
            # Plain tuples are encoded several times faster than named ones.
            exchanges=encode([tuple(each) for each in exchanges]),
            input=encode(body.input),
            attached_bytes=sum(each.size for each in spec.attachments),
            steps=additions.admission_steps,
            conflict=follow_up.conflict,
            is_branch=choices.source is not None,
        )
        if session := request.session:
            admission.seen_turns = session.turns - (session.status == "in_progress")
        elif len(exchanges) > 1 and body.store:
            _import_earlier_turns(spec, admission)
        response = fields.opening_response(
            spec,
            admission,
            body.previous_response_id,
            choices.wanted_model,
            ignored,
            additions,
        )
        builder = ResponseBuilder(
            response,
            max_step=spec.max_step,
            max_bytes=limits.max_output_bytes,
            max_state_bytes=limits.max_state_bytes,
        )
        builder.begin()
        if choices.unknown_references:
            builder.add_notice(
                "uhpkit_item_not_found", references.describe(choices.unknown_references)
            )
        return PendingTask(admission, builder, spec, is_large, choices.source)

    async def _harness_and_previous(
        self, principal: str, body: models.CreateResponseRequest
    ) -> tuple[ConfiguredHarness, responses.ResponseRow | None]:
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
        if harness and harness.row.id != session.harness_id:
            raise errors.HarnessMismatchError(
                "The session belongs to another harness.", param=param
            )
        harness = harness or await self._harnesses.get(principal, session.harness_id)
        return harness, previous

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


def _exchanges(request: TaskRequest, choices: _Choices) -> list[turns.Exchange]:
    """Return a request's earlier exchanges, and last of all the task's own."""
    given, words = choices.given, choices.follow_up.prompt
    if words:
        prompt = "\n\n".join(filter(None, (words, given.exchanges[-1].prompt)))
        return [*given.exchanges[:-1], turns.Exchange(prompt)]
    # HIST-1: the task is the last message alone, unless the others would then be lost.
    if given.last_message and not request.session and choices.base.reads_history:
        return [*given.exchanges[:-1], *map(turns.Exchange, given.last_message)]
    return given.exchanges


def _import_earlier_turns(spec: TaskSpec, admission: tasks.Admission) -> None:
    """Have an input's earlier exchanges stored as turns, if they are within the limits."""
    *earlier, own = spec.exchanges
    too_many = len(earlier) > responses.MAX_IMPORTED_TURNS
    if too_many or sum(len(a) + len(b) for a, b in earlier) > _MAX_IMPORTED_BYTES:
        return  # HIST-6
    ref, now = spec.ref, admission.now
    importer = TurnImporter(ref.session_id, spec.harness_id, spec.model, now)
    imported = [importer.add([each]) for each in earlier]
    admission.exchanges = long_json.dumps([tuple(own)])
    admission.imported_turns = len(imported)
    admission.attached_bytes += sum(each.size for each in imported)
    step = partial(
        imports.add_turns, ref=ref, turns=imported, imported_by=ref.response_id, now=now
    )
    admission.steps = [*admission.steps, step]


def _is_large(call: Call) -> bool:
    """Whether a request's body may be too large to work through on the event loop."""
    length = call.headers.get("content-length", "")
    return not length.isdecimal() or int(length) > _SMALL_BODY_BYTES
