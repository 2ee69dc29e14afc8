# uhpkit generated this typed_dicts.py. Do not edit it.
"""The messages as plain dicts with wire keys. Nothing checks them at run time."""

from typing import Any, Literal

from typing_extensions import TypeAliasType, TypedDict


class Response(TypedDict):
    """A task, with the tools that its agent ran shown as already run."""

    id: str
    object: Literal["response"]
    created_at: int
    status: str
    error: "ResponseError | None"
    incomplete_details: "IncompleteDetails | None"
    previous_response_id: str | None
    model: str
    output: "list[OutputItem]"
    store: bool
    usage: "Usage | None"
    metadata: dict[str, str]
    tools: list[Any]
    tool_choice: Literal["auto"]
    parallel_tool_calls: bool


class ResponseError(TypedDict):
    """Why a task failed."""

    type: str
    code: str
    message: str


class IncompleteDetails(TypedDict):
    """Why a task ended `incomplete`."""

    reason: str


class Usage(TypedDict):
    """The tokens that a task consumed."""

    input_tokens: int
    input_tokens_details: "InputTokensDetails"
    output_tokens: int
    output_tokens_details: "OutputTokensDetails"
    total_tokens: int


class FileDeleted(TypedDict):
    """Confirms that an upload is gone."""

    id: str
    object: Literal["file"]
    deleted: bool


class ResponseDeleted(TypedDict):
    """Confirms that a response is gone."""

    id: str
    object: Literal["response.deleted"]
    deleted: bool


class Message(TypedDict):
    """What the agent said."""

    type: Literal["message"]
    id: str
    status: str
    role: Literal["assistant"]
    content: "list[OutputText]"


class OutputText(TypedDict):
    """The text of a message, and the files that it cites."""

    type: Literal["output_text"]
    text: str
    annotations: "list[FileCitation]"
    logprobs: list[Any]


class FileCitation(TypedDict):
    """A file that the agent wrote."""

    type: Literal["container_file_citation"]
    container_id: str
    file_id: str
    filename: str
    download_url: str
    start_index: int
    end_index: int


class Reasoning(TypedDict):
    """A summary of the agent's thinking."""

    type: Literal["reasoning"]
    id: str
    status: str
    summary: "list[SummaryText]"


class SummaryText(TypedDict):
    """The text of a reasoning summary."""

    type: Literal["summary_text"]
    text: str


class McpCall(TypedDict):
    """A tool call and its result, in the item that no client tries to run."""

    type: Literal["mcp_call"]
    id: str
    status: str
    server_label: str
    name: str
    arguments: str
    output: str | None
    error: "ToolError | None"


class ToolError(TypedDict):
    """What a tool that failed gave."""

    type: Literal["mcp_tool_execution_error"]
    content: str


class ResponseEvent(TypedDict):
    """The task starts or ends."""

    type: Literal[
        "response.created",
        "response.in_progress",
        "response.completed",
        "response.incomplete",
        "response.failed",
    ]
    sequence_number: int
    response: Response


class ItemEvent(TypedDict):
    """An item opens, or is whole."""

    type: Literal["response.output_item.added", "response.output_item.done"]
    sequence_number: int
    output_index: int
    item: "OutputItem"


class EventInItem(TypedDict):
    """What all the events inside an item have."""

    sequence_number: int
    item_id: str
    output_index: int


class ContentPartEvent(TypedDict):
    """A part of a message opens, or is whole."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.content_part.added", "response.content_part.done"]
    content_index: int
    part: OutputText


class TextDeltaEvent(TypedDict):
    """More text of the answer."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.output_text.delta"]
    content_index: int
    delta: str
    logprobs: list[Any]


class TextDoneEvent(TypedDict):
    """All the text of one part."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.output_text.done"]
    content_index: int
    text: str
    logprobs: list[Any]


class AnnotationEvent(TypedDict):
    """A file is cited."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.output_text.annotation.added"]
    content_index: int
    annotation_index: int
    annotation: FileCitation


class SummaryPartEvent(TypedDict):
    """A part of a reasoning summary opens, or is whole."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal[
        "response.reasoning_summary_part.added", "response.reasoning_summary_part.done"
    ]
    summary_index: int
    part: SummaryText


class SummaryDeltaEvent(TypedDict):
    """More text of a reasoning summary."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.reasoning_summary_text.delta"]
    summary_index: int
    delta: str


class SummaryDoneEvent(TypedDict):
    """All the text of one part of a reasoning summary."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.reasoning_summary_text.done"]
    summary_index: int
    text: str


class ArgumentsDeltaEvent(TypedDict):
    """More of a tool call's arguments."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.mcp_call_arguments.delta"]
    delta: str


class ArgumentsDoneEvent(TypedDict):
    """All of a tool call's arguments."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal["response.mcp_call_arguments.done"]
    arguments: str


class McpCallEvent(TypedDict):
    """A tool starts or ends."""

    sequence_number: int
    item_id: str
    output_index: int
    type: Literal[
        "response.mcp_call.in_progress",
        "response.mcp_call.completed",
        "response.mcp_call.failed",
    ]


class Page(TypedDict):
    """What all paged lists have. Here, the first page holds everything."""

    object: Literal["list"]
    first_id: str | None
    last_id: str | None
    has_more: bool


class InputItemList(TypedDict):
    """The input of a task."""

    object: Literal["list"]
    first_id: str | None
    last_id: str | None
    has_more: bool
    data: "list[InputItem]"


class InputItem(TypedDict):
    """An item of input. Its other fields are as the caller sent them."""

    id: str
    type: str


class ModelList(TypedDict):
    """The values that `model` can take."""

    object: Literal["list"]
    data: "list[Model]"


class Model(TypedDict):
    """A harness, or one of its models."""

    id: str
    object: Literal["model"]
    created: int
    owned_by: str
    harness_id: str


class File(TypedDict):
    """An upload or an artifact."""

    id: str
    object: Literal["file"]
    filename: str
    bytes: int
    created_at: int
    purpose: Literal["user_data", "assistants_output"]
    status: Literal["processed"]


class ContainerFileList(TypedDict):
    """The newest artifact of each name in a session."""

    object: Literal["list"]
    first_id: str | None
    last_id: str | None
    has_more: bool
    data: "list[ContainerFile]"


class ContainerFile(TypedDict):
    """An artifact."""

    id: str
    object: Literal["container.file"]
    container_id: str
    path: str
    bytes: int
    created_at: int
    source: Literal["assistant"]


class InputTokensDetails(TypedDict):
    cached_tokens: int
    cache_write_tokens: int


class OutputTokensDetails(TypedDict):
    reasoning_tokens: int


OutputItem = TypeAliasType("OutputItem", Message | Reasoning | McpCall)
"""Any item of output."""

Event = TypeAliasType(
    "Event",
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
)
"""Any event of a stream."""
