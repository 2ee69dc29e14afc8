"""For each check, a server that is broken in that one way, and the evidence to expect.

The checks of later versions, tool calls and environments have modules of their own.
"""

import asyncio

from tests.check.faults.injection import (
    InjectedReply,
    answering,
    changing_error,
    changing_json,
    changing_reply,
    changing_request,
    dropping,
    ignoring,
    on,
    replacing_event,
    setting,
    setting_error,
    setting_header,
)
from tests.support.processes import KEY

ANY = r"\w+ /.+"
DISCOVERY, TASK, CREATE_HARNESS = "GET /uhp", "POST /responses", "POST /harnesses"
DELTA, COMPLETED = "response.output_text.delta", "response.completed"
SHARE, VIEW = "/sessions/*/share", "GET /shares/*"
CANCELLED = {"id": "x", "status": "cancelled"}
DELETED = {"id": "x", "deleted": True}


def as_owner(request):
    return request.with_header("authorization", f"Bearer {KEY}")


def open_to_anyone(route):
    return changing_request(route, as_owner)


def without_key(request):
    return request.with_header("idempotency-key", None)


def in_metadata(**fields):
    return changing_json(TASK, lambda body: body["metadata"].update(fields))


def in_plugin(route, change):
    return changing_json(route, lambda body: [*map(change, body.get("plugins", ()))])


def truncating_last_file(route):
    def truncate(body):
        body["files"][-1] = {"path": body["files"][-1]["path"], "content": ""}

    return changing_json(route, truncate)


def caching(route):
    """A fault that repeats a path's last successful reply to every later caller."""

    @on(route)
    async def fault(request, app):
        reply = await app.forward(request)
        if reply.status == 200:
            app.state[request.path] = reply
        return app.state.get(request.path, reply)

    return fault


@on(DISCOVERY)
async def private_discovery(request, app):
    is_known = "authorization" in request.headers
    return await app.forward(request) if is_known else InjectedReply(401)


@on(ANY)
async def any_token_will_do(request, app):
    is_sent = "authorization" in request.headers
    return await app.forward(as_owner(request) if is_sent else request)


@on("PUT /harnesses/*")
async def put_merges(request, app):
    before = await app.forward(request.to("GET", request.path))
    return await app.forward(request.with_json(before.body | request.json))


@on("DELETE /harnesses/*")
async def deletion_removes_responses(request, app):
    for response_id in app.task_ids:
        await app.forward(request.to("DELETE", f"/v1/responses/{response_id}"))
    return await app.forward(request)


@on(TASK)
async def refuses_tools(request, app):
    return InjectedReply(400) if "tools" in request.json else await app.forward(request)


def buffer_events(reply):
    async def held_back(events):
        gathered = [each async for each in events]
        await asyncio.sleep(0.5)
        for each in gathered:
            yield each

    reply.events = held_back(reply.events)


@on(TASK)
async def never_busy(request, app):
    reply = await app.forward(request)
    if reply.status != 409:
        return reply
    return await ignoring(TASK, "previous_response_id")(request, app)


@on(TASK)
async def disconnect_cancels(request, app):
    async def watched(events):
        try:
            async for event in events:
                if "response" in event:
                    path = f"/v1/responses/{event['response']['id']}/cancel"
                yield event
        finally:
            cancelling = app.forward(request.to("POST", path))
            app.state["cancelling"] = asyncio.create_task(cancelling)

    reply = await app.forward(request)
    if reply.events:
        reply.events = watched(reply.events)
    return reply


async def deletion_cuts_stream(request, app):
    async def until_deleted(events):
        async for event in events:
            if app.state:
                return
            yield event

    if request.matches("DELETE /responses/*"):
        app.state["deleted"] = True
    reply = await app.forward(request)
    if reply.events:
        reply.events = until_deleted(reply.events)
    return reply


@on(TASK)
async def busy_before_replay(request, app):
    is_continuation = "previous_response_id" in request.json
    return await app.forward(without_key(request) if is_continuation else request)


@on(TASK)
async def key_forgotten_at_the_end(request, app):
    reply = await app.forward(without_key(request) if app.state else request)
    app.state["ended"] = True
    return reply


@on(ANY)
async def share_id_is_a_token(request, app):
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    reply = await app.forward(as_owner(request) if token in app.state else request)
    if request.matches(f"POST {SHARE}"):
        app.state[reply.body["id"]] = True
    return reply


