"""An agent that asks and remembers, and faults against the optional features of 2026-10-19."""

import json
import re

import uhpkit
from tests.check.faults.core import (
    CREATE_HARNESS,
    TASK,
    in_metadata,
    open_to_anyone,
    without_key,
)
from tests.check.faults.injection import (
    InjectedReply,
    changing_events,
    changing_json,
    changing_request,
    ignoring,
    on,
    replacing_event,
    setting,
    setting_error,
)
from tests.check.faults.versions import in_turn, reporting
from uhpkit._check.fixtures import prompts

QUESTIONS = {
    prompts.ASK_CHOICE: uhpkit.Ask(
        "Which colour?", kind="choice", options={"crimson": "Crimson", "teal": "Teal"}
    ),
    prompts.ASK_CONFIRM: uhpkit.Ask("Shall I go on?", kind="confirm", expires_in=600),
    prompts.ASK_FREE_TEXT: uhpkit.Ask("What is your name?"),
    prompts.ASK_SECRET: uhpkit.Ask("What is the token?", kind="secret"),
}
TURNS, ARCHIVE = "GET /sessions/*/turns", "GET /sessions/*/files/archive"


def obedient_updates(task):
    """Do what a prompt of these checks says, as a model would. Others get no update."""
    if task.answer:
        # It also prints a secret, in two pieces, which the server has to mask.
        value = task.answer.secret or ""
        pieces = [value[:9], value[9:], f" {task.prompt.upper()} done-42"]
        if task.answer.question.kind == "choice":
            pieces = [f"{task.answer.value} done-42"]
        return [uhpkit.Text(piece) for piece in pieces if piece]
    if task.prompt in QUESTIONS:
        call = uhpkit.ToolCall("mcp__uhp__ask_user", {})
        return [call, uhpkit.ToolResult("Asked."), QUESTIONS[task.prompt]]
    if prompts.RECALL in task.prompt:
        earlier = [f"{turn.prompt} {turn.output_text}" for turn in task.history]
        told = " ".join([task.instructions, *earlier, task.prompt])
        words = re.findall(r"One code word is (\w+)", told)
        return [uhpkit.Text(" ".join([*words, "done-42"]))]
    for word, name in re.findall(r"Write (\w+) to (\S+\.txt)", task.prompt):
        (task.workspace / name).write_text(word)
    return []


def refusal(status, code):
    return InjectedReply(status, {"error": {"code": code}})


def items_of(request):
    given = request.json.get("input")
    return given if isinstance(given, list) else []


def has_answer(request):
    return any(each.get("type") == "input_response" for each in items_of(request))


def when(condition, fault):
    """Limit a fault to the tasks for which a condition holds."""

    async def limited(request, app):
        is_hit = request.matches(TASK) and condition(request)
        return await (fault(request, app) if is_hit else app.forward(request))

    return limited


def with_fields(**fields):
    return changing_request(TASK, lambda r: r.with_json(r.json | fields))


def with_items(change):
    return changing_request(
        TASK, lambda r: r.with_json(r.json | {"input": change(items_of(r))})
    )


def without_roles(*roles):
    kept = with_items(lambda items: [i for i in items if i["role"] not in roles])
    return when(items_of, kept)


def in_question(change):
    def apply(response):
        for item in response["output"]:
            if item["type"] == "input_request":
                change(item)

    return changing_json(TASK, apply)


def without_items(kind):
    def drop(response):
        response["output"] = [i for i in response["output"] if i["type"] != kind]

    return changing_json(TASK, drop)


def running_refused(code):
    """A fault that runs a plain task where it should refuse with this code."""

    @on(TASK)
    async def fault(request, app):
        reply = await app.forward(request)
        if reply.status < 400 or reply.body["error"]["code"] != code:
            return reply
        return await app.forward(request.with_json({"input": prompts.SHORT}))

    return fault


@on(TASK)
async def unfit_answer_closes(request, app):
    if app.state:
        return refusal(409, "input_not_pending")
    reply = await app.forward(request)
    app.state.update({"is_closed": True} if reply.status == 422 else {})
    return reply


