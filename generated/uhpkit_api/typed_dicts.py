# uhpkit generated this typed_dicts.py. Do not edit it.
"""The messages as plain dicts with wire keys. Nothing checks them at run time."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypeAliasType, TypedDict


class Discovery(TypedDict):
    """What a server speaks and can do."""

    object: Literal["uhp.discovery"]
    protocol: Literal["uhp"]
    versions: list[str]
    default_version: str
    conformance_class: Literal["core", "extended", "full"]
    capabilities: "Capabilities"
    plugin_schemas: NotRequired[list[str]]
    implementation: NotRequired["Implementation"]


class Capabilities(TypedDict):
    """Which features work. One that is absent counts as false."""

    streaming: NotRequired[bool]
    sessions: NotRequired[bool]
    cancellation: NotRequired[bool]
    files_input: NotRequired[bool]
    files_output: NotRequired[bool]
    session_listing: NotRequired[bool]
    harness_management: NotRequired[bool]
    harness_retirement: NotRequired[bool]
    session_sharing: NotRequired[bool]
    session_branching: NotRequired[bool]
    idempotency: NotRequired[bool]
    harness_idempotency: NotRequired[bool]
    input_requests: NotRequired[bool]
    resume: NotRequired[bool]
    plugins: NotRequired[bool]
    environments: NotRequired[bool]
    memories: NotRequired[bool]
    input_history: NotRequired[bool]


class Harness(TypedDict):
    """A base with its configuration, as it is read."""

    id: str
    object: NotRequired[Literal["harness"]]
    name: str
    base: str
    baseLabel: NotRequired[str]
    defaultModel: NotRequired[str]
    systemPrompt: NotRequired[str]
    mcpServers: NotRequired["list[McpServer]"]
    skills: NotRequired["list[Skill]"]
    plugins: NotRequired["list[Plugin]"]
    environment: NotRequired[str]
    disabledTools: NotRequired[list[str]]
    maxStep: NotRequired[int | None]
    timeoutSeconds: NotRequired[int | None]
    createdAt: NotRequired[int]


class McpServer(TypedDict):
    """A remote MCP server whose tools a harness may use."""

    name: str
    url: str
    transport: NotRequired[Literal["http", "sse"]]
    enabled: NotRequired[bool]
    headers: NotRequired[dict[str, str]]
    auth: NotRequired[str]


class PluginMcpServer(TypedDict):
    """An MCP server from a plugin, with placeholders as written."""

    name: str
    transport: NotRequired[Literal["http", "sse", "stdio"]]
    url: NotRequired[str]
    headers: NotRequired[dict[str, str]]
    command: NotRequired[str]
    args: NotRequired[list[str]]
    env: NotRequired[dict[str, str]]
    cwd: NotRequired[str]
    enabled: NotRequired[bool]


class Skill(TypedDict):
    """A folder of instructions with a SKILL.md, given as files, content or blob."""

    name: str
    enabled: NotRequired[bool]
    files: NotRequired["list[SkillFile]"]
    content: NotRequired[str]
    blob: NotRequired[str]


class SkillFile(TypedDict):
    """One file: text in `content`, or bytes in `content_b64`."""

    path: str
    content: NotRequired[str]
    content_b64: NotRequired[str]


class FileList(TypedDict):
    """All the files of a skill or a plugin."""

    files: list[SkillFile]


class Plugin(TypedDict):
    """An installed package. Write its files or blob; the server derives the rest."""

    name: NotRequired[str]
    enabled: NotRequired[bool]
    files: NotRequired[list[SkillFile]]
    blob: NotRequired[str]
    manifest: NotRequired["PluginManifest"]
    mcpServers: NotRequired[list[PluginMcpServer]]
    skills: NotRequired["list[PluginSkill]"]
    skipped: NotRequired["list[PluginSkipped]"]


PluginManifest = TypedDict(
    "PluginManifest",
    {
        "$schema": str,
        "name": str,
        "version": NotRequired[str],
        "description": NotRequired[str],
        "author": NotRequired["PluginAuthor"],
        "homepage": NotRequired[str],
        "repository": NotRequired[str],
        "license": NotRequired[str],
        "keywords": NotRequired[list[str]],
        "extensions": NotRequired[dict[str, dict[str, Any]]],
    },
)
"""The parsed `plugin.json`."""


class PluginSkill(TypedDict):
    """A skill from a plugin."""

    name: str
    description: NotRequired[str]


class PluginSkipped(TypedDict):
    """A part of a package that was left out, and why."""

    path: str
    reason: str


class HarnessCreate(TypedDict):
    """A harness's configuration, as it is written."""

    name: NotRequired[str]
    base: str
    default_model: NotRequired[str]
    system_prompt: NotRequired[str]
    mcp_servers: NotRequired[list[McpServer]]
    skills: NotRequired[list[Skill]]
    plugins: NotRequired[list[Plugin]]
    environment: NotRequired[str]
    disabled_tools: NotRequired[list[str]]
    max_step: NotRequired[int | None]
    timeout_seconds: NotRequired[int | None]


class ModelCatalog(TypedDict):
    """Models, by backend."""

    backends: "dict[str, Backend]"


