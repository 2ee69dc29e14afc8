# uhpkit generated this models.py. Do not edit it.
"""The messages, exactly as they are on the wire."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field
from typing_extensions import TypeAliasType

from . import _checks
from ._support.unions import Tagged
from ._support.wire import (
    FIXED,
    Checked,
    GuardedModel,
    JsonDefault,
    Omittable,
    StrictFloat,
    StrictInt,
    UnknownTag,
    WireModel,
    WireValue,
)


class Capabilities(GuardedModel):
    """Which features work. One that is absent counts as false."""

    _rule = Checked(_checks.CAPABILITIES)
    __since__: ClassVar = {
        "harness_retirement": "2026-10-19",
        "session_branching": "2026-10-19",
        "harness_idempotency": "2026-10-19",
        "input_requests": "2026-10-19",
        "resume": "2026-10-19",
        "plugins": "2026-09-12",
        "environments": "2026-09-28",
        "memories": "2026-10-04",
        "input_history": "2026-10-19",
    }
    streaming: Omittable[bool] = None
    sessions: Omittable[bool] = None
    cancellation: Omittable[bool] = None
    files_input: Omittable[bool] = None
    files_output: Omittable[bool] = None
    session_listing: Omittable[bool] = None
    harness_management: Omittable[bool] = None
    harness_retirement: Omittable[bool] = None
    session_sharing: Omittable[bool] = None
    session_branching: Omittable[bool] = None
    idempotency: Omittable[bool] = None
    harness_idempotency: Omittable[bool] = None
    input_requests: Omittable[bool] = None
    resume: Omittable[bool] = None
    plugins: Omittable[bool] = None
    environments: Omittable[bool] = None
    memories: Omittable[bool] = None
    input_history: Omittable[bool] = None


class Implementation(WireModel):
    """The software behind a server."""

    name: Omittable[str] = None
    version: Omittable[str] = None


class Discovery(GuardedModel):
    """What a server speaks and can do."""

    __since__: ClassVar = {"plugin_schemas": "2026-09-12"}
    object: Literal["uhp.discovery"] = FIXED
    protocol: Literal["uhp"] = FIXED
    versions: Annotated[list[str], Field(min_length=1)]
    default_version: str
    conformance_class: Literal["core", "extended", "full"]
    capabilities: Capabilities
    plugin_schemas: Omittable[list[str]] = None
    implementation: Omittable[Implementation] = None
    """The software behind a server."""


class McpServer(WireModel):
    """A remote MCP server whose tools a harness may use."""

    name: str
    url: str
    transport: Literal["http", "sse"] = "http"
    enabled: bool = True
    headers: Omittable[dict[str, str]] = None
    auth: Omittable[str] = None
    """A bearer token. It is written, and never read back."""


class SkillFile(WireModel):
    """One file: text in `content`, or bytes in `content_b64`."""

    path: str
    content: Omittable[str] = None
    content_b64: Omittable[str] = None


class Skill(WireModel):
    """A folder of instructions with a SKILL.md, given as files, content or blob."""

    name: str
    enabled: bool = True
    files: Omittable[list[SkillFile]] = None
    content: Omittable[str] = None
    blob: Omittable[str] = None


class PluginAuthor(WireModel):
    """Who made a plugin."""

    name: Omittable[str] = None
    email: Omittable[str] = None
    url: Omittable[str] = None


class PluginManifest(GuardedModel):
    """The parsed `plugin.json`."""

    schema_: Annotated[str, Field(alias="$schema")]
    name: Annotated[
        str,
        Field(
            max_length=64,
            min_length=1,
            pattern="^(?![^\\n\\r\\u2028\\u2029]*(--|\\.\\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?\\Z",
        ),
    ]
    version: Omittable[str] = None
    description: Omittable[str] = None
    author: Omittable[PluginAuthor] = None
    """Who made a plugin."""
    homepage: Omittable[str] = None
    repository: Omittable[str] = None
    license: Omittable[str] = None
    keywords: Omittable[list[str]] = None
    extensions: Omittable[dict[str, dict[str, Any]]] = None


class PluginMcpServer(GuardedModel):
    """An MCP server from a plugin, with placeholders as written."""

    _rule = Checked(_checks.PLUGIN_MCP_SERVER)
    name: str
    transport: Literal["http", "sse", "stdio"] = "http"
    url: Omittable[str] = None
    headers: Omittable[dict[str, str]] = None
    command: Omittable[str] = None
    args: Omittable[list[str]] = None
    env: Omittable[dict[str, str]] = None
    cwd: Omittable[str] = None
    enabled: bool = True


class PluginSkill(WireModel):
    """A skill from a plugin."""

    name: str
    description: Omittable[str] = None


class PluginSkipped(WireModel):
    """A part of a package that was left out, and why."""

    path: str
    reason: str


class Plugin(GuardedModel):
    """An installed package. Write its files or blob; the server derives the rest."""

    name: Annotated[
        Omittable[str],
        Field(
            max_length=64,
            pattern="^(?![^\\n\\r\\u2028\\u2029]*(--|\\.\\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?\\Z",
        ),
    ] = None
    enabled: bool = True
    files: Omittable[list[SkillFile]] = None
    blob: Omittable[str] = None
    manifest: Omittable[PluginManifest] = None
    mcp_servers: Annotated[
        Omittable[list[PluginMcpServer]], Field(alias="mcpServers")
    ] = None
    skills: Omittable[list[PluginSkill]] = None
    skipped: Omittable[list[PluginSkipped]] = None


class Harness(GuardedModel):
    """A base with its configuration, as it is read."""

    __since__: ClassVar = {"plugins": "2026-09-12", "environment": "2026-09-28"}
    id: Annotated[str, Field(pattern="^chrn_")]
    object: Omittable[Literal["harness"]] = None
    name: str
    base: str
    base_label: Annotated[Omittable[str], Field(alias="baseLabel")] = None
    default_model: Annotated[Omittable[str], Field(alias="defaultModel")] = None
    system_prompt: Annotated[Omittable[str], Field(alias="systemPrompt")] = None
    mcp_servers: Annotated[Omittable[list[McpServer]], Field(alias="mcpServers")] = None
    skills: Omittable[list[Skill]] = None
    plugins: Omittable[list[Plugin]] = None
    environment: Omittable[str] = None
    disabled_tools: Annotated[Omittable[list[str]], Field(alias="disabledTools")] = None
    max_step: Annotated[StrictInt | None, Field(alias="maxStep")] = None
    timeout_seconds: Annotated[StrictInt | None, Field(alias="timeoutSeconds")] = None
    created_at: Annotated[Omittable[StrictInt], Field(alias="createdAt")] = None
    """Milliseconds since the epoch."""


class FileList(WireModel):
    """All the files of a skill or a plugin."""

    files: list[SkillFile]


class HarnessCreate(GuardedModel):
    """A harness's configuration, as it is written."""

    __since__: ClassVar = {"plugins": "2026-09-12", "environment": "2026-09-28"}
    name: Omittable[str] = None
    base: str
    default_model: Omittable[str] = None
    system_prompt: Omittable[str] = None
    mcp_servers: Omittable[list[McpServer]] = None
    skills: Omittable[list[Skill]] = None
    plugins: Omittable[list[Plugin]] = None
    environment: Omittable[str] = None
    disabled_tools: Omittable[list[str]] = None
    max_step: StrictInt | None = None
    timeout_seconds: StrictInt | None = None


