"""Checks of a task that ends with a question, and of the answer to it."""

import asyncio
import json
import re
import uuid
from typing import NamedTuple

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, StreamReply, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.questions import Question, ask, question_in, send_answer
from uhpkit._check.responses import (
    describe_end,
    expect_not_stopped,
    output_items,
    reason_incomplete,
    text_of,
)
from uhpkit._check.shapes import expect_shape
from uhpkit_api import models

chapter = Chapter("questions", needs="input_requests")

_ASK_USER = re.compile(r"(.*[_.:/-])?ask_user")
_NO_OPTION = "uhpkit-no-such-option"
_ANSWERS_AT_ONCE = 4
_YEAR_5138_IN_SECONDS = 10**11


class SecretAnswer(NamedTuple):
    """A made-up secret, and the turn that it was the answer for."""

    value: str
    received: str
    """All that the server sent in reply, with any text deltas also joined."""
    response: Json


@scenario(tasks=1)
async def asking_task(server: ServerUnderTest) -> Json:
    """The response to a task that tells the agent to offer a choice."""
    return (await server.submit(prompts.ASK_CHOICE)).expect_ok()


@scenario(asking_task)
async def choice(server: ServerUnderTest, response: Json) -> Question:
    """The question of `asking_task`. Checks that need it open come first."""
    return question_in(response)


@scenario(choice)
async def unfit_answer(server: ServerUnderTest, question: Question) -> HttpReply:
    """The reply to an answer that is none of the options."""
    question.assume_kind("choice")
    return await send_answer(server, question, _NO_OPTION)


@scenario(choice, tasks=1)
async def fitting_answer(server: ServerUnderTest, question: Question) -> HttpReply:
    """The reply to an answer that picks the last option."""
    return await send_answer(server, question, question.option_ids[-1])


@scenario(fitting_answer)
async def answered_task(server: ServerUnderTest, reply: HttpReply) -> Json:
    """The response of the turn that `fitting_answer` started."""
    response = reply.expect_ok()
    expect_not_stopped(response)
    return response


@scenario(needs="streaming", tasks=1)
async def streamed_question(server: ServerUnderTest) -> StreamReply:
    """The whole stream of a task that tells the agent to ask for free text."""
    stream = await server.stream(prompts.ASK_FREE_TEXT)
    await stream.wait_for_end()
    return stream


@scenario(tasks=1)
async def confirmation(server: ServerUnderTest) -> Question:
    """A yes-or-no question that is never answered."""
    return await ask(server, prompts.ASK_CONFIRM)


@scenario(confirmation, tasks=1)
async def passing_task(server: ServerUnderTest, question: Question) -> Json:
    """The response to a plain task that was sent in place of an answer."""
    return await server.run(prompts.SHORT, previous_response_id=question.response["id"])


@scenario(tasks=1)
async def secret_question(server: ServerUnderTest) -> Question:
    """A question that asks for a secret."""
    question = await ask(server, prompts.ASK_SECRET)
    question.assume_kind("secret")
    return question


@scenario(secret_question, tasks=1)
async def secret_answer(server: ServerUnderTest, question: Question) -> SecretAnswer:
    """The turn after `secret_question`, which is streamed if the server can."""
    value = f"uhpkit{uuid.uuid4().hex}"
    if server.has("streaming"):
        stream = await server.stream(
            [question.answer_item(value)], previous_response_id=question.response["id"]
        )
        await stream.wait_for_end()
        response = stream.final_response()
        received = json.dumps(stream.events) + stream.streamed_text
    else:
        reply = await send_answer(server, question, value)
        response, received = reply.expect_ok(), reply.text
    expect_not_stopped(response)
    return SecretAnswer(value, received, response)


@chapter.check("INPUT-1", choice, official="T-13")
async def ends_task(server: ServerUnderTest, question: Question) -> str:
    """A question ends its task as incomplete, with the reason input_required."""
    for response in (question.response, await server.reread(question.response)):
        ending = response["status"], reason_incomplete(response)
        expect(ending == ("incomplete", "input_required"), describe_end(response))
    return "incomplete, input_required"


@chapter.check("INPUT-2", choice, official="T-13")
async def item_fields(server: ServerUnderTest, question: Question) -> str:
    """A question has an id, a kind and a prompt, and any expiry is in seconds."""
    item = question.item
    expect_shape(item, models.InputRequestItem, "the question")
    expect(item["id"].startswith("inreq_"), f"the id {item['id']} lacks inreq_")
    expiry = item.get("expires_at")
    if expiry is not None:
        is_seconds = question.response["created_at"] <= expiry < _YEAR_5138_IN_SECONDS
        expect(is_seconds, f"expires_at {expiry} is no later time in seconds")
    return f"{item['id']} asks for {item['kind']}"