@on(TASK)
async def secret_as_message(request, app):
    if has_answer(request):
        [item] = items_of(request)
        app.state["secret"] = item["answer"]

    def repeat(event):
        for item in event["response"]["output"]:
            item["content"][0]["text"] += app.state["secret"].upper()
        return [event]

    return await replacing_event("response.completed", repeat)(request, app)


def leaking_secret(route):
    async def fault(request, app):
        if has_answer(request):
            app.state["secret"] = items_of(request)[0]["answer"]
        return await setting(route, note=app.state.get("secret"))(request, app)

    return fault


async def streaming_secret_in_pieces(request, app):
    def spell(event):
        secret = items_of(request)[0]["answer"]
        deltas = [{"type": "response.output_text.delta", "delta": c} for c in secret]
        return [*deltas, event]

    leak = replacing_event("response.completed", spell)
    return await when(has_answer, leak)(request, app)


@on(TASK)
async def branching_from_newest(request, app):
    if request.json.get("branch"):
        request = request.with_json(request.json | app.state)
    reply = await app.forward(request)
    app.state["previous_response_id"] = reply.body["id"]
    return reply


@on(TASK)
async def branching_voids(request, app):
    if request.json.get("branch"):
        await ignoring(TASK, "branch")(request, app)
    return await app.forward(request)


@on("DELETE /sessions/*")
async def deletion_takes_branches(request, app):
    listed = await app.forward(request.to("GET", "/v1/sessions"))
    for session in listed.body["sessions"]:
        path = f"/v1/sessions/{session['id']}"
        if path != request.path:
            await app.forward(request.to("DELETE", path))
    return await app.forward(request)


@on(CREATE_HARNESS)
async def key_outlives_harness(request, app):
    key = request.headers.get("idempotency-key")
    if key is None or key not in app.state:
        app.state[key] = await app.forward(request)
    return app.state[key]


def refusal_in_stream(reply):
    event = {"type": "error", **reply.body}
    return InjectedReply(200, f"data: {json.dumps(event)}\n\n".encode())


@on(TASK)
async def refusing_in_stream(request, app):
    reply = await app.forward(request)
    return refusal_in_stream(reply) if request.json.get("stream") else reply


def without_origin(event):
    event.get("response", {}).get("metadata", {}).pop("branched_from", None)
    return [event]


def without_question_events(event):
    return [] if event.get("item", {}).get("type") == "input_request" else [event]


def null_branches(request):
    return request.json.get("branch", False) is None


ignoring_keys = changing_request(CREATE_HARNESS, without_key)
as_plain_turn = ignoring(TASK, "branch")