class HarnessModels(TypedDict):
    """The models that one harness can be asked for."""

    harness_id: NotRequired[str]
    backend: NotRequired[str]
    default: NotRequired[str]
    fallback: NotRequired[str]
    models: "list[Model]"


class Model(TypedDict):
    """A model, and whether it can run now."""

    id: str
    label: NotRequired[str]
    backend: NotRequired[str]
    available: bool
    default: NotRequired[bool]


class CreateResponseRequest(TypedDict):
    """A task to run."""

    input: "str | list[InputItem]"
    model: NotRequired[str]
    metadata: NotRequired["RequestMetadata"]
    stream: NotRequired[bool]
    previous_response_id: NotRequired[str | None]
    branch: NotRequired[bool]
    instructions: NotRequired[str]
    store: NotRequired[bool]
    max_output_tokens: NotRequired[int | None]
    max_step: NotRequired[int | None]
    timeout_seconds: NotRequired[int | None]
    tools: NotRequired[list[dict[str, Any]]]
    include: NotRequired[list[str]]
    background: NotRequired[bool]


class Response(TypedDict):
    """A task: its status and all its output so far."""

    id: str
    object: Literal["response"]
    created_at: int
    status: "ResponseStatus"
    error: NotRequired["Error | None"]
    incomplete_details: NotRequired["IncompleteDetails | None"]
    previous_response_id: NotRequired[str | None]
    model: str
    output: "list[AnyOutputItem]"
    store: NotRequired[bool]
    usage: NotRequired["Usage | None"]
    metadata: NotRequired["ResponseMetadata"]


class OutputItem(TypedDict):
    """An item of any type with every field optional; see `AnyOutputItem`."""

    id: NotRequired[str]
    type: str
    status: NotRequired[str]
    role: NotRequired[str]
    content: NotRequired["list[ContentPart]"]
    summary: NotRequired[list[dict[str, Any]]]
    call_id: NotRequired[str]
    name: NotRequired[str]
    arguments: NotRequired[str]
    output: NotRequired[str]
    kind: NotRequired[Literal["choice", "confirm", "free_text", "secret"]]
    prompt: NotRequired[str]
    options: NotRequired["list[InputOption]"]
    expires_at: NotRequired[int]


class InputResponse(TypedDict):
    """Answers an agent's question."""

    type: Literal["input_response"]
    input_request_id: str
    answer: str


class Resume(TypedDict):
    """Picks up a task that was interrupted."""

    type: Literal["resume"]
    note: NotRequired[str]


class InterruptedDetail(TypedDict):
    """What an interrupted task left behind."""

    reason: Literal["interrupted"]
    workspace: NotRequired[Literal["kept", "checkpoint", "lost"]]
    effects_may_repeat: NotRequired[bool]


class ContentPart(TypedDict):
    """A stretch of text in a message or a reasoning summary."""

    type: str
    text: NotRequired[str]
    annotations: NotRequired["list[Annotation]"]


class Annotation(TypedDict):
    """Cites a file that the agent wrote."""

    type: str
    container_id: NotRequired[str]
    file_id: NotRequired[str]
    filename: NotRequired[str]
    download_url: NotRequired[str]
    start_index: NotRequired[int]
    end_index: NotRequired[int]


class Usage(TypedDict):
    """Tokens that a task consumed."""

    input_tokens: NotRequired[int]
    output_tokens: NotRequired[int]
    total_tokens: NotRequired[int]
    cache_read_tokens: NotRequired[int]
    cache_write_tokens: NotRequired[int]


class SessionShare(TypedDict):
    """A link to a session. The URL may be relative to the base URL."""

    id: str
    url: str
    object: NotRequired[str]
    enabled: NotRequired[bool]


class TurnItem(TypedDict):
    """One task of a session, summarised. Its id is the response's."""

    id: str
    status: str
    user: NotRequired[str]
    assistant: NotRequired[str]
    tools: NotRequired[list[dict[str, Any]]]
    files: NotRequired[list[dict[str, Any]]]
    imported: NotRequired[bool]
    created_at: NotRequired[int]
    completed_at: NotRequired[int | None]


class Environment(TypedDict):
    """A project with its installed dependencies. Its times are in milliseconds."""

    id: str
    object: NotRequired[Literal["environment"]]
    name: str
    slug: str
    description: NotRequired[str]
    entry: NotRequired[str]
    status: Literal["empty", "building", "ready", "failed"]
    mount: str
    version: NotRequired[int | None]
    latestVersion: NotRequired[int | None]
    files: NotRequired["EnvironmentSize"]
    packages: NotRequired["list[EnvironmentPackage]"]
    declared: NotRequired["DeclaredPackages"]
    runtime: NotRequired["EnvironmentRuntime"]
    versions: NotRequired["list[EnvironmentVersion]"]
    build: NotRequired["EnvironmentVersion | None"]
    createdAt: NotRequired[int]
    updatedAt: NotRequired[int]


class DeclaredPackage(TypedDict):
    """A package as it was asked for, and as that was understood."""

    spec: str
    name: NotRequired[str]
    version: NotRequired[str]


