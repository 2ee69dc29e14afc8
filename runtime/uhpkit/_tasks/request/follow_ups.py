"""What a request does about how its session's last turn ended: answer, resume, or pass it by."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from uhpkit._harness_api.task import Answer
from uhpkit._store import responses, skeletons
from uhpkit._store.database import Database
from uhpkit._store.responses import ResponseRow
from uhpkit._tasks import questions
from uhpkit._tasks.request.inputs import TaskInput
from uhpkit._util import threads
from uhpkit._util.errors import invalid
from uhpkit._util.json import loads
from uhpkit._util.redaction import HIDDEN
from uhpkit_api import errors, models, typed_dicts

# A variable can hold no more on some systems.
_MAX_SECRET_BYTES = 16 * 1024


class FollowUp(NamedTuple):
    """What a task has to do with the turn before it."""

    prompt: str = ""
    """Words for the agent, which go before those of the input."""
    answer: Answer | None = None
    is_resumed: bool = False
    voided_id: str | None = None
    """That of an open question which it does not answer."""
    conflict: errors.APIError | None = None
    """The refusal, should another request get there first (GAP-46)."""


NONE = FollowUp()


def is_branch(body: models.CreateResponseRequest) -> bool:
    """Say whether a request asks for a branch, or raise what is wrong with that (BRANCH-3)."""
    # Under a version that lacks the field, a value of another type is kept unchecked.
    value = (body.model_extra or {}).get("branch", body.branch)
    if value is not None and not isinstance(value, bool):
        raise invalid("branch", "must be true or false")
    if value and body.previous_response_id is None:
        raise invalid("branch", "needs a previous_response_id to branch from")
    return bool(value)


def check_form(
    body: models.CreateResponseRequest, given: TaskInput, is_branch: bool
) -> None:
    """Refuse an answer or a resume that no session could take (INPUT-10, RESUME-10)."""
    first, *others = given.follow_ups
    if others:
        raise invalid("input", "may have only one input_response or resume")
    if isinstance(first, models.Resume) and len(body.input) > 1:
        raise invalid(
            "input", "may have nothing beside a resume; put words in its note"
        )
    if body.previous_response_id is None:
        raise invalid(
            "previous_response_id", f"is needed for an item of type {first.type}"
        )
    if is_branch:  # BRANCH-4
        raise invalid("branch", f"cannot go with an item of type {first.type}")


async def resolve(
    database: Database,
    previous: ResponseRow,
    items: Sequence[models.InputResponse | models.Resume],
) -> FollowUp:
    """Return what a request that continues a session does about its last turn."""
    session, item = previous.session, items[0] if items else None
    last = None
    if session.status == (
        "failed" if isinstance(item, models.Resume) else "incomplete"
    ):
        last = await database.read(responses.state_of_turn, session.id, session.turns)
    is_last = last is not None and last.id == previous.id
    if isinstance(item, models.Resume):
        return await _resume(database, previous.id if is_last else None, item)
    question = loads(last.question) if last and last.question else None
    if item:
        return _answer(question if is_last else None, item)
    return FollowUp(voided_id=question["id"]) if question else NONE  # INPUT-14


def _answer(
    question: typed_dicts.InputRequestItem | None, item: models.InputResponse
) -> FollowUp:
    not_pending = errors.InputNotPendingError(
        "That question is not open: the response lacks it, or the session has gone on.",
        param="input",
    )
    if not question or question["id"] != item.input_request_id:  # INPUT-11
        raise not_pending
    if time.time() > question.get("expires_at", float("inf")):  # INPUT-12
        raise errors.InputRequestExpiredError(
            "The question has expired; send a new task.", param="input"
        )
    answer = Answer(question=questions.of_item(question), value=item.answer)
    problem = _problem(answer)
    if problem:  # INPUT-13
        detail = {"input_request_id": question["id"], "kind": question["kind"]}
        raise errors.InputResponseInvalidError(
            f"The answer {problem}.",
            param="input",
            detail=detail | {"options": question.get("options", [])},
        )
    if answer.secret:
        item.answer = HIDDEN  # INPUT-16: the input is stored as it now stands.
    return FollowUp(questions.as_prompt(answer), answer, conflict=not_pending)


def _problem(answer: Answer) -> str | None:
    options, secret = answer.question.options, answer.secret
    if options and answer.value not in options:
        return "must be the id of one of the options"
    if not answer.value or answer.value.isspace():
        return "is blank"
    if secret and ("\0" in secret or len(secret.encode()) > _MAX_SECRET_BYTES):
        return f"must be a secret of at most {_MAX_SECRET_BYTES} bytes, with no NUL"
    return None


async def _resume(
    database: Database, response_id: str | None, item: models.Resume
) -> FollowUp:
    """Resume the session's last response, whose id is given only if it failed."""
    not_pending = errors.ResumeNotPendingError(
        "That response was not interrupted, or its session has gone on.", param="input"
    )
    detail: dict[str, Any] = {}
    if response_id:
        body = await database.read(responses.skeleton, response_id)
        response = await threads.compute(len(body), skeletons.decode, body)
        detail = response["error"].get("detail") or {}
    if detail.get("reason") != "interrupted":  # RESUME-8
        raise not_pending
    words = ["Your last turn was cut short, because the server stopped."]
    if detail.get("workspace") == "lost":  # RESUME-7
        words.append("The workspace's files were lost.")
    if detail.get("effects_may_repeat", True):
        words.append(
            "Your last step may or may not have taken effect, so check before you repeat it."
        )
    prompt = " ".join([*words, "Go on with that task."])
    if item.note and not item.note.isspace():  # RESUME-6
        prompt += f"\n\n{item.note}"
    return FollowUp(prompt, is_resumed=True, conflict=not_pending)