class Model(WireModel):
    """A model, and whether it can run now."""

    id: str
    label: Omittable[str] = None
    backend: Omittable[str] = None
    available: bool
    default: Omittable[bool] = None


class Backend(WireModel):
    """The models of one backend."""

    default: str
    models: list[Model]


class ModelCatalog(WireModel):
    """Models, by backend."""

    backends: dict[str, Backend]


class HarnessModels(WireModel):
    """The models that one harness can be asked for."""

    harness_id: Omittable[str] = None
    backend: Omittable[str] = None
    default: Omittable[str] = None
    fallback: Omittable[str] = None
    models: list[Model]


class InputText(WireModel):
    """Text for the agent."""

    type: Literal["input_text"] = FIXED
    text: str


class InputFile(WireModel):
    """A file, as a data URL in `file_data` or as an uploaded `file_id`."""

    type: Literal["input_file"] = FIXED
    filename: str | None = None
    file_data: str | None = None
    file_id: str | None = None


class InputImage(WireModel):
    """An image, as a data URL in `image_url` or as an uploaded `file_id`."""

    type: Literal["input_image"] = FIXED
    image_url: str | None = None
    file_id: str | None = None


class UnknownInputPart(GuardedModel):
    """A part that this version does not define."""

    _rule = Checked(_checks.UNKNOWN_INPUT_PART)
    type: UnknownTag


InputPart = TypeAliasType(
    "InputPart",
    Annotated[InputText | InputFile | InputImage | UnknownInputPart, Tagged("type")],
)
"""A part of a message. Compare `type` to narrow it."""


class InputMessage(WireModel):
    """One message of the input."""

    type: Omittable[Literal["message"]] = None
    role: str
    content: str | list[InputPart]


class UnknownInputItem(GuardedModel):
    """An item of input that this version does not define."""

    _rule = Checked(_checks.UNKNOWN_INPUT_ITEM)
    type: UnknownTag


class InputResponse(WireModel):
    """Answers an agent's question."""

    type: Literal["input_response"] = FIXED
    input_request_id: str
    answer: str


class Resume(WireModel):
    """Picks up a task that was interrupted."""

    type: Literal["resume"] = FIXED
    note: Omittable[str] = None


InputItem = TypeAliasType(
    "InputItem",
    Annotated[
        InputMessage
        | InputText
        | InputFile
        | InputImage
        | UnknownInputItem
        | InputResponse
        | Resume,
        Tagged("type"),
    ],
)
"""A message, or a part that stands for a message of its own."""


class RequestMetadata(GuardedModel):
    """Selects the harness, and carries the caller's own keys."""

    __since__: ClassVar = {"environment": "2026-09-28"}
    harness_id: Omittable[str] = None
    environment: Omittable[str] = None


class CreateResponseRequest(GuardedModel):
    """A task to run."""

    __since__: ClassVar = {"branch": "2026-10-19"}
    input: str | list[InputItem]
    model: Omittable[str] = None
    metadata: Omittable[RequestMetadata] = None
    """Selects the harness, and carries the caller's own keys."""
    stream: bool = False
    previous_response_id: str | None = None
    """Continues that response's session."""
    branch: bool = False
    instructions: Omittable[str] = None
    store: bool = True
    max_output_tokens: StrictInt | None = None
    max_step: StrictInt | None = None
    """How many rounds of tool calls the task may make."""
    timeout_seconds: StrictInt | None = None
    tools: Omittable[list[dict[str, Any]]] = None
    include: Omittable[list[str]] = None
    background: bool = False
    """Answer as soon as the task is accepted."""


ResponseStatusValue = TypeAliasType(
    "ResponseStatusValue",
    Literal["in_progress", "completed", "failed", "incomplete", "cancelled"],
)


class Error(WireModel):
    """Why a request was refused or a task failed."""

    type: (
        Literal[
            "invalid_request_error",
            "authentication_error",
            "permission_error",
            "rate_limit_error",
            "harness_error",
            "server_error",
        ]
        | str
    )
    code: (
        Literal[
            "unsupported_protocol_version",
            "invalid_input",
            "harness_not_found",
            "response_not_found",
            "session_not_found",
            "plugin_not_found",
            "file_not_found",
            "session_expired",
            "harness_mismatch",
            "session_busy",
            "harness_busy",
            "plugin_conflict",
            "idempotency_key_reused",
            "precondition_failed",
            "branch_unavailable",
            "input_not_pending",
            "input_request_expired",
            "input_response_invalid",
            "resume_not_pending",
            "file_too_large",
            "model_unavailable",
            "model_not_available",
            "unsupported_base",
            "plugin_invalid",
            "unsupported_plugin_schema",
            "environment_not_found",
            "environment_not_ready",
            "environment_busy",
            "environment_exists",
            "environment_invalid",
            "environment_unavailable",
            "unsupported_transport",
            "missing_credential",
            "invalid_credential",
            "insufficient_scope",
            "rate_limited",
            "quota_exhausted",
            "harness_error",
            "harness_unavailable",
            "provider_error",
            "timeout",
            "cancelled",
            "preview_unavailable",
            "preview_failed",
        ]
        | str
    )
    message: str
    param: str | None = None
    detail: dict[str, Any] | None = None