class EnvironmentPackageCheck(TypedDict):
    """A registry's answer. `exists` is null if there was none."""

    object: NotRequired[Literal["environment.package"]]
    manager: Literal["pip", "npm", "apt"]
    name: str
    spec: str
    exists: bool | None
    latest: NotRequired[str]
    version: NotRequired[str]
    error: NotRequired[str]


class EnvironmentRuntimes(TypedDict):
    """What builds can use on a server."""

    python: NotRequired[list[str]]
    node: NotRequired[list[str]]
    os: NotRequired["OperatingSystem"]
    apt: NotRequired[bool]


class EnvironmentPackage(TypedDict):
    """A package that a build installed."""

    manager: str
    name: str
    version: NotRequired[str]


class EnvironmentVersion(TypedDict):
    """One build, in brief."""

    version: int
    status: Literal["building", "ready", "failed", "unknown"]
    started_at: NotRequired[int | None]
    finished_at: NotRequired[int | None]
    error: NotRequired[str]
    files: NotRequired[int]
    bytes: NotRequired[int]
    packages: NotRequired[int]


class EnvironmentBuild(TypedDict):
    """One build, with its log."""

    id: str
    object: NotRequired[Literal["environment.build"]]
    version: int
    status: Literal["building", "ready", "failed"]
    started_at: NotRequired[int | None]
    finished_at: NotRequired[int | None]
    error: NotRequired[str]
    stage: NotRequired[str]
    log: NotRequired[str]
    packages: NotRequired[list[EnvironmentPackage]]
    files: NotRequired[int]
    bytes: NotRequired[int]


class EnvironmentCreate(TypedDict):
    """An environment's settings, as they are written."""

    name: str
    description: NotRequired[str]
    entry: NotRequired[str]
    packages: NotRequired["PackageSpecs"]
    runtime: NotRequired["RuntimeChoice"]


class EnvironmentList(TypedDict):
    """The caller's environments."""

    environments: list[Environment]


class EnvironmentFileEntry(TypedDict):
    """A source file or folder."""

    path: str
    dir: bool
    bytes: NotRequired[int]
    mtime: NotRequired[int]


class EnvironmentFileList(TypedDict):
    """All the source of an environment."""

    entries: list[EnvironmentFileEntry]
    count: NotRequired[int]
    bytes: NotRequired[int]


class EnvironmentImport(TypedDict):
    """Asks for source from git."""

    git: NotRequired["GitSource"]
    replace: NotRequired[bool]


class EnvironmentImportResult(TypedDict):
    """What an import wrote and what it dropped."""

    written: NotRequired[int]
    skipped: NotRequired[int]
    count: NotRequired[int]
    bytes: NotRequired[int]


class Session(TypedDict):
    """A chain of tasks with one conversation and one workspace."""

    id: str
    object: NotRequired[Literal["session"]]
    harness_id: NotRequired[str]
    branched_from: NotRequired["BranchPoint"]
    environment: NotRequired[str]
    title: NotRequired[str]
    status: NotRequired[str]
    created_at: NotRequired[int]
    updated_at: NotRequired[int]


class SessionList(TypedDict):
    """A page of sessions. The cursor is null on the last."""

    sessions: list[Session]
    next_cursor: NotRequired[str | None]


class File(TypedDict):
    """An upload or an artifact."""

    id: str
    object: NotRequired[Literal["file"]]
    container_id: NotRequired[str]
    filename: str
    bytes: NotRequired[int]
    created_at: NotRequired[int]


class ErrorEnvelope(TypedDict):
    """The body of every refused request."""

    error: "Error"
    detail: NotRequired[str]


class Error(TypedDict):
    """Why a request was refused or a task failed."""

    type: str
    code: str
    message: str
    param: NotRequired[str | None]
    detail: NotRequired[dict[str, Any] | None]


class Event(TypedDict):
    """An event of any type with every field optional; see `StreamEvent`."""

    type: str
    sequence_number: int
    response: NotRequired[Response]
    item: NotRequired[OutputItem]
    part: NotRequired[ContentPart]
    annotation: NotRequired[Annotation]
    delta: NotRequired[str]
    text: NotRequired[str]
    arguments: NotRequired[str]
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    summary_index: NotRequired[int]
    annotation_index: NotRequired[int]
    code: NotRequired[str]
    message: NotRequired[str]
    param: NotRequired[str | None]


class Memory(TypedDict):
    """A node in the tree of memories."""

    id: str
    object: NotRequired[Literal["memory"]]
    name: str
    description: NotRequired[str]
    parent_id: NotRequired[str | None]
    ancestors: NotRequired[list[str]]
    restricted: NotRequired[bool]
    provider: NotRequired[str]
    privileges: "list[MemoryPrivilege]"
    records: NotRequired["MemoryRecordCount"]
    children: NotRequired["MemoryChildCount"]
    createdAt: NotRequired[int]
    updatedAt: NotRequired[int]


class MemoryCreate(TypedDict):
    """A new memory's settings."""

    name: str
    description: NotRequired[str]
    parent_id: NotRequired[str | None]
    restricted: NotRequired[bool]
    provider: NotRequired[str]


class MemoryUpdate(TypedDict):
    """The settings of a memory that can change."""

    name: NotRequired[str]
    description: NotRequired[str]
    restricted: NotRequired[bool]
    parent_id: NotRequired[str | None]