@chapter.check("INPUT-3", choice, official="T-13")
async def options(server: ServerUnderTest, question: Question) -> str:
    """A choice has options, each with a label and an id of its own."""
    question.assume_kind("choice")
    offered = question.item.get("options")
    expect(offered, "the choice has no options")
    for option in offered or ():
        expect(option.get("id") and option.get("label"), f"an option is {option}")
    ids = question.option_ids
    expect(len(set(ids)) == len(ids), f"the options' ids repeat: {ids}")
    return f"{ids}"


@chapter.check("INPUT-4", choice, official="T-13")
async def stated_in_message(server: ServerUnderTest, question: Question) -> str:
    """The last message states the question too, for clients that know no questions."""
    messages = output_items(question.response, "message")
    last = text_of({"output": messages[-1:]})
    prompt = question.item["prompt"]
    expect(prompt in last, f"the last message lacks {prompt!r}: it is {last!r}")
    return f"it holds {prompt!r}"


@chapter.check("INPUT-6", asking_task, official="T-13")
async def tool_call(server: ServerUnderTest, response: Json) -> str:
    """A call to ask_user becomes a question."""
    names = [each["name"] for each in output_items(response, "function_call")]
    calls = [name for name in names if _ASK_USER.fullmatch(name)]
    has_asked = bool(output_items(response, "input_request"))
    if not has_asked and reason_incomplete(response) != "input_required":
        expect_not_stopped(response)
    assume(calls, prompts.NOT_CALLED)
    expect(has_asked, f"the agent called {calls[0]}, but there is no input_request")
    return f"{calls[0]} became a question"


@chapter.check("INPUT-10", choice)
async def malformed_answer(server: ServerUnderTest, question: Question) -> str:
    """An answer with no previous_response_id is refused, and so are two answers."""
    item = question.answer_item(question.option_ids[0])
    unchained = await server.submit([item])
    unchained.request += " with no previous_response_id"
    unchained.expect_error(400, "invalid_input")
    two = await server.submit([item] * 2, previous_response_id=question.response["id"])
    two.request += " with two answers"
    return f"{two.expect_error(400, 'invalid_input')} for both"


@chapter.check("INPUT-11", choice, official="T-13")
async def unknown_question(server: ServerUnderTest, question: Question) -> str:
    """An answer to a question that the response lacks is input_not_pending."""
    absent = question._replace(item={"id": unknown.INPUT_REQUEST})
    reply = await send_answer(server, absent, question.option_ids[0])
    return reply.expect_error(409, "input_not_pending")


@chapter.check("INPUT-13", unfit_answer, official="T-13")
async def unfit_choice(server: ServerUnderTest, reply: HttpReply) -> str:
    """An answer that is none of the options is refused."""
    return reply.expect_error(422, "input_response_invalid")


@chapter.check("INPUT-13", unfit_answer, fitting_answer, official="T-13")
async def stays_open(server: ServerUnderTest, unfit: HttpReply, fit: HttpReply) -> str:
    """A question can still be answered after an unfit answer."""
    assume(not unfit.is_success, "the unfit answer was not refused")
    fit.request += " after an unfit answer"
    expect_not_stopped(fit.expect_ok())
    return "the next answer was accepted"


@chapter.check("INPUT-8", choice, answered_task, official="T-13")
async def next_turn(server: ServerUnderTest, question: Question, response: Json) -> str:
    """An answer runs as the session's next turn, and leaves the question's as it was."""
    asked = question.response
    expect_equal(paths.session_id(response), paths.session_id(asked), "the session")
    expect(response["id"] != asked["id"], "the answer has the question's response id")
    previous = response.get("previous_response_id")
    expect_equal(previous, asked["id"], "previous_response_id")
    status = (await server.reread(asked))["status"]
    expect_equal(status, asked["status"], "the asking task's status afterwards")
    return f"it ran as {response['id']}"


@chapter.check("INPUT-9", choice, answered_task)
async def reaches_agent(server: ServerUnderTest, question: Question, turn: Json) -> str:
    """The agent learns which option was chosen."""
    question.assume_kind("choice")
    text = prompts.assume_followed(turn)
    chosen = question.item["options"][-1]
    is_named = any(chosen[key].lower() in text for key in ("id", "label"))
    expect(is_named, f"the answer was {chosen['id']}, but the agent says {text!r}")
    return f"the agent repeats {chosen['id']}"