def expand_placeholders(plugin):
    plugin["mcpServers"][0]["args"] = ["/plugins/kit/data"]


def leak_into_export(body):
    body["files"].append({"path": "key", "content": "uhpkit-check-not-a-secret"})


def without_citations(body):
    body["output"][-1]["content"][0]["annotations"] = []


FAULTS = {
    "discovery.document": ("no valid Discovery", dropping(DISCOVERY, "protocol")),
    "discovery.public": ("answered 401", private_discovery),
    "discovery.default-version": ("is not in", setting(DISCOVERY, default_version="1")),
    "discovery.class-capabilities": (
        "without files_input",
        changing_json(DISCOVERY, lambda body: body["capabilities"].pop("files_input")),
    ),
    "discovery.version-header": (
        "on the 404",
        changing_reply("GET /responses/*", lambda a: a.headers.pop("uhp-version")),
    ),
    "discovery.listed-versions": (
        "not '2026-08-11'",
        changing_request(ANY, lambda request: request.with_header("uhp-version", None)),
    ),
    "discovery.unknown-version": ("detail.supported", setting_error(ANY, detail=None)),
    "access.no-token": ("expected 401", open_to_anyone("GET /models")),
    "access.bad-token": ("expected 401", any_token_will_do),
    "access.token-not-echoed": ("holds the key", setting_error(ANY, message=KEY)),
    "errors.envelope": ("lacks param", changing_error(ANY, lambda e: e.pop("param"))),
    "errors.unknown-route": (
        "expected an error envelope",
        answering("GET /uhpkit-*", 404, {"detail": "Not Found"}),
    ),
    "errors.unknown-method": ("an error envelope", answering("PATCH /*", 405, b"No")),
    "errors.harness-not-found": ("expected harness_", setting_error(ANY, code="gone")),
    "errors.response-not-found": ("expected response_", setting_error(ANY, code="no")),
    "errors.session-not-found": ("expected session_", setting_error(ANY, code="gone")),
    "errors.invalid-input": ("expected 400", answering(TASK, 500)),
    "errors.no-traces": (
        "internals are shown",
        setting_error(TASK, message='File "app.py", line 3, in parse'),
    ),
    "harnesses.listing": (
        "not in milliseconds",
        changing_json(
            "GET /harnesses", lambda b: b["harnesses"][0].update(createdAt=2 * 10**9)
        ),
    ),
    "harnesses.read": ("the id is", setting("GET /harnesses/*", id="chrn_other")),
    "harnesses.model-catalogue": (
        "available",
        changing_json(
            "GET /models",
            lambda b: b["backends"]["paced"]["models"][0].pop("available"),
        ),
    ),
    "harnesses.own-models": ("expected 200", answering("GET /harnesses/*/models", 404)),
    "harnesses.update": ("left out was kept", put_merges),
    "harnesses.delete": (
        "expected 404",
        answering("DELETE /harnesses/*", 200, DELETED),
    ),
    "harnesses.work-outlives-harness": (
        "response_not_found",
        deletion_removes_responses,
    ),
    "harnesses.unsupported-base": (
        "expected 422",
        changing_request(
            CREATE_HARNESS, lambda r: r.with_json(r.json | {"base": "paced"})
        ),
    ),
    "harnesses.skill-files": (
        "came back as",
        truncating_last_file("GET /harnesses/*/skills/*/files"),
    ),
    "harnesses.skill-survives-edit": ("404", ignoring("PUT /harnesses/*", "skills")),
    "harnesses.bad-skill": (
        "with no SKILL.md answered 200",
        ignoring(CREATE_HARNESS, "skills"),
    ),
    "harnesses.tool-settings": (
        "disabledTools is",
        ignoring(CREATE_HARNESS, "disabled_tools"),
    ),
    "tasks.completes": (
        "the task is failed: {'code': 'provider_error'}",
        setting(TASK, status="failed", error={"code": "provider_error"}),
    ),
    "tasks.response-fields": ("lacks error", dropping(TASK, "error")),
    "tasks.blocking-is-final": ("'in_progress'", setting(TASK, status="in_progress")),
    "tasks.model-named": ("names no model", setting(TASK, model="")),
    "tasks.unknown-model": ("requested_model is None", ignoring(TASK, "model")),
    "tasks.session-named": ("lacks the prefix", in_metadata(session_id="7")),
    "tasks.usage": (
        "all zeros",
        setting(TASK, usage={"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}),
    ),
    "tasks.read-back": ("the stored output", setting("GET /responses/*", output=[])),
    "tasks.input-items": (
        "expected the prompt",
        setting("GET /responses/*/input_items", data=[]),
    ),
    "tasks.unused-fields-accepted": ("answered 400", refuses_tools),
    "tasks.unused-fields-reported": ("ignored_fields is", ignoring(TASK, "include")),
    "tasks.nothing-else-reported": ("['tools']", in_metadata(ignored_fields=["tools"])),
    "tasks.unknown-harness": ("expected 404", ignoring(TASK, "metadata")),
    "tasks.background": ("it waited", ignoring(TASK, "background")),
    "tasks.time-budget": ("it was completed", ignoring(TASK, "timeout_seconds")),
    "streams.framing": (
        "Content-Type is",
        setting_header(TASK, "content-type", "text/plain"),
    ),
    "streams.event-fields": (
        "at delta",
        replacing_event(DELTA, lambda event: [event | {"delta": 1}]),
    ),
    "streams.numbering": ("sequence_number is", replacing_event(DELTA, lambda e: [])),
    "streams.first-event": (
        "the first event is",
        replacing_event("response.created", lambda event: []),
    ),
    "streams.one-terminal-event": (
        "the terminal events are",
        replacing_event(COMPLETED, lambda event: [event, event]),
    ),
    "streams.terminal-response": (
        "the last text is ''",
        replacing_event(
            COMPLETED, lambda e: [e | {"response": e["response"] | {"output": []}}]
        ),
    ),
    "streams.item-order": (
        "outside its item",
        replacing_event("response.output_item.added", lambda event: []),
    ),
    "streams.same-as-blocking": ("only the blocking", setting(TASK, cost=1)),
    "streams.progressive": ("came at once", changing_reply(TASK, buffer_events)),
    "sessions.continuation": ("the session is", ignoring(TASK, "previous_response_id")),
    "sessions.unknown-previous": (
        "expected 404",
        ignoring(TASK, "previous_response_id"),
    ),
    "sessions.read": ("lacks harness_id", dropping("GET /sessions/*", "harness_id")),
    "sessions.turns": (
        "the list of turns",
        changing_json("GET /sessions/*/turns", lambda body: body["turns"].reverse()),
    ),
    "sessions.listing": ("is not listed", setting("GET /sessions", sessions=[])),
    "sessions.paging": ("lacks next_cursor", dropping("GET /sessions", "next_cursor")),
    "sessions.harness-mismatch": ("expected 409", ignoring(TASK, "metadata")),
    "sessions.busy-race": ("6 of 6 were accepted", never_busy),
    "sessions.delete": ("expected 404", answering("DELETE /sessions/*", 200, DELETED)),
    "interruptions.cancel-response": (
        "the final status is 'completed'",
        changing_request(
            "POST /responses/*/cancel",
            lambda request: request.to("GET", request.path.removesuffix("/cancel")),
        ),
    ),
    "interruptions.cancelled-stream": (
        "the last event is 'response.incomplete'",
        replacing_event(
            "response.failed", lambda event: [event | {"type": "response.incomplete"}]
        ),
    ),
    "interruptions.cancel-keeps-output": (
        "but '' is kept",
        setting("GET /responses/*", output=[]),
    ),
    "interruptions.cancel-session": (
        "the final status is 'completed'",
        answering("POST /sessions/*/cancel", 200, CANCELLED),
    ),
    "interruptions.cancel-finished": (
        "answered 409",
        answering("POST /responses/*/cancel", 409),
    ),
    "interruptions.disconnect": ("ended as cancelled", disconnect_cancels),
    "interruptions.reattach": (
        "a resumed sequence_number is 0",
        changing_request(ANY, lambda r: r.with_header("last-event-id", None)),
    ),
    "interruptions.delete-running-response": (
        "no terminal event",
        deletion_cuts_stream,
    ),
    "interruptions.deleted-response-stays-gone": (
        "expected 404",
        caching("GET /responses/*"),
    ),
    "interruptions.delete-running-session": (
        "the last status is 'completed'",
        answering("DELETE /sessions/*", 200, DELETED),
    ),
    "idempotency.concurrent": ("ran 4 tasks", changing_request(TASK, without_key)),
    "idempotency.later": ("ran again", key_forgotten_at_the_end),
    "idempotency.while-busy": ("session_busy", busy_before_replay),
    "files.inline-input": ("answered 400", answering(TASK, 400)),
    "files.upload": ("its name and size", setting("POST /files", bytes=2)),
    "files.uploaded-input": ("file_not_found", setting("POST /files", id="file_lost")),
    "files.listing": (
        "lacks container_id",
        changing_json(
            "GET /sessions/*/files", lambda body: body["files"][0].pop("container_id")
        ),
    ),
    "files.citation": ("no file is cited", changing_json(TASK, without_citations)),
    "files.download": (
        "X-Content-Type-Options",
        setting_header("GET /containers/.+", "x-content-type-options", ""),
    ),
    "files.archive": (
        "not a zip",
        answering("GET /sessions/*/files/archive", 200, b""),
    ),
    "files.no-traversal": ("answered 200", answering("GET /containers/.+%2f.+", 200)),
    "sharing.publish": ("answered 400", answering(f"POST {SHARE}", 400)),
    "sharing.link-opens": ("answered 401", answering(VIEW, 401)),
    "sharing.read-back": ("its id is", setting(f"GET {SHARE}", id="other")),
    "sharing.id-is-no-token": ("expected 401", share_id_is_a_token),
    "sharing.read-only": ("a write was taken", answering("DELETE /shares/*", 204)),
    "sharing.no-secrets": ("['headers']", setting(VIEW, mcp=[{"Headers": {"a": "b"}}])),
    "sharing.revoke": ("expected 404 or 410", answering(f"DELETE {SHARE}", 204)),
    "sharing.ends-with-session": ("expected 404 or 410", answering(VIEW, 200, {})),
    "plugins.schemas": ("lacks 1.0.0", setting(DISCOVERY, plugin_schemas=[])),
    "plugins.derived": (
        "the list of skills",
        in_plugin("GET /harnesses/*", lambda plugin: plugin.update(skills=[])),
    ),
    "plugins.placeholders": ("args is", in_plugin(CREATE_HARNESS, expand_placeholders)),
    "plugins.package-files": (
        "came back as",
        truncating_last_file("GET /harnesses/*/plugins/*/files"),
    ),
    "plugins.invalid-package": ("expected 422", ignoring(CREATE_HARNESS, "plugins")),
    "plugins.unknown-schema": (
        "expected unsupported_plugin_schema",
        setting_error(CREATE_HARNESS, code="plugin_invalid"),
    ),
    "plugins.skipped-parts": (
        "skipped is []",
        in_plugin("GET /harnesses/*", lambda plugin: plugin.update(skipped=[])),
    ),
    "plugins.component-conflict": ("expected 409", ignoring(CREATE_HARNESS, "skills")),
    "plugins.name-conflict": ("expected 409", ignoring(CREATE_HARNESS, "plugins")),
    "plugins.survives-edit": ("404", ignoring("PUT /harnesses/*", "plugins")),
    "plugins.disabled": (
        "enabled is [True]",
        in_plugin("PUT /harnesses/*", lambda plugin: plugin.update(enabled=True)),
    ),
    "plugins.export": (
        "holds a credential",
        changing_json("GET /harnesses/*/plugin", leak_into_export),
    ),
    "isolation.harnesses": ("but DELETE", open_to_anyone("DELETE /harnesses/*")),
    "isolation.artifacts": (
        "content answered",
        open_to_anyone("GET /containers/.+"),
    ),
    "isolation.uploads": ("expected 404", open_to_anyone(TASK)),
    "isolation.idempotency-keys": ("got our response", open_to_anyone(TASK)),
    "isolation.running-tasks": (
        "cancel answered 200",
        open_to_anyone("POST /responses/*/cancel"),
    ),
    "isolation.shares": ("but DELETE", open_to_anyone(f"DELETE {SHARE}")),
    "isolation.responses": (
        "input_items answered 200",
        open_to_anyone("GET /responses/*/input_items"),
    ),
    "isolation.sessions": ("to the second key", open_to_anyone("GET /sessions")),
}