class MemoryList(TypedDict):
    """Some memories."""

    object: NotRequired[Literal["list"]]
    data: NotRequired[list[Memory]]


class MemoryDeleted(TypedDict):
    """Confirms a deletion, and lists the memories that went with it."""

    id: NotRequired[str]
    deleted: NotRequired[bool]
    memories: NotRequired[list[str]]


class Deleted(TypedDict):
    """Confirms that something is gone."""

    id: NotRequired[str]
    deleted: NotRequired[bool]


class FreeObject(TypedDict):
    """An object with any keys."""


class MemoryNeighbour(TypedDict):
    """A parent or a child, in brief."""

    id: NotRequired[str]
    name: NotRequired[str]
    description: NotRequired[str]
    records: NotRequired[dict[str, Any]]
    children: NotRequired[dict[str, Any]]
    privileges: NotRequired["list[MemoryPrivilege]"]


class MemoryGrant(TypedDict):
    """What a member or a group may do in a memory."""

    id: str
    object: NotRequired[Literal["memory.grant"]]
    memory_id: str
    principal: str
    privileges: "list[MemoryPrivilege]"
    inherited: NotRequired[bool]


class MemoryGrantCreate(TypedDict):
    """Asks for a grant."""

    principal: str
    privileges: "list[MemoryPrivilege]"


class MemoryGrantList(TypedDict):
    """The grants that hold in a memory."""

    data: NotRequired[list[MemoryGrant]]


class MemoryReference(TypedDict):
    """A link from one record to another."""

    rel: NotRequired[str]
    memory_id: NotRequired[str]
    record_id: str
    available: NotRequired[bool]


class MemoryRecord(TypedDict):
    """One version of something remembered. Its content is not to be trusted."""

    id: str
    object: NotRequired[Literal["memory.record"]]
    memory_id: str
    type: str
    title: NotRequired[str]
    content: NotRequired["list[MemoryContentPart]"]
    attributes: NotRequired[dict[str, Any]]
    version: NotRequired[int]
    status: NotRequired[Literal["active", "superseded", "forgotten"]]
    supersedes: NotRequired[int | None]
    time: NotRequired["MemoryRecordTime"]
    written_by: NotRequired["MemoryWriter"]
    references: NotRequired[list[MemoryReference]]
    follows: NotRequired["MemoryRecordFollows"]
    trust: Literal["untrusted"]
    closed: NotRequired[list[str]]
    conflicts: NotRequired[list[str]]


class MemoryContentPart(TypedDict):
    """Text or a file in a record."""

    type: str
    text: NotRequired[str]
    text_source: NotRequired[Literal["stated", "derived"]]
    role: NotRequired[Literal["user", "assistant", "system", "tool"]]
    name: NotRequired[str]
    file: NotRequired["MemoryFile"]


class MemoryRecordCreate(TypedDict):
    """A record to write."""

    type: NotRequired[str]
    content: NotRequired[str | list[MemoryContentPart]]
    attributes: NotRequired[dict[str, Any]]
    references: NotRequired[list[MemoryReference]]
    time: NotRequired[dict[str, Any]]
    title: NotRequired[str]


class MemoryRecordRevise(TypedDict):
    """What changes in a record's next version."""

    content: NotRequired[str | list[MemoryContentPart]]
    attributes: NotRequired[dict[str, Any]]
    references: NotRequired[list[MemoryReference]]
    time: NotRequired[dict[str, Any]]
    title: NotRequired[str]


class MemoryRecordList(TypedDict):
    """A page of records."""

    data: NotRequired[list[MemoryRecord]]
    next: NotRequired[str | None]
    job: NotRequired["MemoryJob"]
    parent: NotRequired[MemoryNeighbour]
    children: NotRequired[list[MemoryNeighbour]]


class MemoryObserve(TypedDict):
    """Episodes to add."""

    episodes: "list[MemoryEpisode]"


class MemoryJob(TypedDict):
    """An observation that is handled in the background."""

    object: NotRequired[Literal["memory.job"]]
    id: str
    memory_id: NotRequired[str]
    status: Literal["queued", "running", "pending", "completed", "failed"]
    error: NotRequired[str]
    data: NotRequired[list[MemoryRecord]]
    closed: NotRequired[list[str]]
    conflicts: NotRequired[list[str]]
    usage: NotRequired[dict[str, Any]]
    created_at: NotRequired[int]
    started_at: NotRequired[int | None]
    finished_at: NotRequired[int | None]


class MemoryWriter(TypedDict):
    """Who wrote a record. The server sets it."""

    kind: str
    id: str
    type: NotRequired[Literal["human", "agent"]]
    on_behalf_of: NotRequired[str]
    consolidation_id: NotRequired[str]


class MemoryFilter(TypedDict):
    """Conditions on records."""


class MemoryPrime(TypedDict):
    """The records that an agent starts with."""

    records: list[MemoryRecord]
    tokens: int
    truncated: bool


class MemoryRecallRequest(TypedDict):
    """A search."""

    query: NotRequired[str]
    text: NotRequired[str]
    filters: NotRequired[MemoryFilter]
    types: NotRequired[list[str]]
    as_of: NotRequired[str | None]
    include: NotRequired[Literal["active", "all"]]
    depth: NotRequired[int | None]
    limit: NotRequired[int]


