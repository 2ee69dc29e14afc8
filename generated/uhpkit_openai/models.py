# uhpkit generated this models.py. Do not edit it.
"""The messages, exactly as they are on the wire."""

from typing import Annotated, Any, Literal

from typing_extensions import TypeAliasType

from ._support.unions import Tagged
from ._support.wire import FIXED, StrictInt, WireModel


class ResponseError(WireModel):
    """Why a task failed."""

    type: str
    code: str
    message: str


class IncompleteDetails(WireModel):
    """Why a task ended `incomplete`."""

    reason: str


class FileCitation(WireModel):
    """A file that the agent wrote."""

    type: Literal["container_file_citation"] = FIXED
    container_id: str
    file_id: str
    filename: str
    download_url: str
    start_index: StrictInt
    end_index: StrictInt


class OutputText(WireModel):
    """The text of a message, and the files that it cites."""

    type: Literal["output_text"] = FIXED
    text: str
    annotations: list[FileCitation]
    logprobs: list[Any]


class Message(WireModel):
    """What the agent said."""

    type: Literal["message"] = FIXED
    id: str
    status: str
    role: Literal["assistant"] = FIXED
    content: list[OutputText]


class SummaryText(WireModel):
    """The text of a reasoning summary."""

    type: Literal["summary_text"] = FIXED
    text: str


class Reasoning(WireModel):
    """A summary of the agent's thinking."""

    type: Literal["reasoning"] = FIXED
    id: str
    status: str
    summary: list[SummaryText]


class ToolError(WireModel):
    """What a tool that failed gave."""

    type: Literal["mcp_tool_execution_error"] = FIXED
    content: str


class McpCall(WireModel):
    """A tool call and its result, in the item that no client tries to run."""

    type: Literal["mcp_call"] = FIXED
    id: str
    status: str
    server_label: str
    name: str
    arguments: str
    output: str | None
    error: ToolError | None


OutputItem = TypeAliasType(
    "OutputItem", Annotated[Message | Reasoning | McpCall, Tagged("type")]
)
"""Any item of output."""


class InputTokensDetails(WireModel):
    cached_tokens: StrictInt
    cache_write_tokens: StrictInt


class OutputTokensDetails(WireModel):
    reasoning_tokens: StrictInt


class Usage(WireModel):
    """The tokens that a task consumed."""

    input_tokens: StrictInt
    input_tokens_details: InputTokensDetails
    output_tokens: StrictInt
    output_tokens_details: OutputTokensDetails
    total_tokens: StrictInt


class Response(WireModel):
    """A task, with the tools that its agent ran shown as already run."""

    id: str
    object: Literal["response"] = FIXED
    created_at: StrictInt
    status: str
    error: ResponseError | None
    incomplete_details: IncompleteDetails | None
    previous_response_id: str | None
    model: str
    output: list[OutputItem]
    store: bool
    usage: Usage | None
    metadata: dict[str, str]
    tools: list[Any]
    tool_choice: Literal["auto"] = FIXED
    parallel_tool_calls: bool


class FileDeleted(WireModel):
    """Confirms that an upload is gone."""

    id: str
    object: Literal["file"] = FIXED
    deleted: bool


class ResponseDeleted(WireModel):
    """Confirms that a response is gone."""

    id: str
    object: Literal["response.deleted"] = FIXED
    deleted: bool


class ResponseEvent(WireModel):
    """The task starts or ends."""

    type: Literal[
        "response.created",
        "response.in_progress",
        "response.completed",
        "response.incomplete",
        "response.failed",
    ]
    sequence_number: StrictInt
    response: Response


class ItemEvent(WireModel):
    """An item opens, or is whole."""

    type: Literal["response.output_item.added", "response.output_item.done"]
    sequence_number: StrictInt
    output_index: StrictInt
    item: OutputItem