class IncompleteDetails(WireModel):
    """Why a task ended `incomplete`."""

    reason: Omittable[str] = None
    """Such as `max_steps` or `timeout`."""


class Annotation(WireModel):
    """Cites a file that the agent wrote."""

    type: Literal["container_file_citation"] | str
    container_id: Omittable[str] = None
    file_id: Omittable[str] = None
    filename: Omittable[str] = None
    download_url: Omittable[str] = None
    start_index: Omittable[StrictInt] = None
    end_index: Omittable[StrictInt] = None


class ContentPart(WireModel):
    """A stretch of text in a message or a reasoning summary."""

    type: str
    text: Omittable[str] = None
    annotations: Omittable[list[Annotation]] = None


class MessageItem(WireModel):
    """What the agent said."""

    type: Literal["message"] = FIXED
    id: Omittable[str] = None
    status: Omittable[str] = None
    role: Omittable[str] = None
    content: list[ContentPart]


class ReasoningItem(WireModel):
    """A summary of the agent's thinking."""

    type: Literal["reasoning"] = FIXED
    id: Omittable[str] = None
    status: Omittable[str] = None
    summary: list[ContentPart]


class FunctionCallItem(WireModel):
    """A tool that the agent called, with its arguments as JSON text."""

    type: Literal["function_call"] = FIXED
    id: Omittable[str] = None
    status: Omittable[str] = None
    call_id: str
    name: str
    arguments: str


class FunctionCallOutputItem(WireModel):
    """The result of the call with the same `call_id`."""

    type: Literal["function_call_output"] = FIXED
    id: Omittable[str] = None
    status: Omittable[str] = None
    call_id: str
    output: str


class UnknownItem(GuardedModel):
    """An item that this version does not define. Skip it."""

    _rule = Checked(_checks.UNKNOWN_ITEM)
    type: UnknownTag
    id: Omittable[str] = None
    status: Omittable[str] = None


OutputItemKind = TypeAliasType(
    "OutputItemKind", Literal["choice", "confirm", "free_text", "secret"]
)


class InputOption(WireModel):
    """One choice in an agent's question."""

    id: str
    label: str


OutputItemOptions = TypeAliasType("OutputItemOptions", list[InputOption])


class InputRequestItem(WireModel):
    """The agent's question, with which its task ends."""

    type: Literal["input_request"] = FIXED
    id: str
    status: Omittable[str] = None
    kind: OutputItemKind
    prompt: str
    options: Omittable[OutputItemOptions] = None
    expires_at: Omittable[StrictInt] = None
    """In seconds since 1970."""


AnyOutputItem = TypeAliasType(
    "AnyOutputItem",
    Annotated[
        MessageItem
        | ReasoningItem
        | FunctionCallItem
        | FunctionCallOutputItem
        | UnknownItem
        | InputRequestItem,
        Tagged("type"),
    ],
)
"""Any item of output. Compare `type` to narrow it."""


class Usage(WireModel):
    """Tokens that a task consumed."""

    input_tokens: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    output_tokens: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    total_tokens: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    cache_read_tokens: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    cache_write_tokens: Annotated[Omittable[StrictInt], Field(ge=0)] = None


class ResponseNotice(WireModel):
    """A problem that did not end the task."""

    code: str
    message: str


class ResponseMetadata(GuardedModel):
    """The session, and how the request was treated."""

    __since__: ClassVar = {
        "branched_from": "2026-10-19",
        "environment": "2026-09-28",
        "voided_input_requests": "2026-10-19",
    }
    session_id: Omittable[str] = None
    branched_from: Omittable[str] = None
    environment: Omittable[str] = None
    requested_model: Omittable[str] = None
    model_fallback: Omittable[bool] = None
    model_fallback_reason: Omittable[str] = None
    ignored_fields: Omittable[list[str]] = None
    voided_input_requests: Omittable[list[str]] = None
    uhpkit_notices: Omittable[list[ResponseNotice]] = None
    """What the task's `error` events said. Absent when there were none."""


class Response(WireModel):
    """A task: its status and all its output so far."""

    id: Annotated[str, Field(pattern="^resp_")]
    object: Literal["response"] = FIXED
    created_at: StrictInt
    """Seconds since the epoch."""
    status: ResponseStatusValue
    error: Error | None = None
    incomplete_details: IncompleteDetails | None = None
    """Why a task ended `incomplete`."""
    previous_response_id: str | None = None
    model: str
    output: list[AnyOutputItem]
    store: Omittable[bool] = None
    usage: Usage | None = None
    """Null when it is not known."""
    metadata: Omittable[ResponseMetadata] = None
    """The session, and how the request was treated."""

    @property
    def output_text(self) -> str:
        return self._joined_text(
            ("output", "message", "content", "output_text", "text")
        )


class OutputItem(GuardedModel):
    """An item of any type with every field optional; see `AnyOutputItem`."""

    __since__: ClassVar = {
        "kind": "2026-10-19",
        "prompt": "2026-10-19",
        "options": "2026-10-19",
        "expires_at": "2026-10-19",
    }
    id: Omittable[str] = None
    type: str
    status: Omittable[str] = None
    role: Omittable[str] = None
    content: Omittable[list[ContentPart]] = None
    summary: Omittable[list[dict[str, Any]]] = None
    call_id: Omittable[str] = None
    name: Omittable[str] = None
    arguments: Omittable[str] = None
    output: Omittable[str] = None
    kind: Omittable[Literal["choice", "confirm", "free_text", "secret"]] = None
    prompt: Omittable[str] = None
    options: Omittable[list[InputOption]] = None
    expires_at: Omittable[StrictInt] = None


class InterruptedDetail(WireModel):
    """What an interrupted task left behind."""

    reason: Literal["interrupted"] = FIXED
    workspace: Omittable[Literal["kept", "checkpoint", "lost"]] = None
    effects_may_repeat: Omittable[bool] = None


class SessionShare(WireModel):
    """A link to a session. The URL may be relative to the base URL."""

    id: str
    url: str
    object: Omittable[str] = None
    enabled: Omittable[bool] = None