@chapter.check("INPUT-11", choice, answered_task, official="T-13")
async def answered_once(server: ServerUnderTest, question: Question, turn: Json) -> str:
    """A question that has its answer takes no other."""
    reply = await send_answer(server, question, question.option_ids[0])
    return reply.expect_error(409, "input_not_pending")


@chapter.check("INPUT-5", streamed_question)
async def events(server: ServerUnderTest, stream: StreamReply) -> str:
    """A question streams as a whole item, and then comes response.incomplete."""
    item = question_in(stream.final_response()).item
    about_it = [
        event
        for event in stream.events
        if item["id"] in (event.get("item_id"), (event.get("item") or {}).get("id"))
    ]
    wanted = ["response.output_item.added", "response.output_item.done"]
    expect_equal([e["type"] for e in about_it], wanted, "the question's list of events")
    expect_equal(about_it[-1]["item"], item, "the streamed question")
    expect_equal(stream.events[-1]["type"], "response.incomplete", "the last event")
    return "added, done, and response.incomplete"


@chapter.check("INPUT-11", streamed_question, tasks=1)
async def answer_race(server: ServerUnderTest, stream: StreamReply) -> str:
    """Of four simultaneous answers in free text, one runs."""
    question = question_in(stream.final_response())
    question.assume_kind("free_text")
    texts = [f"Zoë {number}" for number in range(_ANSWERS_AT_ONCE)]
    replies = await asyncio.gather(*(send_answer(server, question, t) for t in texts))
    for reply in replies:
        # GAP-46: either input_not_pending or session_busy fits a late one.
        reply.expect_status(200, 409)
    accepted = [reply for reply in replies if reply.is_success]
    expect(len(accepted) == 1, f"{len(accepted)} of {len(replies)} were accepted")
    expect_not_stopped(accepted[0].json)
    return "one ran, and three got 409"


@chapter.check("INPUT-13", confirmation)
async def unfit_confirmation(server: ServerUnderTest, question: Question) -> str:
    """A yes-or-no question takes no third answer."""
    question.assume_kind("confirm")
    reply = await send_answer(server, question, _NO_OPTION)
    return reply.expect_error(422, "input_response_invalid")


@chapter.check("INPUT-14", confirmation, passing_task)
async def voided(server: ServerUnderTest, question: Question, response: Json) -> str:
    """Other input runs as usual, and its response names the question that it voided."""
    for found in (response, await server.reread(response)):
        listed = found["metadata"].get("voided_input_requests")
        expect_equal(listed, [question.item["id"]], "voided_input_requests")
    return f"it lists {question.item['id']}"


@chapter.check("INPUT-11", confirmation, passing_task)
async def passed_over(server: ServerUnderTest, question: Question, later: Json) -> str:
    """A question that a later task passed over takes no answer."""
    reply = await send_answer(server, question, question.option_ids[0])
    return reply.expect_error(409, "input_not_pending")


@chapter.check("INPUT-15", secret_answer, official="T-14")
async def secret_not_in_prompt(server: ServerUnderTest, secret: SecretAnswer) -> str:
    """A secret answer is not in the message that the agent gets."""
    # With a tool, the agent may rightly follow the reference to the secret.
    used_tool = output_items(secret.response, "function_call")
    assume(not used_tool, "the agent used a tool, though it was told not to")
    # It repeats the message in capitals, which a mask of the exact value lets through.
    text = prompts.assume_followed(secret.response)
    expect(secret.value not in text, "the agent could repeat the secret")
    return "the agent repeated its message, and the secret is not in it"


@chapter.check("INPUT-16", secret_question, secret_answer, official="T-14")
async def secret_not_shown(
    server: ServerUnderTest, question: Question, secret: SecretAnswer
) -> str:
    """A secret answer is in no event, response, input item or turn."""
    expect(secret.value not in secret.received, "the secret is in its own reply")
    responses = [paths.of_response(r) for r in (question.response, secret.response)]
    reads = [*responses, *(f"{path}/input_items" for path in responses)]
    if server.has("session_listing"):
        session = paths.of_session(secret.response)
        reads += [session, f"{session}/turns"]
    for path in reads:
        reply = await server.get(path)
        reply.expect_ok()
        expect(secret.value not in reply.text, f"the secret is in {reply.request}")
    return f"it is not in its own reply, nor in {len(reads)} reads"