class MemoryRecall(TypedDict):
    """A search's results. `degraded` names the parts that were not met."""

    results: NotRequired["list[MemoryMatch]"]
    parent: NotRequired[MemoryNeighbour]
    children: NotRequired[list[MemoryNeighbour]]
    degraded: list[str]
    abstain: NotRequired[bool]
    rows: NotRequired[list[Any]]


class MemoryGraphRequest(TypedDict):
    """Asks for the records around one."""

    around: NotRequired[str]
    hops: NotRequired[int]
    types: NotRequired[list[str]]
    limit: NotRequired[int]


class MemoryRecordRef(TypedDict):
    """Names a record and its memory."""

    memory_id: NotRequired[str]
    record_id: str


class MemoryGraph(TypedDict):
    """Records, and the references between them."""

    object: NotRequired[Literal["memory.graph"]]
    nodes: "list[MemoryNode]"
    edges: "list[MemoryEdge]"
    truncated: bool
    degraded: NotRequired[list[str]]


class MemoryErase(TypedDict):
    """The records to destroy."""

    record_ids: list[str]


class MemoryErasure(TypedDict):
    """What was destroyed, and what could not be reached."""

    erased: list[str]
    unreachable: list[str]


class MemoryQuery(TypedDict):
    """A query that is stored under a name."""

    name: NotRequired[str]
    description: NotRequired[str]
    params: NotRequired[dict[str, Any]]
    requires: NotRequired[Literal["read", "write"]]
    language: NotRequired[str]
    body: str


class MemoryQueryList(TypedDict):
    """The named queries."""

    data: NotRequired[list[MemoryQuery]]


class MemoryQueryRun(TypedDict):
    """The arguments of a named query."""

    params: NotRequired[dict[str, Any]]


class MemoryFreeQuery(TypedDict):
    """A statement in the provider's own language."""

    language: NotRequired[str]
    statement: str
    params: NotRequired[dict[str, Any]]
    write: NotRequired[bool]


class MemoryOperationResult(TypedDict):
    """What an operation on a record gave."""

    name: NotRequired[str]
    result: NotRequired[Any]


class MemorySnapshot(TypedDict):
    """A named state of a memory."""

    id: str
    object: NotRequired[Literal["memory.snapshot"]]
    memory_id: NotRequired[str]
    name: str
    message: NotRequired[str]
    at: str


class MemorySnapshotCreate(TypedDict):
    """Asks for a snapshot."""

    name: str
    message: NotRequired[str]


class MemorySnapshotList(TypedDict):
    """A memory's snapshots."""

    data: NotRequired[list[MemorySnapshot]]


class MemoryConsolidation(TypedDict):
    """One run that tidies a memory's records."""

    id: str
    object: NotRequired[Literal["memory.consolidation"]]
    memory_id: NotRequired[str]
    status: Literal["queued", "running", "completed", "stopped", "failed"]
    trigger: NotRequired[str]
    started_at: NotRequired[int | None]
    finished_at: NotRequired[int | None]
    read: NotRequired[dict[str, Any]]
    changes: NotRequired[dict[str, Any]]
    usage: NotRequired[dict[str, Any]]
    budget: NotRequired[dict[str, Any]]
    written_by: NotRequired[MemoryWriter]
    error: NotRequired[str]


class MemoryConsolidationStart(TypedDict):
    """Asks for a run, within a budget."""

    budget: NotRequired[dict[str, Any]]


class MemoryConsolidationList(TypedDict):
    """A memory's consolidation runs."""

    data: NotRequired[list[MemoryConsolidation]]


class MemoryProvider(TypedDict):
    """A store for memories, and what it can do."""

    id: str
    isolation: Literal["container", "enforced_filter"]
    derivation: NotRequired[Literal["write_time", "background", "agent", "none"]]
    prime: NotRequired[bool]
    holds: NotRequired[bool]
    observe: NotRequired[dict[str, Any]]
    recall: NotRequired[dict[str, Any]]
    history: NotRequired[dict[str, Any]]
    erase: NotRequired[dict[str, Any]]
    queries: NotRequired[dict[str, Any]]
    graph: NotRequired["MemoryProviderGraph"]
    content: NotRequired["MemoryProviderContent"]


class MemoryProviderList(TypedDict):
    """The server's providers."""

    data: NotRequired[list[MemoryProvider]]


class MemoryType(TypedDict):
    """A type of record."""

    type: str
    core: NotRequired[bool]
    description: NotRequired[str]
    schema: NotRequired[dict[str, Any]]
    text: NotRequired[str]
    operations: NotRequired["list[MemoryOperation]"]


class MemoryTypeList(TypedDict):
    """The types of record that the server knows."""

    data: NotRequired[list[MemoryType]]


class HarnessMemorySettings(TypedDict):
    """How a harness uses its memories."""

    default_memory_id: NotRequired[str | None]
    observe: NotRequired[bool]


class HarnessMemories(TypedDict):
    """The memories that a harness can reach."""

    object: NotRequired[Literal["harness.memories"]]
    principal: str
    default_memory_id: NotRequired[str | None]
    observe: NotRequired[bool]
    data: "list[HarnessMemory]"