class TurnItem(GuardedModel):
    """One task of a session, summarised. Its id is the response's."""

    __since__: ClassVar = {
        "imported": "2026-10-19",
        "created_at": "2026-10-19",
        "completed_at": "2026-10-19",
    }
    id: str
    status: str
    user: Omittable[str] = None
    assistant: Omittable[str] = None
    tools: Omittable[list[dict[str, Any]]] = None
    files: Omittable[list[dict[str, Any]]] = None
    imported: Omittable[bool] = None
    created_at: Omittable[StrictInt] = None
    completed_at: StrictInt | None = None


class EnvironmentSize(WireModel):
    """How much source there is."""

    count: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    bytes: Annotated[Omittable[StrictInt], Field(ge=0)] = None


class EnvironmentPackage(WireModel):
    """A package that a build installed."""

    manager: str
    name: str
    version: Omittable[str] = None


class DeclaredPackage(WireModel):
    """A package as it was asked for, and as that was understood."""

    spec: str
    name: Omittable[str] = None
    version: Omittable[str] = None


class DeclaredPackages(WireModel):
    """The packages asked for, by manager."""

    pip: Omittable[list[DeclaredPackage]] = None
    npm: Omittable[list[DeclaredPackage]] = None
    apt: Omittable[list[DeclaredPackage]] = None


class EnvironmentRuntime(WireModel):
    """The interpreter that builds use."""

    python: Omittable[str] = None


class EnvironmentVersion(WireModel):
    """One build, in brief."""

    version: Annotated[StrictInt, Field(ge=1)]
    status: Literal["building", "ready", "failed", "unknown"]
    started_at: StrictInt | None = None
    finished_at: StrictInt | None = None
    error: Omittable[str] = None
    files: Omittable[StrictInt] = None
    bytes: Omittable[StrictInt] = None
    packages: Omittable[StrictInt] = None


class Environment(GuardedModel):
    """A project with its installed dependencies. Its times are in milliseconds."""

    id: Annotated[str, Field(pattern="^henv_")]
    object: Omittable[Literal["environment"]] = None
    name: str
    slug: str
    description: Omittable[str] = None
    entry: Omittable[str] = None
    status: Literal["empty", "building", "ready", "failed"]
    mount: str
    version: StrictInt | None = None
    latest_version: Annotated[StrictInt | None, Field(alias="latestVersion")] = None
    files: Omittable[EnvironmentSize] = None
    """How much source there is."""
    packages: Omittable[list[EnvironmentPackage]] = None
    declared: Omittable[DeclaredPackages] = None
    """The packages asked for, by manager."""
    runtime: Omittable[EnvironmentRuntime] = None
    """The interpreter that builds use."""
    versions: Omittable[list[EnvironmentVersion]] = None
    build: EnvironmentVersion | None = None
    created_at: Annotated[Omittable[StrictInt], Field(alias="createdAt")] = None
    updated_at: Annotated[Omittable[StrictInt], Field(alias="updatedAt")] = None


class EnvironmentPackageCheck(WireModel):
    """A registry's answer. `exists` is null if there was none."""

    object: Omittable[Literal["environment.package"]] = None
    manager: Literal["pip", "npm", "apt"]
    name: str
    spec: str
    exists: bool | None
    latest: Omittable[str] = None
    version: Omittable[str] = None
    error: Omittable[str] = None


class OperatingSystem(WireModel):
    """The system that builds run on."""

    name: Omittable[str] = None
    version: Omittable[str] = None


class EnvironmentRuntimes(WireModel):
    """What builds can use on a server."""

    python: Omittable[list[str]] = None
    node: Omittable[list[str]] = None
    os: Omittable[OperatingSystem] = None
    """The system that builds run on."""
    apt: Omittable[bool] = None


class EnvironmentBuild(WireModel):
    """One build, with its log."""

    id: str
    object: Omittable[Literal["environment.build"]] = None
    version: StrictInt
    status: Literal["building", "ready", "failed"]
    started_at: StrictInt | None = None
    finished_at: StrictInt | None = None
    error: Omittable[str] = None
    stage: Omittable[str] = None
    log: Omittable[str] = None
    packages: Omittable[list[EnvironmentPackage]] = None
    files: Omittable[StrictInt] = None
    bytes: Omittable[StrictInt] = None


class PackageSpecs(WireModel):
    """The packages to install, by manager."""

    pip: Omittable[list[str]] = None
    npm: Omittable[list[str]] = None
    apt: Omittable[list[str]] = None


class RuntimeChoice(WireModel):
    """The interpreter to build with."""

    python: Omittable[str] = None


class EnvironmentCreate(WireModel):
    """An environment's settings, as they are written."""

    name: str
    description: Omittable[str] = None
    entry: Omittable[str] = None
    packages: Omittable[PackageSpecs] = None
    """The packages to install, by manager."""
    runtime: Omittable[RuntimeChoice] = None
    """The interpreter to build with."""


class EnvironmentList(WireModel):
    """The caller's environments."""

    environments: list[Environment]


class EnvironmentFileEntry(WireModel):
    """A source file or folder."""

    path: str
    dir: bool
    bytes: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    mtime: Omittable[StrictInt] = None


class EnvironmentFileList(WireModel):
    """All the source of an environment."""

    entries: list[EnvironmentFileEntry]
    count: Omittable[StrictInt] = None
    bytes: Omittable[StrictInt] = None


class GitSource(WireModel):
    """A repository, and a branch or tag in it."""

    url: str
    ref: Omittable[str] = None


class EnvironmentImport(WireModel):
    """Asks for source from git."""

    git: Omittable[GitSource] = None
    """A repository, and a branch or tag in it."""
    replace: bool = False


class EnvironmentImportResult(WireModel):
    """What an import wrote and what it dropped."""

    written: Omittable[StrictInt] = None
    skipped: Omittable[StrictInt] = None
    count: Omittable[StrictInt] = None
    bytes: Omittable[StrictInt] = None


class BranchPoint(WireModel):
    """The turn that a session was copied from."""

    model_config = ConfigDict(extra="forbid")
    response_id: str
    session_id: str
    turn: Annotated[Omittable[StrictInt], Field(ge=1)] = None


