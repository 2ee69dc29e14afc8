"""Makes the input that answers a question, and keeps a secret answer out of sight."""

from collections.abc import Iterator
from typing import Any

from uhpkit._client.endings import question_of
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Flow
from uhpkit._util.redaction import HIDDEN, Redactor, written_forms
from uhpkit_api import errors, models
from uhpkit_api._operations import GET_RESPONSE


class SecretResponse(models.InputResponse):
    """The answer to a `secret` question. A request that holds it is safe to print."""

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        yield "input_request_id", self.input_request_id
        yield "answer", HIDDEN


def input_response(
    server: RemoteServer, asked: models.Response | str, answer: str
) -> Flow[models.InputResponse]:
    """The item that answers the question of a response (INPUT-8)."""
    # Pydantic's own error would quote the answer.
    if answer != answer.encode(errors="ignore").decode():
        raise errors.ArgumentError("the answer is not valid Unicode")
    if isinstance(asked, str):
        try:
            asked = yield from server.call(GET_RESPONSE, response_id=asked)
        except errors.APIError as error:
            explain_unstored(error)
            raise
    question = question_of(asked)
    if not question:
        raise errors.ArgumentError(f"{asked.id} did not end with a question")
    kind = SecretResponse if question.kind == "secret" else models.InputResponse
    return kind(input_request_id=question.id, answer=answer)


def explain_unstored(error: errors.UHPError) -> None:
    """Add the likely cause to the error for an asking response that is not found."""
    if isinstance(error, errors.ResponseNotFoundError):
        error.message += " A question cannot be answered if its task had store=false."


def explain(error: errors.UHPError, body: models.CreateResponseRequest) -> None:
    """Make the error of a request that may hold an answer safe to show, and clear."""
    if body.input and isinstance(body.input[0], models.InputResponse):
        _hide_secret(error, body)
        explain_unstored(error)


def _hide_secret(error: errors.UHPError, body: models.CreateResponseRequest) -> None:
    """Take a request's secret answer out of its error, as a server may quote it."""
    item = body.input[0] if body.input else None
    if not (isinstance(item, SecretResponse) and item.answer.strip()):
        return
    redact = Redactor(written_forms(item.answer), shortest=1).redact
    error.args = tuple(redact(str(each)) for each in error.args)
    if isinstance(error, errors.APIError):
        error.message = redact(error.message)
        for name in ("param", "detail", "body", "model"):
            shown = repr(getattr(error, name))
            if redact(shown) != shown:
                setattr(error, name, None)
