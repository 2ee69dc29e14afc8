"""Faults against the rules that 2026-09-28 and later put on every server."""

from tests.check.faults.core import (
    CREATE_HARNESS,
    DISCOVERY,
    TASK,
    deletion_removes_responses,
)
from tests.check.faults.injection import (
    answering,
    changing_json,
    changing_reply,
    changing_request,
    dropping,
    on,
    replacing_event,
    setting,
    setting_header,
)

UPDATE_HARNESS = "PUT /harnesses/*"
without_etags = changing_reply("GET /harnesses/*", lambda a: a.headers.pop("etag", 0))


def reporting(**features):
    return changing_json(DISCOVERY, lambda body: body["capabilities"].update(features))


def in_turn(change):
    return changing_json("GET /sessions/*/turns", lambda body: change(body["turns"][0]))


def as_older_version(route):
    """A fault in which one route is served under an earlier version."""
    return changing_request(route, lambda r: r.with_header("uhp-version", "2026-09-28"))


async def retiring(request, app):
    """Retire a deleted harness's sessions, and report so in discovery, as is allowed."""
    if not request.matches("DELETE /harnesses/*"):
        return await reporting(harness_retirement=True)(request, app)
    reply = await deletion_removes_responses(request, app)
    reply.body |= {"sessions": "retired", "restorableUntil": 2**32}
    return reply


@on(UPDATE_HARNESS)
async def refuses_read_only_fields(request, app):
    body = {key.replace("createdAt", "created"): v for key, v in request.json.items()}
    return await app.forward(request.with_json(body))


def without_reason(event):
    return [event | {"response": event["response"] | {"incomplete_details": None}}]


FAULTS = {
    "discovery.optional-features": (
        "false: input_history",
        reporting(input_history=None),
    ),
    "discovery.no-memories": (
        "expected 404",
        reporting(memories=False),
    ),
    "harnesses.fallback-model": (
        "fallback is 'x'",
        setting("GET /harnesses/*/models", fallback="x"),
    ),
    "harnesses.unknown-field": (
        "expected 422, but PUT",
        as_older_version(UPDATE_HARNESS),
    ),
    "harnesses.unknown-default-model": (
        "expected 422, but POST",
        as_older_version(CREATE_HARNESS),
    ),
    "harnesses.read-only-fields": ("answered 422", refuses_read_only_fields),
    "harnesses.current-etag": (
        "not a strong one",
        setting_header("GET /harnesses/*", "etag", 'W/"1"'),
    ),
    "harnesses.stale-etag": (
        "expected 412",
        changing_request(UPDATE_HARNESS, lambda r: r.with_header("if-match", None)),
    ),
    "tasks.incomplete-details": (
        "lacks incomplete_details",
        dropping(TASK, "incomplete_details"),
    ),
    "tasks.incomplete-reason": (
        "incomplete_details is null",
        replacing_event("response.incomplete", without_reason),
    ),
    "sessions.turn-times": (
        "but its response is from",
        in_turn(lambda turn: turn.update(created_at=turn["created_at"] * 1000)),
    ),
    "environments.all-or-none": (
        "expected 404, but GET",
        answering("GET /environments", 200, {"environments": []}),
    ),
}