class Session(GuardedModel):
    """A chain of tasks with one conversation and one workspace."""

    __since__: ClassVar = {"branched_from": "2026-10-19", "environment": "2026-09-28"}
    id: str
    object: Omittable[Literal["session"]] = None
    harness_id: Omittable[str] = None
    branched_from: Omittable[BranchPoint] = None
    """The turn that a session was copied from."""
    environment: Omittable[str] = None
    title: Omittable[str] = None
    status: Omittable[str] = None
    created_at: Omittable[StrictInt] = None
    updated_at: Omittable[StrictInt] = None


class SessionList(WireModel):
    """A page of sessions. The cursor is null on the last."""

    sessions: list[Session]
    next_cursor: str | None = None


class File(WireModel):
    """An upload or an artifact."""

    id: str
    object: Omittable[Literal["file"]] = None
    container_id: Omittable[str] = None
    filename: str
    bytes: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    created_at: Omittable[StrictInt] = None


class ErrorEnvelope(WireModel):
    """The body of every refused request."""

    error: Error
    detail: Omittable[str] = None


class Event(WireModel):
    """An event of any type with every field optional; see `StreamEvent`."""

    type: str
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Omittable[Response] = None
    item: Omittable[OutputItem] = None
    part: Omittable[ContentPart] = None
    annotation: Omittable[Annotation] = None
    delta: Omittable[str] = None
    text: Omittable[str] = None
    arguments: Omittable[str] = None
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    summary_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    annotation_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    code: Omittable[str] = None
    message: Omittable[str] = None
    param: str | None = None


MemoryPrivilegeValue = TypeAliasType(
    "MemoryPrivilegeValue", Literal["read", "write", "create", "delete"]
)


class MemoryRecordCount(WireModel):
    """How many records a memory holds, if that is known."""

    count: StrictInt | None = None


class MemoryChildCount(WireModel):
    """How many children a memory has."""

    count: Omittable[StrictInt] = None


class Memory(GuardedModel):
    """A node in the tree of memories."""

    id: str
    object: Omittable[Literal["memory"]] = None
    name: str
    description: Omittable[str] = None
    parent_id: str | None = None
    ancestors: Omittable[list[str]] = None
    restricted: Omittable[bool] = None
    provider: Omittable[str] = None
    privileges: list[MemoryPrivilegeValue]
    records: Omittable[MemoryRecordCount] = None
    """How many records a memory holds, if that is known."""
    children: Omittable[MemoryChildCount] = None
    """How many children a memory has."""
    created_at: Annotated[Omittable[StrictInt], Field(alias="createdAt")] = None
    updated_at: Annotated[Omittable[StrictInt], Field(alias="updatedAt")] = None


class MemoryCreate(WireModel):
    """A new memory's settings."""

    name: str
    description: Omittable[str] = None
    parent_id: str | None = None
    restricted: Omittable[bool] = None
    provider: Omittable[str] = None


class MemoryUpdate(WireModel):
    """The settings of a memory that can change."""

    name: Omittable[str] = None
    description: Omittable[str] = None
    restricted: Omittable[bool] = None
    parent_id: str | None = None


class MemoryList(WireModel):
    """Some memories."""

    object: Omittable[Literal["list"]] = None
    data: Omittable[list[Memory]] = None


class MemoryDeleted(WireModel):
    """Confirms a deletion, and lists the memories that went with it."""

    id: Omittable[str] = None
    deleted: Omittable[bool] = None
    memories: Omittable[list[str]] = None


class Deleted(WireModel):
    """Confirms that something is gone."""

    id: Omittable[str] = None
    deleted: Omittable[bool] = None


class FreeObject(WireModel):
    """An object with any keys."""


class MemoryNeighbour(WireModel):
    """A parent or a child, in brief."""

    id: Omittable[str] = None
    name: Omittable[str] = None
    description: Omittable[str] = None
    records: Omittable[dict[str, Any]] = None
    children: Omittable[dict[str, Any]] = None
    privileges: Omittable[list[MemoryPrivilegeValue]] = None


class MemoryGrant(WireModel):
    """What a member or a group may do in a memory."""

    id: str
    object: Omittable[Literal["memory.grant"]] = None
    memory_id: str
    principal: Annotated[
        str, Field(pattern="^(member|group|x\\.[a-z0-9_.-]+):[^\\n\\r\\u2028\\u2029]+")
    ]
    privileges: list[MemoryPrivilegeValue]
    inherited: Omittable[bool] = None


class MemoryGrantCreate(WireModel):
    """Asks for a grant."""

    principal: str
    privileges: list[MemoryPrivilegeValue]


class MemoryGrantList(WireModel):
    """The grants that hold in a memory."""

    data: Omittable[list[MemoryGrant]] = None


class MemoryReference(WireModel):
    """A link from one record to another."""

    rel: Omittable[str] = None
    memory_id: Omittable[str] = None
    record_id: str
    available: Omittable[bool] = None


class MemoryFile(WireModel):
    """A file in a record."""

    id: str
    name: Omittable[str] = None
    media_type: Omittable[str] = None
    bytes: Omittable[StrictInt] = None
    version: Omittable[str] = None


class MemoryContentPart(WireModel):
    """Text or a file in a record."""

    type: str
    text: Omittable[str] = None
    text_source: Omittable[Literal["stated", "derived"]] = None
    role: Omittable[Literal["user", "assistant", "system", "tool"]] = None
    name: Omittable[str] = None
    file: Omittable[MemoryFile] = None
    """A file in a record."""


class MemoryRecordTime(WireModel):
    """When a record was true, and when it was written."""

    valid_from: str | None = None
    valid_to: str | None = None
    written_at: str | None = None
    invalidated_at: str | None = None


class MemoryWriter(WireModel):
    """Who wrote a record. The server sets it."""

    kind: Annotated[str, Field(pattern="^(member|provider|x\\.[a-z0-9_.-]+)\\Z")]
    id: str
    type: Omittable[Literal["human", "agent"]] = None
    on_behalf_of: Omittable[str] = None
    consolidation_id: Omittable[str] = None


class MemoryRecordFollows(WireModel):
    """What a record is kept in step with."""

    kind: Omittable[str] = None
    id: Omittable[str] = None
    name: Omittable[str] = None