class ContentPartEvent(WireModel):
    """A part of a message opens, or is whole."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.content_part.added", "response.content_part.done"]
    content_index: StrictInt
    part: OutputText


class TextDeltaEvent(WireModel):
    """More text of the answer."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.output_text.delta"] = FIXED
    content_index: StrictInt
    delta: str
    logprobs: list[Any]


class TextDoneEvent(WireModel):
    """All the text of one part."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.output_text.done"] = FIXED
    content_index: StrictInt
    text: str
    logprobs: list[Any]


class AnnotationEvent(WireModel):
    """A file is cited."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.output_text.annotation.added"] = FIXED
    content_index: StrictInt
    annotation_index: StrictInt
    annotation: FileCitation


class SummaryPartEvent(WireModel):
    """A part of a reasoning summary opens, or is whole."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal[
        "response.reasoning_summary_part.added", "response.reasoning_summary_part.done"
    ]
    summary_index: StrictInt
    part: SummaryText


class SummaryDeltaEvent(WireModel):
    """More text of a reasoning summary."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.reasoning_summary_text.delta"] = FIXED
    summary_index: StrictInt
    delta: str


class SummaryDoneEvent(WireModel):
    """All the text of one part of a reasoning summary."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.reasoning_summary_text.done"] = FIXED
    summary_index: StrictInt
    text: str


class ArgumentsDeltaEvent(WireModel):
    """More of a tool call's arguments."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.mcp_call_arguments.delta"] = FIXED
    delta: str


class ArgumentsDoneEvent(WireModel):
    """All of a tool call's arguments."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal["response.mcp_call_arguments.done"] = FIXED
    arguments: str


class McpCallEvent(WireModel):
    """A tool starts or ends."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt
    type: Literal[
        "response.mcp_call.in_progress",
        "response.mcp_call.completed",
        "response.mcp_call.failed",
    ]


Event = TypeAliasType(
    "Event",
    Annotated[
        ResponseEvent
        | ItemEvent
        | ContentPartEvent
        | TextDeltaEvent
        | TextDoneEvent
        | AnnotationEvent
        | SummaryPartEvent
        | SummaryDeltaEvent
        | SummaryDoneEvent
        | ArgumentsDeltaEvent
        | ArgumentsDoneEvent
        | McpCallEvent,
        Tagged("type"),
    ],
)
"""Any event of a stream."""


class EventInItem(WireModel):
    """What all the events inside an item have."""

    sequence_number: StrictInt
    item_id: str
    output_index: StrictInt


class Page(WireModel):
    """What all paged lists have. Here, the first page holds everything."""

    object: Literal["list"] = FIXED
    first_id: str | None
    last_id: str | None
    has_more: bool


class InputItem(WireModel):
    """An item of input. Its other fields are as the caller sent them."""

    id: str
    type: str


class InputItemList(WireModel):
    """The input of a task."""

    object: Literal["list"] = FIXED
    first_id: str | None
    last_id: str | None
    has_more: bool
    data: list[InputItem]


class Model(WireModel):
    """A harness, or one of its models."""

    id: str
    object: Literal["model"] = FIXED
    created: StrictInt
    owned_by: str
    """The harness's base."""
    harness_id: str


class ModelList(WireModel):
    """The values that `model` can take."""

    object: Literal["list"] = FIXED
    data: list[Model]


class File(WireModel):
    """An upload or an artifact."""

    id: str
    object: Literal["file"] = FIXED
    filename: str
    bytes: StrictInt
    created_at: StrictInt
    purpose: Literal["user_data", "assistants_output"]
    status: Literal["processed"] = FIXED


class ContainerFile(WireModel):
    """An artifact."""

    id: str
    object: Literal["container.file"] = FIXED
    container_id: str
    path: str
    bytes: StrictInt
    created_at: StrictInt
    source: Literal["assistant"] = FIXED


class ContainerFileList(WireModel):
    """The newest artifact of each name in a session."""

    object: Literal["list"] = FIXED
    first_id: str | None
    last_id: str | None
    has_more: bool
    data: list[ContainerFile]