class FileDeleted(TypedDict):
    """Confirms that an upload is gone."""

    id: NotRequired[str]
    object: NotRequired[str]
    deleted: NotRequired[bool]


class SessionDeleted(TypedDict):
    """Confirms that a session and all that it held are gone."""

    id: NotRequired[str]
    deleted: NotRequired[bool]


class SharedSession(TypedDict):
    """What the holder of a share link sees."""

    id: NotRequired[str]
    object: NotRequired[str]
    title: NotRequired[str]
    status: NotRequired[str]
    created_at: NotRequired[int]
    updated_at: NotRequired[int]
    turns: NotRequired[list[TurnItem]]


class ResponseCreatedEvent(TypedDict):
    """The task was accepted. Always first."""

    type: Literal["response.created"]
    sequence_number: int
    response: Response


class ResponseInProgressEvent(TypedDict):
    """The harness has begun."""

    type: Literal["response.in_progress"]
    sequence_number: int
    response: Response


class ResponseCompletedEvent(TypedDict):
    """Terminal. The work is done."""

    type: Literal["response.completed"]
    sequence_number: int
    response: Response


class ResponseIncompleteEvent(TypedDict):
    """Terminal. A budget ran out."""

    type: Literal["response.incomplete"]
    sequence_number: int
    response: Response


class ResponseFailedEvent(TypedDict):
    """Terminal. The response's status tells failed from cancelled."""

    type: Literal["response.failed"]
    sequence_number: int
    response: Response


class OutputItemAddedEvent(TypedDict):
    """An item opens. Its fields may still be empty or absent."""

    type: Literal["response.output_item.added"]
    sequence_number: int
    output_index: NotRequired[int]
    item: OutputItem


class OutputItemDoneEvent(TypedDict):
    """An item is whole."""

    type: Literal["response.output_item.done"]
    sequence_number: int
    output_index: NotRequired[int]
    item: "AnyOutputItem"