class MemoryRecord(WireModel):
    """One version of something remembered. Its content is not to be trusted."""

    id: str
    object: Omittable[Literal["memory.record"]] = None
    memory_id: str
    type: str
    title: Annotated[Omittable[str], Field(max_length=300)] = None
    content: Omittable[list[MemoryContentPart]] = None
    attributes: Omittable[dict[str, Any]] = None
    version: Omittable[StrictInt] = None
    status: Omittable[Literal["active", "superseded", "forgotten"]] = None
    supersedes: StrictInt | None = None
    time: Omittable[MemoryRecordTime] = None
    """When a record was true, and when it was written."""
    written_by: Omittable[MemoryWriter] = None
    references: Omittable[list[MemoryReference]] = None
    follows: Omittable[MemoryRecordFollows] = None
    """What a record is kept in step with."""
    trust: Literal["untrusted"] = FIXED
    closed: Omittable[list[str]] = None
    conflicts: Omittable[list[str]] = None


class MemoryRecordCreate(GuardedModel):
    """A record to write."""

    _rule = Checked(_checks.MEMORY_RECORD_CREATE)
    type: Omittable[str] = None
    content: Omittable[str | list[MemoryContentPart]] = None
    attributes: Omittable[dict[str, Any]] = None
    references: Omittable[list[MemoryReference]] = None
    time: Omittable[dict[str, Any]] = None
    title: Annotated[Omittable[str], Field(max_length=300)] = None


class MemoryRecordRevise(WireModel):
    """What changes in a record's next version."""

    content: Omittable[str | list[MemoryContentPart]] = None
    attributes: Omittable[dict[str, Any]] = None
    references: Omittable[list[MemoryReference]] = None
    time: Omittable[dict[str, Any]] = None
    title: Annotated[Omittable[str], Field(max_length=300)] = None


class MemoryJob(WireModel):
    """An observation that is handled in the background."""

    object: Omittable[Literal["memory.job"]] = None
    id: str
    memory_id: Omittable[str] = None
    status: Literal["queued", "running", "pending", "completed", "failed"]
    error: Omittable[str] = None
    data: Omittable[list[MemoryRecord]] = None
    closed: Omittable[list[str]] = None
    conflicts: Omittable[list[str]] = None
    usage: Omittable[dict[str, Any]] = None
    created_at: Omittable[StrictInt] = None
    started_at: StrictInt | None = None
    finished_at: StrictInt | None = None


class MemoryRecordList(WireModel):
    """A page of records."""

    data: Omittable[list[MemoryRecord]] = None
    next: str | None = None
    job: Omittable[MemoryJob] = None
    parent: Omittable[MemoryNeighbour] = None
    children: Omittable[list[MemoryNeighbour]] = None


class MemoryEpisodeTime(WireModel):
    """When it happened."""

    valid_from: str | None = None


class MemoryEpisode(WireModel):
    """Something that happened."""

    content: str | list[MemoryContentPart]
    time: Omittable[MemoryEpisodeTime] = None
    """When it happened."""
    attributes: Omittable[dict[str, Any]] = None


class MemoryObserve(WireModel):
    """Episodes to add."""

    episodes: Annotated[list[MemoryEpisode], Field(min_length=1)]


class MemoryFilter(WireModel):
    """Conditions on records."""


class MemoryPrime(WireModel):
    """The records that an agent starts with."""

    records: list[MemoryRecord]
    tokens: StrictInt
    truncated: bool


class MemoryRecallRequest(WireModel):
    """A search."""

    query: Omittable[str] = None
    text: Omittable[str] = None
    filters: Omittable[MemoryFilter] = None
    types: Omittable[list[str]] = None
    as_of: str | None = None
    include: Omittable[Literal["active", "all"]] = None
    depth: Annotated[StrictInt | None, Field(ge=0)] = None
    limit: Annotated[Omittable[StrictInt], Field(ge=1, le=100)] = None


class MemoryMatchOrigin(WireModel):
    """The memory that holds a match."""

    id: str
    name: Omittable[str] = None


class MemoryMatch(WireModel):
    """A record that a search found."""

    record: MemoryRecord
    memory: MemoryMatchOrigin
    """The memory that holds a match."""
    score: StrictFloat | None = None
    why: Omittable[list[str]] = None


class MemoryRecall(GuardedModel):
    """A search's results. `degraded` names the parts that were not met."""

    _rule = Checked(_checks.MEMORY_RECALL)
    results: list[MemoryMatch] = JsonDefault([])
    parent: Omittable[MemoryNeighbour] = None
    children: Omittable[list[MemoryNeighbour]] = None
    degraded: list[str]
    abstain: bool = False
    rows: Omittable[list[Any]] = None
    """What a free query gave, where that is not records."""


class MemoryGraphRequest(WireModel):
    """Asks for the records around one."""

    around: Omittable[str] = None
    hops: Annotated[Omittable[StrictInt], Field(ge=0, le=3)] = None
    types: Omittable[list[str]] = None
    limit: Annotated[Omittable[StrictInt], Field(ge=1)] = None


class MemoryRecordRef(WireModel):
    """Names a record and its memory."""

    memory_id: Omittable[str] = None
    record_id: str


class MemoryNodeOrigin(WireModel):
    """The memory that holds a node."""

    id: str
    name: Omittable[str] = None


class MemoryNode(WireModel):
    """A record in a graph."""

    record: MemoryRecord
    memory: MemoryNodeOrigin
    """The memory that holds a node."""


class MemoryEdge(GuardedModel):
    """A reference between two records."""

    from_: Annotated[MemoryRecordRef, Field(alias="from")]
    to: MemoryRecordRef
    rel: Omittable[str] = None
    available: bool


class MemoryGraph(WireModel):
    """Records, and the references between them."""

    object: Omittable[Literal["memory.graph"]] = None
    nodes: list[MemoryNode]
    edges: list[MemoryEdge]
    truncated: bool
    degraded: Omittable[list[str]] = None


class MemoryErase(WireModel):
    """The records to destroy."""

    record_ids: Annotated[list[str], Field(min_length=1)]


class MemoryErasure(WireModel):
    """What was destroyed, and what could not be reached."""

    erased: list[str]
    unreachable: list[str]


class MemoryQuery(WireModel):
    """A query that is stored under a name."""

    name: Omittable[str] = None
    description: Omittable[str] = None
    params: Omittable[dict[str, Any]] = None
    requires: Omittable[Literal["read", "write"]] = None
    language: Omittable[str] = None
    body: str


