"""Puts a stored UHP response and its parts into OpenAI's shapes. No I/O happens here."""

from uhpkit._store import skeletons
from uhpkit._util.json import dumps, loads
from uhpkit_api import typed_dicts as uhp
from uhpkit_openai import models

_SERVER_LABEL = "harness"


def response(
    stored: uhp.Response,
    output: list[models.OutputItem] | None = None,
    question: uhp.InputRequestItem | None = None,
) -> models.Response:
    """A stored response in OpenAI's form.

    If its items are translated already, they are `output`, and `question` was among them.
    """
    status, details = stored["status"], stored["incomplete_details"]
    metadata = {key: _as_text(value) for key, value in stored["metadata"].items()}
    question = question if output else question_among(stored["output"])
    if question and status == "incomplete":
        # Clients take `incomplete` for an answer that was cut off, and some raise.
        status, details = "completed", None
        metadata["uhpkit_input_request_id"] = question["id"]
        metadata["uhpkit_input_request_kind"] = question["kind"]
    return models.Response(
        id=stored["id"],
        created_at=stored["created_at"],
        status=status,
        error=_error(stored["error"]) if stored["error"] else None,
        incomplete_details=(
            models.IncompleteDetails(reason=details["reason"]) if details else None
        ),
        previous_response_id=stored["previous_response_id"],
        model=stored["model"],
        output=output or _output(stored),
        store=stored["store"],
        usage=_usage(stored["usage"]) if stored["usage"] else None,
        metadata=metadata,
        tools=[],
        parallel_tool_calls=True,
    )


def question_among(items: list[uhp.AnyOutputItem]) -> uhp.InputRequestItem | None:
    """The question that waits for an answer, which is the last one (INPUT-2)."""
    return next((i for i in reversed(items) if i["type"] == "input_request"), None)


def _error(error: uhp.Error) -> models.ResponseError:
    return models.ResponseError(
        type=error["type"], code=error["code"], message=error["message"]
    )


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


def _usage(counts: uhp.Usage) -> models.Usage:
    # Clients require the details to be numbers, so one that is not known is 0.
    return models.Usage(
        input_tokens=counts["input_tokens"],
        input_tokens_details=models.InputTokensDetails(
            cached_tokens=counts.get("cache_read_tokens", 0),
            cache_write_tokens=counts.get("cache_write_tokens", 0),
        ),
        output_tokens=counts["output_tokens"],
        output_tokens_details=models.OutputTokensDetails(reasoning_tokens=0),
        total_tokens=counts["total_tokens"],
    )


def _output(stored: uhp.Response) -> list[models.OutputItem]:
    items = stored["output"]
    results = {i["call_id"]: i for i in items if i["type"] == "function_call_output"}
    is_running = stored["status"] == "in_progress"
    output: list[models.OutputItem] = []
    for item in items:
        if item["type"] == "message":
            output.append(message(item))
        elif item["type"] == "reasoning":
            output.append(reasoning(item))
        elif item["type"] == "function_call" and item["call_id"] in results:
            output.append(answered_call(item, results[item["call_id"]]))
        elif item["type"] == "function_call":
            output.append(call(item, "in_progress" if is_running else "incomplete"))
    if not (is_running or any(each.type == "message" for each in output)):
        output.append(empty_message(stored, len(items)))
    return output


def empty_message(stored: uhp.Response, position: int) -> models.Message:
    """The message that ends a turn in which the agent said nothing.

    With no message, agent frameworks take the turn for unfinished, and the Vercel AI SDK
    takes a failure for one that ran nothing. Both would send the task again.
    """
    return models.Message(
        id=f"msg{stored['id'].removeprefix('resp')}_{position}",
        status="completed" if stored["status"] == "completed" else "incomplete",
        content=[models.OutputText(text="", annotations=[], logprobs=[])],
    )


def message(item: uhp.MessageItem) -> models.Message:
    """A message in OpenAI's form."""
    content = [output_text(part) for part in item["content"]]
    return models.Message(id=item["id"], status=item["status"], content=content)


def output_text(part: uhp.ContentPart) -> models.OutputText:
    """A part of a message in OpenAI's form."""
    citations = [citation(each) for each in part["annotations"]]
    return models.OutputText(text=part["text"], annotations=citations, logprobs=[])


def citation(annotation: uhp.Annotation) -> models.FileCitation:
    """The citation of an artifact in OpenAI's form."""
    return models.FileCitation(
        container_id=annotation["container_id"],
        file_id=annotation["file_id"],
        filename=annotation["filename"],
        download_url=annotation["download_url"],
        start_index=annotation["start_index"],
        end_index=annotation["end_index"],
    )


def reasoning(item: uhp.ReasoningItem) -> models.Reasoning:
    """A reasoning summary in OpenAI's form."""
    summary = [models.SummaryText(text=part["text"]) for part in item["summary"]]
    return models.Reasoning(id=item["id"], status=item["status"], summary=summary)


def call(item: uhp.FunctionCallItem, status: str) -> models.McpCall:
    """A `function_call` that has no result, as a call that the server runs itself."""
    return models.McpCall(
        id=item["id"],
        status=status,
        server_label=_SERVER_LABEL,
        name=item["name"],
        arguments=_json_object(item["arguments"]),
        output=None,
        error=None,
    )


def answered_call(
    item: uhp.FunctionCallItem, result: uhp.FunctionCallOutputItem
) -> models.McpCall:
    """A `function_call` and its `function_call_output`, as one item."""
    has_failed = result["status"] == "failed"
    answered = call(item, "failed" if has_failed else "completed")
    answered.output = result["output"]
    if has_failed:
        answered.error = models.ToolError(content=result["output"])
    return answered


def _json_object(arguments: str) -> str:
    """A call's arguments as the text of a JSON object.

    A harness can give any text as arguments, and clients parse it as an object.
    """
    # A placeholder was seen to when its event was decoded.
    if skeletons.reference_in(arguments) or is_json_object(arguments):
        return arguments
    return dumps({"input": arguments} if arguments else {}).decode()


def is_json_object(text: str) -> bool:
    """Say whether a text is a JSON object."""
    try:
        return isinstance(loads(text, allow_inf_nan=False), dict)
    except ValueError:
        return False