class ContentPartAddedEvent(TypedDict):
    """A part of a message opens."""

    type: Literal["response.content_part.added"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    part: ContentPart


class ContentPartDoneEvent(TypedDict):
    """A part of a message is whole."""

    type: Literal["response.content_part.done"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    part: ContentPart


class OutputTextDeltaEvent(TypedDict):
    """More text of the answer."""

    type: Literal["response.output_text.delta"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    delta: str


class OutputTextDoneEvent(TypedDict):
    """All the text of one part."""

    type: Literal["response.output_text.done"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    text: str


class OutputTextAnnotationAddedEvent(TypedDict):
    """A file is cited."""

    type: Literal["response.output_text.annotation.added"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    content_index: NotRequired[int]
    annotation_index: NotRequired[int]
    annotation: Annotation


class ReasoningSummaryPartAddedEvent(TypedDict):
    """A part of a reasoning summary opens."""

    type: Literal["response.reasoning_summary_part.added"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    summary_index: NotRequired[int]
    part: ContentPart


class ReasoningSummaryTextDeltaEvent(TypedDict):
    """More text of a reasoning summary."""

    type: Literal["response.reasoning_summary_text.delta"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    summary_index: NotRequired[int]
    delta: str


class ReasoningSummaryPartDoneEvent(TypedDict):
    """A part of a reasoning summary is whole."""

    type: Literal["response.reasoning_summary_part.done"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    summary_index: NotRequired[int]
    part: ContentPart


class FunctionCallArgumentsDeltaEvent(TypedDict):
    """More of a tool call's arguments."""

    type: Literal["response.function_call_arguments.delta"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    delta: str


class FunctionCallArgumentsDoneEvent(TypedDict):
    """All of a tool call's arguments."""

    type: Literal["response.function_call_arguments.done"]
    sequence_number: int
    item_id: NotRequired[str]
    output_index: NotRequired[int]
    arguments: str


class ErrorEvent(TypedDict):
    """Something went wrong. A terminal event still follows."""

    type: Literal["error"]
    sequence_number: int
    code: NotRequired[str | None]
    param: NotRequired[str | None]
    message: str


class UnknownEvent(TypedDict):
    """An event that this version does not define. Skip it."""

    type: str
    sequence_number: int


class MessageItem(TypedDict):
    """What the agent said."""

    type: Literal["message"]
    id: NotRequired[str]
    status: NotRequired[str]
    role: NotRequired[str]
    content: list[ContentPart]


class ReasoningItem(TypedDict):
    """A summary of the agent's thinking."""

    type: Literal["reasoning"]
    id: NotRequired[str]
    status: NotRequired[str]
    summary: list[ContentPart]


class FunctionCallItem(TypedDict):
    """A tool that the agent called, with its arguments as JSON text."""

    type: Literal["function_call"]
    id: NotRequired[str]
    status: NotRequired[str]
    call_id: str
    name: str
    arguments: str


class FunctionCallOutputItem(TypedDict):
    """The result of the call with the same `call_id`."""

    type: Literal["function_call_output"]
    id: NotRequired[str]
    status: NotRequired[str]
    call_id: str
    output: str


class UnknownItem(TypedDict):
    """An item that this version does not define. Skip it."""

    type: str
    id: NotRequired[str]
    status: NotRequired[str]


class InputMessage(TypedDict):
    """One message of the input."""

    type: NotRequired[Literal["message"]]
    role: str
    content: "str | list[InputPart]"


class InputText(TypedDict):
    """Text for the agent."""

    type: Literal["input_text"]
    text: str


class InputFile(TypedDict):
    """A file, as a data URL in `file_data` or as an uploaded `file_id`."""

    type: Literal["input_file"]
    filename: NotRequired[str | None]
    file_data: NotRequired[str | None]
    file_id: NotRequired[str | None]


class InputImage(TypedDict):
    """An image, as a data URL in `image_url` or as an uploaded `file_id`."""

    type: Literal["input_image"]
    image_url: NotRequired[str | None]
    file_id: NotRequired[str | None]


class UnknownInputItem(TypedDict):
    """An item of input that this version does not define."""

    type: str


class UnknownInputPart(TypedDict):
    """A part that this version does not define."""

    type: str


class ResponseNotice(TypedDict):
    """A problem that did not end the task."""

    code: str
    message: str


class InputRequestItem(TypedDict):
    """The agent's question, with which its task ends."""

    type: Literal["input_request"]
    id: str
    status: NotRequired[str]
    kind: "OutputItemKind"
    prompt: str
    options: NotRequired["OutputItemOptions"]
    expires_at: NotRequired[int]


class HarnessList(TypedDict):
    """The caller's harnesses."""

    harnesses: list[Harness]


class HarnessDeleted(TypedDict):
    """Confirms that a harness is gone."""

    id: NotRequired[str]
    deleted: NotRequired[bool]
    sessions: NotRequired[Literal["kept", "retired"]]
    restorableUntil: NotRequired[int]


class EnvironmentDeleted(TypedDict):
    """Confirms that an environment is gone."""

    id: NotRequired[str]
    deleted: NotRequired[Literal[True]]


class EnvironmentFileWritten(TypedDict):
    """Confirms a write."""

    path: NotRequired[str]
    bytes: NotRequired[int]
    dir: NotRequired[bool]


class EnvironmentFileDeleted(TypedDict):
    """Confirms that a path is gone."""

    path: NotRequired[str]
    deleted: NotRequired[bool]


class EnvironmentDirectoryCreate(TypedDict):
    """The folder to make."""

    path: str


class EnvironmentDirectory(TypedDict):
    """Confirms a new folder."""

    path: NotRequired[str]
    dir: NotRequired[Literal[True]]


class EnvironmentVersionList(TypedDict):
    """The versions, and the active one."""

    id: NotRequired[str]
    active: NotRequired[int | None]
    versions: NotRequired[list[EnvironmentVersion]]


class EnvironmentHarnessList(TypedDict):
    """The harnesses that name an environment."""

    id: NotRequired[str]
    harnesses: NotRequired["list[EnvironmentHarness]"]


class ResponseDeleted(TypedDict):
    """Confirms that a response is gone."""

    id: NotRequired[str]
    deleted: NotRequired[bool]


class InputItemList(TypedDict):
    """The input of a task."""

    object: NotRequired[Literal["list"]]
    data: NotRequired[list[dict[str, Any]]]


class TurnList(TypedDict):
    """A session's turns, oldest first."""

    turns: NotRequired[list[TurnItem]]


class ShareRequest(TypedDict):
    """Turns a session's link on or off."""

    enabled: NotRequired[bool]


class SessionCancelled(TypedDict):
    """A session's status after a request to stop it."""

    id: NotRequired[str]
    status: NotRequired[str]


class SessionFileList(TypedDict):
    """A session's artifacts."""

    files: list[File]


class Implementation(TypedDict):
    """The software behind a server."""

    name: NotRequired[str]
    version: NotRequired[str]


class PluginAuthor(TypedDict):
    """Who made a plugin."""

    name: NotRequired[str]
    email: NotRequired[str]
    url: NotRequired[str]


class Backend(TypedDict):
    """The models of one backend."""

    default: str
    models: list[Model]


class RequestMetadata(TypedDict):
    """Selects the harness, and carries the caller's own keys."""

    harness_id: NotRequired[str]
    environment: NotRequired[str]


class IncompleteDetails(TypedDict):
    """Why a task ended `incomplete`."""

    reason: NotRequired[str]


class ResponseMetadata(TypedDict):
    """The session, and how the request was treated."""

    session_id: NotRequired[str]
    branched_from: NotRequired[str]
    environment: NotRequired[str]
    requested_model: NotRequired[str]
    model_fallback: NotRequired[bool]
    model_fallback_reason: NotRequired[str]
    ignored_fields: NotRequired[list[str]]
    voided_input_requests: NotRequired[list[str]]
    uhpkit_notices: NotRequired[list[ResponseNotice]]


class InputOption(TypedDict):
    """One choice in an agent's question."""

    id: str
    label: str


class EnvironmentSize(TypedDict):
    """How much source there is."""

    count: NotRequired[int]
    bytes: NotRequired[int]


class DeclaredPackages(TypedDict):
    """The packages asked for, by manager."""

    pip: NotRequired[list[DeclaredPackage]]
    npm: NotRequired[list[DeclaredPackage]]
    apt: NotRequired[list[DeclaredPackage]]


class EnvironmentRuntime(TypedDict):
    """The interpreter that builds use."""

    python: NotRequired[str]


class OperatingSystem(TypedDict):
    """The system that builds run on."""

    name: NotRequired[str]
    version: NotRequired[str]


class PackageSpecs(TypedDict):
    """The packages to install, by manager."""

    pip: NotRequired[list[str]]
    npm: NotRequired[list[str]]
    apt: NotRequired[list[str]]


class RuntimeChoice(TypedDict):
    """The interpreter to build with."""

    python: NotRequired[str]


class GitSource(TypedDict):
    """A repository, and a branch or tag in it."""

    url: str
    ref: NotRequired[str]


class BranchPoint(TypedDict):
    """The turn that a session was copied from."""

    response_id: str
    session_id: str
    turn: NotRequired[int]


class MemoryRecordCount(TypedDict):
    """How many records a memory holds, if that is known."""

    count: NotRequired[int | None]


class MemoryChildCount(TypedDict):
    """How many children a memory has."""

    count: NotRequired[int]


class MemoryRecordTime(TypedDict):
    """When a record was true, and when it was written."""

    valid_from: NotRequired[str | None]
    valid_to: NotRequired[str | None]
    written_at: NotRequired[str | None]
    invalidated_at: NotRequired[str | None]


class MemoryRecordFollows(TypedDict):
    """What a record is kept in step with."""

    kind: NotRequired[str]
    id: NotRequired[str]
    name: NotRequired[str]


class MemoryFile(TypedDict):
    """A file in a record."""

    id: str
    name: NotRequired[str]
    media_type: NotRequired[str]
    bytes: NotRequired[int]
    version: NotRequired[str]


class MemoryEpisode(TypedDict):
    """Something that happened."""

    content: str | list[MemoryContentPart]
    time: NotRequired["MemoryEpisodeTime"]
    attributes: NotRequired[dict[str, Any]]


class MemoryMatch(TypedDict):
    """A record that a search found."""

    record: MemoryRecord
    memory: "MemoryMatchOrigin"
    score: NotRequired[float | None]
    why: NotRequired[list[str]]


class MemoryNode(TypedDict):
    """A record in a graph."""

    record: MemoryRecord
    memory: "MemoryNodeOrigin"


MemoryEdge = TypedDict(
    "MemoryEdge",
    {
        "from": MemoryRecordRef,
        "to": MemoryRecordRef,
        "rel": NotRequired[str],
        "available": bool,
    },
)
"""A reference between two records."""


class MemoryProviderGraph(TypedDict):
    """Where a provider's entities come from."""

    entities: NotRequired[Literal["derived", "stated", "none"]]


class MemoryProviderContent(TypedDict):
    """The media that a provider takes."""

    media: NotRequired[list[str]]
    bytes: NotRequired[Literal["kept", "referenced"]]
    describes: NotRequired[list[str]]


class MemoryOperation(TypedDict):
    """An operation that a type defines."""

    name: str
    description: NotRequired[str]
    input: NotRequired[dict[str, Any]]
    requires: "MemoryPrivilege"


class HarnessMemory(TypedDict):
    """A memory, and what the harness may do in it."""

    id: str
    name: NotRequired[str]
    privileges: list[Literal["read", "write", "create", "delete"]]
    default: NotRequired[bool]


class EnvironmentHarness(TypedDict):
    """A harness, in brief."""

    id: NotRequired[str]
    name: NotRequired[str]
    base: NotRequired[str]


class MemoryEpisodeTime(TypedDict):
    """When it happened."""

    valid_from: NotRequired[str | None]


class MemoryMatchOrigin(TypedDict):
    """The memory that holds a match."""

    id: str
    name: NotRequired[str]


class MemoryNodeOrigin(TypedDict):
    """The memory that holds a node."""

    id: str
    name: NotRequired[str]


ResponseStatus = TypeAliasType(
    "ResponseStatus",
    Literal["in_progress", "completed", "failed", "incomplete", "cancelled"],
)
"""Where a task stands. Only `in_progress` can change."""

MemoryPrivilege = TypeAliasType(
    "MemoryPrivilege", Literal["read", "write", "create", "delete"]
)
"""One thing that a grant can allow."""

StreamEvent = TypeAliasType(
    "StreamEvent",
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
    | ErrorEvent,
)
"""Any event of a stream. Compare `type` to narrow it."""

AnyOutputItem = TypeAliasType(
    "AnyOutputItem",
    MessageItem
    | ReasoningItem
    | FunctionCallItem
    | FunctionCallOutputItem
    | InputRequestItem,
)
"""Any item of output. Compare `type` to narrow it."""

InputItem = TypeAliasType(
    "InputItem",
    InputMessage | InputText | InputFile | InputImage | InputResponse | Resume,
)
"""A message, or a part that stands for a message of its own."""

InputPart = TypeAliasType("InputPart", InputText | InputFile | InputImage)
"""A part of a message. Compare `type` to narrow it."""

OutputItemKind = TypeAliasType(
    "OutputItemKind", Literal["choice", "confirm", "free_text", "secret"]
)


OutputItemOptions = TypeAliasType("OutputItemOptions", list[InputOption])