class MemoryQueryList(WireModel):
    """The named queries."""

    data: Omittable[list[MemoryQuery]] = None


class MemoryQueryRun(WireModel):
    """The arguments of a named query."""

    params: Omittable[dict[str, Any]] = None


class MemoryFreeQuery(WireModel):
    """A statement in the provider's own language."""

    language: Omittable[str] = None
    statement: str
    params: Omittable[dict[str, Any]] = None
    write: Omittable[bool] = None


class MemoryOperationResult(WireModel):
    """What an operation on a record gave."""

    name: Omittable[str] = None
    result: Any = None


class MemorySnapshot(WireModel):
    """A named state of a memory."""

    id: str
    object: Omittable[Literal["memory.snapshot"]] = None
    memory_id: Omittable[str] = None
    name: str
    message: Omittable[str] = None
    at: str


class MemorySnapshotCreate(WireModel):
    """Asks for a snapshot."""

    name: str
    message: Omittable[str] = None


class MemorySnapshotList(WireModel):
    """A memory's snapshots."""

    data: Omittable[list[MemorySnapshot]] = None


class MemoryConsolidation(WireModel):
    """One run that tidies a memory's records."""

    id: str
    object: Omittable[Literal["memory.consolidation"]] = None
    memory_id: Omittable[str] = None
    status: Literal["queued", "running", "completed", "stopped", "failed"]
    trigger: Omittable[str] = None
    started_at: StrictInt | None = None
    finished_at: StrictInt | None = None
    read: Omittable[dict[str, Any]] = None
    changes: Omittable[dict[str, Any]] = None
    usage: Omittable[dict[str, Any]] = None
    budget: Omittable[dict[str, Any]] = None
    written_by: Omittable[MemoryWriter] = None
    error: Omittable[str] = None


class MemoryConsolidationStart(WireModel):
    """Asks for a run, within a budget."""

    budget: Omittable[dict[str, Any]] = None


class MemoryConsolidationList(WireModel):
    """A memory's consolidation runs."""

    data: Omittable[list[MemoryConsolidation]] = None


class MemoryProviderGraph(WireModel):
    """Where a provider's entities come from."""

    entities: Omittable[Literal["derived", "stated", "none"]] = None


class MemoryProviderContent(WireModel):
    """The media that a provider takes."""

    media: Omittable[list[str]] = None
    bytes: Omittable[Literal["kept", "referenced"]] = None
    describes: Omittable[list[str]] = None


class MemoryProvider(WireModel):
    """A store for memories, and what it can do."""

    id: str
    isolation: Literal["container", "enforced_filter"]
    derivation: Omittable[Literal["write_time", "background", "agent", "none"]] = None
    prime: Omittable[bool] = None
    holds: Omittable[bool] = None
    observe: Omittable[dict[str, Any]] = None
    recall: Omittable[dict[str, Any]] = None
    history: Omittable[dict[str, Any]] = None
    erase: Omittable[dict[str, Any]] = None
    queries: Omittable[dict[str, Any]] = None
    graph: Omittable[MemoryProviderGraph] = None
    """Where a provider's entities come from."""
    content: Omittable[MemoryProviderContent] = None
    """The media that a provider takes."""


class MemoryProviderList(WireModel):
    """The server's providers."""

    data: Omittable[list[MemoryProvider]] = None


class MemoryOperation(WireModel):
    """An operation that a type defines."""

    name: str
    description: Omittable[str] = None
    input: Omittable[dict[str, Any]] = None
    requires: MemoryPrivilegeValue


class MemoryType(GuardedModel):
    """A type of record."""

    type: str
    core: Omittable[bool] = None
    description: Omittable[str] = None
    schema_: Annotated[Omittable[dict[str, Any]], Field(alias="schema")] = None
    text: Omittable[str] = None
    operations: Omittable[list[MemoryOperation]] = None


class MemoryTypeList(WireModel):
    """The types of record that the server knows."""

    data: Omittable[list[MemoryType]] = None


class HarnessMemorySettings(WireModel):
    """How a harness uses its memories."""

    default_memory_id: str | None = None
    observe: Omittable[bool] = None


class HarnessMemory(WireModel):
    """A memory, and what the harness may do in it."""

    id: str
    name: Omittable[str] = None
    privileges: list[Literal["read", "write", "create", "delete"]]
    default: Omittable[bool] = None


class HarnessMemories(WireModel):
    """The memories that a harness can reach."""

    object: Omittable[Literal["harness.memories"]] = None
    principal: str
    default_memory_id: str | None = None
    observe: Omittable[bool] = None
    data: list[HarnessMemory]


class FileDeleted(WireModel):
    """Confirms that an upload is gone."""

    id: Omittable[str] = None
    object: Omittable[str] = None
    deleted: Omittable[bool] = None


class SessionDeleted(WireModel):
    """Confirms that a session and all that it held are gone."""

    id: Omittable[str] = None
    deleted: Omittable[bool] = None


class SharedSession(WireModel):
    """What the holder of a share link sees."""

    id: Omittable[str] = None
    """The share's id, not the session's."""
    object: Omittable[str] = None
    title: Omittable[str] = None
    status: Omittable[str] = None
    created_at: Omittable[StrictInt] = None
    updated_at: Omittable[StrictInt] = None
    turns: Omittable[list[TurnItem]] = None