FAULTS = {
    "questions.ends-task": ("the task is completed", setting(TASK, status="completed")),
    "questions.item-fields": (
        "no later time in seconds",
        in_question(lambda item: item.update(expires_at=2 * 10**12)),
    ),
    "questions.options": ("no options", in_question(lambda item: item.pop("options"))),
    "questions.stated-in-message": ("last message lacks", without_items("message")),
    "questions.tool-call": ("no input_request", without_items("input_request")),
    "questions.malformed-answer": (
        "with two answers answered 200",
        when(has_answer, with_items(lambda items: items[:1])),
    ),
    "questions.unknown-question": (
        "expected input_not_pending",
        setting_error(TASK, code="response_not_found"),
    ),
    "questions.unfit-choice": (
        "expected 422",
        running_refused("input_response_invalid"),
    ),
    "questions.stays-open": ("after an unfit answer answered 409", unfit_answer_closes),
    "questions.next-turn": (
        "the session is",
        when(has_answer, in_metadata(session_id="other")),
    ),
    "questions.reaches-agent": (
        "the answer was teal",
        when(has_answer, with_items(lambda items: [items[0] | {"answer": "crimson"}])),
    ),
    "questions.answered-once": ("expected 409", running_refused("input_not_pending")),
    "questions.events": ("list of events", changing_events(without_question_events)),
    "questions.answer-race": ("4 of 4", running_refused("input_not_pending")),
    "questions.unfit-confirmation": (
        "expected 422",
        running_refused("input_response_invalid"),
    ),
    "questions.voided": ("is []", in_metadata(voided_input_requests=[])),
    "questions.passed-over": ("expected 409", running_refused("input_not_pending")),
    "questions.secret-not-in-prompt": ("could repeat the secret", secret_as_message),
    "questions.secret-not-shown": (
        "input_items",
        leaking_secret("GET /responses/*/input_items"),
    ),
    "resume.completed": ("expected 409", running_refused("resume_not_pending")),
    "resume.cancelled": ("expected 409", running_refused("resume_not_pending")),
    "resume.malformed": (
        "with a message beside it answered 409",
        when(items_of, with_items(lambda items: items[:1])),
    ),
    "history.reaches-agent": ("not told ['pelican'", without_roles("assistant")),
    "history.instructions": ("not told ['saffron']", without_roles("developer")),
    "history.last-message": (
        "the last turn's user",
        changing_json(TURNS, lambda body: body["turns"][-1].update(user="All of it")),
    ),
    "history.texts": ("assistant's texts", in_turn(lambda turn: turn.pop("assistant"))),
    "history.imported-turns": (
        "on an earlier turn, is False",
        in_turn(lambda turn: turn.update(imported=False)),
    ),
    "history.times": (
        "completed_at is None",
        in_turn(lambda turn: turn.update(completed_at=None)),
    ),
    "history.all-or-none": ("10 of 250", with_items(lambda items: items[-21:])),
    "history.only-first-task": (
        "the list of turns",
        ignoring(TASK, "previous_response_id"),
    ),
    "branches.new-session": ("in the source's session", as_plain_turn),
    "branches.files": ("is b'second', not b'first'", branching_from_newest),
    "branches.transcript": ("knows a later turn", branching_from_newest),
    "branches.source-unchanged": ("turns have changed", as_plain_turn),
    "branches.origin": (
        "'turn': 0",
        changing_json("GET /sessions/*", lambda s: s["branched_from"].update(turn=0)),
    ),
    "branches.copied-turns": (
        "on the copied turn, is False",
        in_turn(lambda turn: turn.update(imported=False)),
    ),
    "branches.false-or-null": (
        "branch null made",
        when(null_branches, with_fields(branch=True)),
    ),
    "branches.only-first-turn": ("has metadata", in_metadata(branched_from=None)),
    "branches.malformed": ("param is not branch", setting_error(TASK, param=None)),
    "branches.streamed": ("branched_from is None", changing_events(without_origin)),
    "branches.background": (
        "branched_from is None",
        when(lambda r: r.json.get("background"), in_metadata(branched_from=None)),
    ),
    "branches.running-source": ("expected branch_unavailable", as_plain_turn),
    "branches.unknown-source": ("with stream answered 200", refusing_in_stream),
    "branches.imported-source": ("expected 409", running_refused("branch_unavailable")),
    "branches.beside-answer": ("expected 400", as_plain_turn),
    "branches.question-stays-open": ("with the answer answered 409", branching_voids),
    "branches.outlives-source": ("turns answered 404", deletion_takes_branches),
    "harness-keys.later": ("the repeat's id", ignoring_keys),
    "harness-keys.concurrent": ("got 4 harnesses", ignoring_keys),
    "harness-keys.other-request": ("expected 409", key_outlives_harness),
    "harness-keys.freed-by-deletion": ("the deleted harness", key_outlives_harness),
    "harness-keys.ignored": ("answered 409", reporting(harness_idempotency=False)),
    "harnesses.not-retired": (
        "sessions is 'retired'",
        setting("DELETE /harnesses/*", sessions="retired"),
    ),
    "isolation.branches": ("expected 404", open_to_anyone(TASK)),
    "isolation.harness-keys": ("got our harness", open_to_anyone(CREATE_HARNESS)),
}