class ResponseCreatedEvent(WireModel):
    """The task was accepted. Always first."""

    type: Literal["response.created"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Response


class ResponseInProgressEvent(WireModel):
    """The harness has begun."""

    type: Literal["response.in_progress"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Response


class ResponseCompletedEvent(WireModel):
    """Terminal. The work is done."""

    type: Literal["response.completed"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Response


class ResponseIncompleteEvent(WireModel):
    """Terminal. A budget ran out."""

    type: Literal["response.incomplete"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Response


class ResponseFailedEvent(WireModel):
    """Terminal. The response's status tells failed from cancelled."""

    type: Literal["response.failed"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    response: Response


class OutputItemAddedEvent(WireModel):
    """An item opens. Its fields may still be empty or absent."""

    type: Literal["response.output_item.added"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    item: OutputItem


class OutputItemDoneEvent(WireModel):
    """An item is whole."""

    type: Literal["response.output_item.done"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    item: AnyOutputItem


class ContentPartAddedEvent(WireModel):
    """A part of a message opens."""

    type: Literal["response.content_part.added"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    part: ContentPart


class ContentPartDoneEvent(WireModel):
    """A part of a message is whole."""

    type: Literal["response.content_part.done"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    part: ContentPart


class OutputTextDeltaEvent(WireModel):
    """More text of the answer."""

    type: Literal["response.output_text.delta"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    delta: str


class OutputTextDoneEvent(WireModel):
    """All the text of one part."""

    type: Literal["response.output_text.done"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    text: str


class OutputTextAnnotationAddedEvent(WireModel):
    """A file is cited."""

    type: Literal["response.output_text.annotation.added"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    content_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    annotation_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    annotation: Annotation


class ReasoningSummaryPartAddedEvent(WireModel):
    """A part of a reasoning summary opens."""

    type: Literal["response.reasoning_summary_part.added"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    summary_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    part: ContentPart


class ReasoningSummaryTextDeltaEvent(WireModel):
    """More text of a reasoning summary."""

    type: Literal["response.reasoning_summary_text.delta"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    summary_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    delta: str


class ReasoningSummaryPartDoneEvent(WireModel):
    """A part of a reasoning summary is whole."""

    type: Literal["response.reasoning_summary_part.done"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    summary_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    part: ContentPart


class FunctionCallArgumentsDeltaEvent(WireModel):
    """More of a tool call's arguments."""

    type: Literal["response.function_call_arguments.delta"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    delta: str


class FunctionCallArgumentsDoneEvent(WireModel):
    """All of a tool call's arguments."""

    type: Literal["response.function_call_arguments.done"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    item_id: Omittable[str] = None
    output_index: Annotated[Omittable[StrictInt], Field(ge=0)] = None
    arguments: str


class ErrorEvent(WireModel):
    """Something went wrong. A terminal event still follows."""

    type: Literal["error"] = FIXED
    sequence_number: Annotated[StrictInt, Field(ge=0)]
    code: str | None = None
    param: str | None = None
    message: str


class UnknownEvent(GuardedModel):
    """An event that this version does not define. Skip it."""

    _rule = Checked(_checks.UNKNOWN_EVENT)
    type: UnknownTag
    sequence_number: Annotated[StrictInt, Field(ge=0)]


StreamEvent = TypeAliasType(
    "StreamEvent",
    Annotated[
        ResponseCreatedEvent
        | ResponseInProgressEvent
        | ResponseCompletedEvent
        | ResponseIncompleteEvent
        | ResponseFailedEvent
        | OutputItemAddedEvent
        | OutputItemDoneEvent
        | ContentPartAddedEvent
        | ContentPartDoneEvent
        | OutputTextDeltaEvent
        | OutputTextDoneEvent
        | OutputTextAnnotationAddedEvent
        | ReasoningSummaryPartAddedEvent
        | ReasoningSummaryTextDeltaEvent
        | ReasoningSummaryPartDoneEvent
        | FunctionCallArgumentsDeltaEvent
        | FunctionCallArgumentsDoneEvent
        | ErrorEvent
        | UnknownEvent,
        Tagged("type"),
    ],
)
"""Any event of a stream. Compare `type` to narrow it."""


class HarnessList(WireModel):
    """The caller's harnesses."""

    harnesses: list[Harness]


class HarnessDeleted(GuardedModel):
    """Confirms that a harness is gone."""

    __since__: ClassVar = {"sessions": "2026-10-19", "restorableUntil": "2026-10-19"}
    id: Omittable[str] = None
    deleted: Omittable[bool] = None
    sessions: Omittable[Literal["kept", "retired"]] = None
    restorable_until: Annotated[
        Omittable[StrictInt], Field(alias="restorableUntil")
    ] = None


class EnvironmentDeleted(GuardedModel):
    """Confirms that an environment is gone."""

    _rule = Checked(_checks.ENVIRONMENT_DELETED)
    id: Omittable[str] = None
    deleted: Omittable[Literal[True]] = None


class EnvironmentFileWritten(WireModel):
    """Confirms a write."""

    path: Omittable[str] = None
    bytes: Omittable[StrictInt] = None
    dir: Omittable[bool] = None


class EnvironmentFileDeleted(WireModel):
    """Confirms that a path is gone."""

    path: Omittable[str] = None
    deleted: Omittable[bool] = None


class EnvironmentDirectoryCreate(WireModel):
    """The folder to make."""

    path: str


class EnvironmentDirectory(GuardedModel):
    """Confirms a new folder."""

    _rule = Checked(_checks.ENVIRONMENT_DIRECTORY)
    path: Omittable[str] = None
    dir: Omittable[Literal[True]] = None


class EnvironmentVersionList(WireModel):
    """The versions, and the active one."""

    id: Omittable[str] = None
    active: StrictInt | None = None
    versions: Omittable[list[EnvironmentVersion]] = None


class EnvironmentHarness(WireModel):
    """A harness, in brief."""

    id: Omittable[str] = None
    name: Omittable[str] = None
    base: Omittable[str] = None


class EnvironmentHarnessList(WireModel):
    """The harnesses that name an environment."""

    id: Omittable[str] = None
    harnesses: Omittable[list[EnvironmentHarness]] = None


class ResponseDeleted(WireModel):
    """Confirms that a response is gone."""

    id: Omittable[str] = None
    deleted: Omittable[bool] = None


class InputItemList(WireModel):
    """The input of a task."""

    object: Omittable[Literal["list"]] = None
    data: Omittable[list[dict[str, Any]]] = None


class TurnList(WireModel):
    """A session's turns, oldest first."""

    turns: Omittable[list[TurnItem]] = None


class ShareRequest(WireModel):
    """Turns a session's link on or off."""

    enabled: bool = True


class SessionCancelled(WireModel):
    """A session's status after a request to stop it."""

    id: Omittable[str] = None
    status: Omittable[str] = None


class SessionFileList(WireModel):
    """A session's artifacts."""

    files: list[File]


class ResponseStatus(WireValue[ResponseStatusValue]):
    """Where a task stands. Only `in_progress` can change."""


class MemoryPrivilege(WireValue[MemoryPrivilegeValue]):
    """One thing that a grant can allow."""
