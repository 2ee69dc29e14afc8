# uhpkit generated this _operations.py. Do not edit it.
"""The table of operations that the client and the server follow."""

from . import _checks, errors, models
from ._support.api import (
    ApiDescription,
    JsonCodec,
    Multipart,
    Operation,
    RequestBody,
    RequestParameter,
    SecurityScheme,
    Shape,
)
from ._support.json_events import JsonEventsReply
from ._support.reply_forms import BytesReply, JsonReply

API = ApiDescription(
    versions=("2026-08-11", "2026-09-12", "2026-09-28", "2026-10-04", "2026-10-19"),
    default_version="2026-09-28",
    capabilities={
        "streaming": "2026-08-11",
        "sessions": "2026-08-11",
        "cancellation": "2026-08-11",
        "files_input": "2026-08-11",
        "files_output": "2026-08-11",
        "session_listing": "2026-08-11",
        "harness_management": "2026-08-11",
        "harness_retirement": "2026-10-19",
        "session_sharing": "2026-08-11",
        "session_branching": "2026-10-19",
        "idempotency": "2026-08-11",
        "harness_idempotency": "2026-10-19",
        "input_requests": "2026-10-19",
        "resume": "2026-10-19",
        "plugins": "2026-09-12",
        "environments": "2026-09-28",
        "memories": "2026-10-04",
        "input_history": "2026-10-19",
    },
    classes={
        "core": ("streaming", "sessions", "cancellation"),
        "extended": ("files_input", "files_output", "session_listing"),
        "full": ("harness_management",),
    },
    errors={
        "unsupported_protocol_version": errors.UnsupportedProtocolVersionError,
        "invalid_input": errors.InvalidInputError,
        "harness_not_found": errors.HarnessNotFoundError,
        "response_not_found": errors.ResponseNotFoundError,
        "session_not_found": errors.SessionNotFoundError,
        "session_expired": errors.SessionExpiredError,
        "file_not_found": errors.FileNotFoundError,
        "harness_mismatch": errors.HarnessMismatchError,
        "session_busy": errors.SessionBusyError,
        "file_too_large": errors.FileTooLargeError,
        "model_unavailable": errors.ModelUnavailableError,
        "unsupported_base": errors.UnsupportedBaseError,
        "missing_credential": errors.MissingCredentialError,
        "invalid_credential": errors.InvalidCredentialError,
        "insufficient_scope": errors.InsufficientScopeError,
        "rate_limited": errors.RateLimitedError,
        "quota_exhausted": errors.QuotaExhaustedError,
        "preview_unavailable": errors.PreviewUnavailableError,
        "preview_failed": errors.PreviewFailedError,
        "harness_unavailable": errors.HarnessUnavailableError,
        "plugin_not_found": errors.PluginNotFoundError,
        "plugin_conflict": errors.PluginConflictError,
        "plugin_invalid": errors.PluginInvalidError,
        "unsupported_plugin_schema": errors.UnsupportedPluginSchemaError,
        "unsupported_transport": errors.UnsupportedTransportError,
        "environment_not_found": errors.EnvironmentNotFoundError,
        "environment_exists": errors.EnvironmentExistsError,
        "environment_not_ready": errors.EnvironmentNotReadyError,
        "environment_busy": errors.EnvironmentBusyError,
        "environment_invalid": errors.EnvironmentInvalidError,
        "environment_unavailable": errors.EnvironmentUnavailableError,
        "memory_not_found": errors.MemoryNotFoundError,
        "memory_record_not_found": errors.MemoryRecordNotFoundError,
        "memories_not_attached": errors.MemoriesNotAttachedError,
        "memory_forbidden": errors.MemoryForbiddenError,
        "memory_busy": errors.MemoryBusyError,
        "memory_invalid": errors.MemoryInvalidError,
        "memory_unsupported": errors.MemoryUnsupportedError,
        "memory_unavailable": errors.MemoryUnavailableError,
        "harness_busy": errors.HarnessBusyError,
        "idempotency_key_reused": errors.IdempotencyKeyReusedError,
        "input_not_pending": errors.InputNotPendingError,
        "branch_unavailable": errors.BranchUnavailableError,
        "resume_not_pending": errors.ResumeNotPendingError,
        "input_request_expired": errors.InputRequestExpiredError,
        "precondition_failed": errors.PreconditionFailedError,
        "model_not_available": errors.ModelNotAvailableError,
        "input_response_invalid": errors.InputResponseInvalidError,
    },
    security_schemes={
        "bearerAuth": SecurityScheme("bearer"),
    },
)

GET_DISCOVERY: Operation[models.Discovery] = Operation(
    "getDiscovery",
    "GET",
    "/v1/uhp",
    tag="Discovery",
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Discovery)),),
    conformance_class="core",
    public=True,
)

LIST_HARNESSES: Operation[models.HarnessList] = Operation(
    "listHarnesses",
    "GET",
    "/v1/harnesses",
    tag="Harnesses",
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.HarnessList)),),
    conformance_class="core",
)

CREATE_HARNESS: Operation[models.Harness] = Operation(
    "createHarness",
    "POST",
    "/v1/harnesses",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.HarnessCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Harness)),),
    conformance_class="full",
    capability="harness_management",
    null_is_absent=True,
)

GET_HARNESS: Operation[models.Harness] = Operation(
    "getHarness",
    "GET",
    "/v1/harnesses/{harness_id}",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Harness)),),
    conformance_class="core",
)

UPDATE_HARNESS: Operation[models.Harness] = Operation(
    "updateHarness",
    "PUT",
    "/v1/harnesses/{harness_id}",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
        RequestParameter("If-Match", "header", "if_match", _checks.IF_MATCH_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.HarnessCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Harness)),),
    conformance_class="full",
    capability="harness_management",
    null_is_absent=True,
)

DELETE_HARNESS: Operation[models.HarnessDeleted] = Operation(
    "deleteHarness",
    "DELETE",
    "/v1/harnesses/{harness_id}",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.HarnessDeleted)),
    ),
    conformance_class="full",
    capability="harness_management",
)

GET_SKILL_FILES: Operation[models.FileList] = Operation(
    "getSkillFiles",
    "GET",
    "/v1/harnesses/{harness_id}/skills/{skill_name}/files",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
        RequestParameter(
            "skill_name", "path", "skill_name", _checks.SKILL_NAME_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.FileList)),),
    conformance_class="full",
    capability="harness_management",
)

GET_PLUGIN_FILES: Operation[models.FileList] = Operation(
    "getPluginFiles",
    "GET",
    "/v1/harnesses/{harness_id}/plugins/{plugin_name}/files",
    tag="Plugins",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
        RequestParameter(
            "plugin_name", "path", "plugin_name", _checks.PLUGIN_NAME_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.FileList)),),
    conformance_class="full",
    capability="plugins",
    since="2026-09-12",
)

EXPORT_HARNESS_PLUGIN: Operation[models.Plugin] = Operation(
    "exportHarnessPlugin",
    "GET",
    "/v1/harnesses/{harness_id}/plugin",
    tag="Plugins",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Plugin)),),
    conformance_class="full",
    capability="plugins",
    since="2026-09-12",
)

LIST_ENVIRONMENTS: Operation[models.EnvironmentList] = Operation(
    "listEnvironments",
    "GET",
    "/v1/environments",
    tag="Environments",
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentList)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

CREATE_ENVIRONMENT: Operation[models.Environment] = Operation(
    "createEnvironment",
    "POST",
    "/v1/environments",
    tag="Environments",
    body=RequestBody(JsonCodec(models.EnvironmentCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Environment)),),
    conformance_class="full",
    capability="environments",
    null_is_absent=True,
    since="2026-09-28",
)

LIST_ENVIRONMENT_RUNTIMES: Operation[models.EnvironmentRuntimes] = Operation(
    "listEnvironmentRuntimes",
    "GET",
    "/v1/environments/runtimes",
    tag="Environments",
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentRuntimes)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

CHECK_ENVIRONMENT_PACKAGE: Operation[models.EnvironmentPackageCheck] = Operation(
    "checkEnvironmentPackage",
    "GET",
    "/v1/environments/packages/check",
    tag="Environments",
    parameters=(
        RequestParameter(
            "manager", "query", "manager", _checks.MANAGER_PARAMETER, required=True
        ),
        RequestParameter(
            "spec", "query", "spec", _checks.SPEC_PARAMETER, required=True
        ),
    ),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentPackageCheck)
        ),
    ),
    conformance_class="full",
    capability="environments",
    optional=True,
    since="2026-09-28",
)

GET_ENVIRONMENT: Operation[models.Environment] = Operation(
    "getEnvironment",
    "GET",
    "/v1/environments/{environment_id}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Environment)),),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

UPDATE_ENVIRONMENT: Operation[models.Environment] = Operation(
    "updateEnvironment",
    "PUT",
    "/v1/environments/{environment_id}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    body=RequestBody(JsonCodec(models.EnvironmentCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Environment)),),
    conformance_class="full",
    capability="environments",
    null_is_absent=True,
    since="2026-09-28",
)

DELETE_ENVIRONMENT: Operation[models.EnvironmentDeleted] = Operation(
    "deleteEnvironment",
    "DELETE",
    "/v1/environments/{environment_id}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentDeleted)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

LIST_ENVIRONMENT_FILES: Operation[models.EnvironmentFileList] = Operation(
    "listEnvironmentFiles",
    "GET",
    "/v1/environments/{environment_id}/files",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentFileList)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

GET_ENVIRONMENT_FILE: Operation[None] = Operation(
    "getEnvironmentFile",
    "GET",
    "/v1/environments/{environment_id}/files/{path}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter("path", "path", "path", _checks.PATH_PARAMETER, slashes=True),
    ),
    replies=(BytesReply(200, "*/*"),),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

PUT_ENVIRONMENT_FILE: Operation[models.EnvironmentFileWritten] = Operation(
    "putEnvironmentFile",
    "PUT",
    "/v1/environments/{environment_id}/files/{path}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter("path", "path", "path", _checks.PATH_PARAMETER, slashes=True),
    ),
    body=RequestBody(None, binary=True),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentFileWritten)
        ),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

DELETE_ENVIRONMENT_FILE: Operation[models.EnvironmentFileDeleted] = Operation(
    "deleteEnvironmentFile",
    "DELETE",
    "/v1/environments/{environment_id}/files/{path}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter("path", "path", "path", _checks.PATH_PARAMETER, slashes=True),
    ),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentFileDeleted)
        ),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

MAKE_ENVIRONMENT_DIRECTORY: Operation[models.EnvironmentDirectory] = Operation(
    "makeEnvironmentDirectory",
    "POST",
    "/v1/environments/{environment_id}/directories",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    body=RequestBody(JsonCodec(models.EnvironmentDirectoryCreate)),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentDirectory)
        ),
    ),
    conformance_class="full",
    capability="environments",
    null_is_absent=True,
    since="2026-09-28",
)

IMPORT_ENVIRONMENT: Operation[models.EnvironmentImportResult] = Operation(
    "importEnvironment",
    "POST",
    "/v1/environments/{environment_id}/import",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter(
            "replace",
            "query",
            "replace",
            _checks.REPLACE_PARAMETER,
            shape=Shape(("integer",)),
            default=0,
        ),
    ),
    body=RequestBody(JsonCodec(models.EnvironmentImport), binary=True),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentImportResult)
        ),
    ),
    conformance_class="full",
    capability="environments",
    null_is_absent=True,
    since="2026-09-28",
)

BUILD_ENVIRONMENT: Operation[models.EnvironmentBuild] = Operation(
    "buildEnvironment",
    "POST",
    "/v1/environments/{environment_id}/build",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentBuild)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

GET_ENVIRONMENT_BUILD: Operation[models.EnvironmentBuild] = Operation(
    "getEnvironmentBuild",
    "GET",
    "/v1/environments/{environment_id}/builds/{version}",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter(
            "version",
            "path",
            "version",
            _checks.VERSION_PARAMETER,
            shape=Shape(("integer",)),
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.EnvironmentBuild)),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

LIST_ENVIRONMENT_VERSIONS: Operation[models.EnvironmentVersionList] = Operation(
    "listEnvironmentVersions",
    "GET",
    "/v1/environments/{environment_id}/versions",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentVersionList)
        ),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

ACTIVATE_ENVIRONMENT_VERSION: Operation[models.Environment] = Operation(
    "activateEnvironmentVersion",
    "POST",
    "/v1/environments/{environment_id}/versions/{version}/activate",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
        RequestParameter(
            "version",
            "path",
            "version",
            _checks.VERSION_PARAMETER,
            shape=Shape(("integer",)),
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Environment)),),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

LIST_ENVIRONMENT_HARNESSES: Operation[models.EnvironmentHarnessList] = Operation(
    "listEnvironmentHarnesses",
    "GET",
    "/v1/environments/{environment_id}/harnesses",
    tag="Environments",
    parameters=(
        RequestParameter(
            "environment_id", "path", "environment_id", _checks.ENVIRONMENT_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.EnvironmentHarnessList)
        ),
    ),
    conformance_class="full",
    capability="environments",
    since="2026-09-28",
)

LIST_MEMORIES: Operation[models.MemoryList] = Operation(
    "listMemories",
    "GET",
    "/v1/memories",
    tag="Memories",
    parameters=(
        RequestParameter("parent", "query", "parent", _checks.PARENT_PARAMETER),
        RequestParameter("ancestor", "query", "ancestor", _checks.ANCESTOR_PARAMETER),
        RequestParameter(
            "granted",
            "query",
            "granted",
            _checks.GRANTED_PARAMETER,
            shape=Shape(("boolean",)),
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryList)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

CREATE_MEMORY: Operation[models.Memory] = Operation(
    "createMemory",
    "POST",
    "/v1/memories",
    tag="Memories",
    parameters=(
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemoryCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Memory)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

LIST_MEMORY_PROVIDERS: Operation[models.MemoryProviderList] = Operation(
    "listMemoryProviders",
    "GET",
    "/v1/memories/providers",
    tag="Memories",
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryProviderList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

LIST_MEMORY_TYPES: Operation[models.MemoryTypeList] = Operation(
    "listMemoryTypes",
    "GET",
    "/v1/memories/types",
    tag="Memories",
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryTypeList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

GET_MEMORY: Operation[models.Memory] = Operation(
    "getMemory",
    "GET",
    "/v1/memories/{memory_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Memory)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

UPDATE_MEMORY: Operation[models.Memory] = Operation(
    "updateMemory",
    "PUT",
    "/v1/memories/{memory_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryUpdate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Memory)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

DELETE_MEMORY: Operation[models.MemoryDeleted] = Operation(
    "deleteMemory",
    "DELETE",
    "/v1/memories/{memory_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryDeleted)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

LIST_MEMORY_GRANTS: Operation[models.MemoryGrantList] = Operation(
    "listMemoryGrants",
    "GET",
    "/v1/memories/{memory_id}/grants",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryGrantList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

CREATE_MEMORY_GRANT: Operation[models.MemoryGrant] = Operation(
    "createMemoryGrant",
    "POST",
    "/v1/memories/{memory_id}/grants",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryGrantCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryGrant)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

DELETE_MEMORY_GRANT: Operation[models.Deleted] = Operation(
    "deleteMemoryGrant",
    "DELETE",
    "/v1/memories/{memory_id}/grants/{grant_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("grant_id", "path", "grant_id", _checks.GRANT_ID_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Deleted)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

OBSERVE_MEMORY: Operation[models.MemoryRecordList] = Operation(
    "observeMemory",
    "POST",
    "/v1/memories/{memory_id}/observe",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemoryObserve)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecordList)),
        JsonReply(202, "application/json", codec=JsonCodec(models.MemoryRecordList)),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

GET_MEMORY_JOB: Operation[models.MemoryJob] = Operation(
    "getMemoryJob",
    "GET",
    "/v1/memories/{memory_id}/jobs/{job_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("job_id", "path", "job_id", _checks.JOB_ID_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryJob)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

PRIME_MEMORY: Operation[models.MemoryPrime] = Operation(
    "primeMemory",
    "GET",
    "/v1/memories/{memory_id}/prime",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter(
            "budget",
            "query",
            "budget",
            _checks.BUDGET_PARAMETER,
            shape=Shape(("integer",)),
        ),
        RequestParameter(
            "depth",
            "query",
            "depth",
            _checks.DEPTH_PARAMETER,
            shape=Shape(("integer",)),
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryPrime)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

LIST_MEMORY_RECORDS: Operation[models.MemoryRecordList] = Operation(
    "listMemoryRecords",
    "GET",
    "/v1/memories/{memory_id}/records",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("type", "query", "type", _checks.TYPE_PARAMETER),
        RequestParameter("as_of", "query", "as_of", _checks.AS_OF_PARAMETER),
        RequestParameter("include", "query", "include", _checks.INCLUDE_PARAMETER),
        RequestParameter(
            "limit",
            "query",
            "limit",
            _checks.LIMIT_PARAMETER,
            shape=Shape(("integer",)),
        ),
        RequestParameter("cursor", "query", "cursor", _checks.CURSOR_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecordList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

REMEMBER_RECORD: Operation[models.MemoryRecord] = Operation(
    "rememberRecord",
    "POST",
    "/v1/memories/{memory_id}/records",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemoryRecordCreate)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecord)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

GET_MEMORY_RECORD: Operation[models.MemoryRecord] = Operation(
    "getMemoryRecord",
    "GET",
    "/v1/memories/{memory_id}/records/{record_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
        RequestParameter("as_of", "query", "as_of", _checks.AS_OF_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecord)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

REVISE_MEMORY_RECORD: Operation[models.MemoryRecord] = Operation(
    "reviseMemoryRecord",
    "PATCH",
    "/v1/memories/{memory_id}/records/{record_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemoryRecordRevise)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecord)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

FORGET_MEMORY_RECORD: Operation[models.MemoryRecord] = Operation(
    "forgetMemoryRecord",
    "DELETE",
    "/v1/memories/{memory_id}/records/{record_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecord)),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

GET_MEMORY_RECORD_FILE: Operation[None] = Operation(
    "getMemoryRecordFile",
    "GET",
    "/v1/memories/{memory_id}/records/{record_id}/content/{index}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
        RequestParameter(
            "index", "path", "index", _checks.INDEX_PARAMETER, shape=Shape(("integer",))
        ),
        RequestParameter("as_of", "query", "as_of", _checks.AS_OF_PARAMETER),
    ),
    replies=(BytesReply(200, "application/octet-stream"),),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

GET_MEMORY_RECORD_HISTORY: Operation[models.MemoryRecordList] = Operation(
    "getMemoryRecordHistory",
    "GET",
    "/v1/memories/{memory_id}/records/{record_id}/history",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecordList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

OPERATE_MEMORY_RECORD: Operation[models.MemoryOperationResult] = Operation(
    "operateMemoryRecord",
    "POST",
    "/v1/memories/{memory_id}/records/{record_id}/operations/{name}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("record_id", "path", "record_id", _checks.RECORD_ID_PARAMETER),
        RequestParameter("name", "path", "name", _checks.NAME_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.FreeObject)),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.MemoryOperationResult)
        ),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

RECALL_MEMORY: Operation[models.MemoryRecall] = Operation(
    "recallMemory",
    "POST",
    "/v1/memories/{memory_id}/recall",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryRecallRequest)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecall)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

GRAPH_MEMORY: Operation[models.MemoryGraph] = Operation(
    "graphMemory",
    "POST",
    "/v1/memories/{memory_id}/graph",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryGraphRequest)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryGraph)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

ERASE_MEMORY_RECORDS: Operation[models.MemoryErasure] = Operation(
    "eraseMemoryRecords",
    "POST",
    "/v1/memories/{memory_id}/erase",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemoryErase)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryErasure)),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

LIST_MEMORY_QUERIES: Operation[models.MemoryQueryList] = Operation(
    "listMemoryQueries",
    "GET",
    "/v1/memories/{memory_id}/queries",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryQueryList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

DEFINE_MEMORY_QUERY: Operation[models.MemoryQuery] = Operation(
    "defineMemoryQuery",
    "PUT",
    "/v1/memories/{memory_id}/queries/{name}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("name", "path", "name", _checks.NAME_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryQuery)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryQuery)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

RUN_MEMORY_QUERY: Operation[models.MemoryRecall] = Operation(
    "runMemoryQuery",
    "POST",
    "/v1/memories/{memory_id}/queries/{name}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("name", "path", "name", _checks.NAME_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryQueryRun)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecall)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

FREE_MEMORY_QUERY: Operation[models.MemoryRecall] = Operation(
    "freeMemoryQuery",
    "POST",
    "/v1/memories/{memory_id}/query",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryFreeQuery)),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecall)),),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

LIST_MEMORY_SNAPSHOTS: Operation[models.MemorySnapshotList] = Operation(
    "listMemorySnapshots",
    "GET",
    "/v1/memories/{memory_id}/snapshots",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemorySnapshotList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

CREATE_MEMORY_SNAPSHOT: Operation[models.MemorySnapshot] = Operation(
    "createMemorySnapshot",
    "POST",
    "/v1/memories/{memory_id}/snapshots",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
    ),
    body=RequestBody(JsonCodec(models.MemorySnapshotCreate)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemorySnapshot)),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

LIST_MEMORY_CONSOLIDATIONS: Operation[models.MemoryConsolidationList] = Operation(
    "listMemoryConsolidations",
    "GET",
    "/v1/memories/{memory_id}/consolidations",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    replies=(
        JsonReply(
            200, "application/json", codec=JsonCodec(models.MemoryConsolidationList)
        ),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

START_MEMORY_CONSOLIDATION: Operation[models.MemoryConsolidation] = Operation(
    "startMemoryConsolidation",
    "POST",
    "/v1/memories/{memory_id}/consolidations",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
    ),
    body=RequestBody(JsonCodec(models.MemoryConsolidationStart)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryConsolidation)),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

GET_MEMORY_CONSOLIDATION: Operation[models.MemoryConsolidation] = Operation(
    "getMemoryConsolidation",
    "GET",
    "/v1/memories/{memory_id}/consolidations/{run_id}",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("run_id", "path", "run_id", _checks.RUN_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryConsolidation)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

LIST_MEMORY_CONSOLIDATION_CHANGES: Operation[models.MemoryRecordList] = Operation(
    "listMemoryConsolidationChanges",
    "GET",
    "/v1/memories/{memory_id}/consolidations/{run_id}/changes",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("run_id", "path", "run_id", _checks.RUN_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryRecordList)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

REVERT_MEMORY_CONSOLIDATION: Operation[models.MemoryConsolidation] = Operation(
    "revertMemoryConsolidation",
    "POST",
    "/v1/memories/{memory_id}/consolidations/{run_id}/revert",
    tag="Memories",
    parameters=(
        RequestParameter("memory_id", "path", "memory_id", _checks.MEMORY_ID_PARAMETER),
        RequestParameter("run_id", "path", "run_id", _checks.RUN_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.MemoryConsolidation)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

LIST_HARNESS_MEMORIES: Operation[models.HarnessMemories] = Operation(
    "listHarnessMemories",
    "GET",
    "/v1/harnesses/{harness_id}/memories",
    tag="Memories",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.HarnessMemories)),
    ),
    conformance_class="full",
    capability="memories",
    since="2026-10-04",
)

SET_HARNESS_MEMORIES: Operation[models.HarnessMemories] = Operation(
    "setHarnessMemories",
    "PUT",
    "/v1/harnesses/{harness_id}/memories",
    tag="Memories",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    body=RequestBody(JsonCodec(models.HarnessMemorySettings)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.HarnessMemories)),
    ),
    conformance_class="full",
    capability="memories",
    null_is_absent=True,
    invalid_body="memory_invalid",
    since="2026-10-04",
)

LIST_MODELS: Operation[models.ModelCatalog] = Operation(
    "listModels",
    "GET",
    "/v1/models",
    tag="Harnesses",
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.ModelCatalog)),),
    conformance_class="core",
)

LIST_HARNESS_MODELS: Operation[models.HarnessModels] = Operation(
    "listHarnessModels",
    "GET",
    "/v1/harnesses/{harness_id}/models",
    tag="Harnesses",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.HarnessModels)),
    ),
    conformance_class="core",
)

CREATE_RESPONSE: Operation[models.Response] = Operation(
    "createResponse",
    "POST",
    "/v1/responses",
    tag="Tasks",
    parameters=(
        RequestParameter(
            "Idempotency-Key",
            "header",
            "idempotency_key",
            _checks.IDEMPOTENCY_KEY_PARAMETER,
        ),
        RequestParameter(
            "Last-Event-ID",
            "header",
            "last_event_id",
            _checks.LAST_EVENT_ID_PARAMETER,
            shape=Shape(("integer",)),
        ),
    ),
    body=RequestBody(JsonCodec(models.CreateResponseRequest)),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.Response)),
        JsonEventsReply(200, "text/event-stream", codec=JsonCodec(models.StreamEvent)),
    ),
    conformance_class="core",
    stream_flag="stream",
    event_id="sequence_number",
    null_is_absent=True,
)

GET_RESPONSE: Operation[models.Response] = Operation(
    "getResponse",
    "GET",
    "/v1/responses/{response_id}",
    tag="Tasks",
    parameters=(
        RequestParameter(
            "response_id", "path", "response_id", _checks.RESPONSE_ID_PARAMETER
        ),
        RequestParameter(
            "stream",
            "query",
            "stream",
            _checks.STREAM_PARAMETER,
            shape=Shape(("boolean",)),
        ),
        RequestParameter(
            "starting_after",
            "query",
            "starting_after",
            _checks.STARTING_AFTER_PARAMETER,
            shape=Shape(("integer",)),
        ),
        RequestParameter(
            "Last-Event-ID",
            "header",
            "last_event_id",
            _checks.LAST_EVENT_ID_PARAMETER,
            shape=Shape(("integer",)),
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.Response)),
        JsonEventsReply(200, "text/event-stream", codec=JsonCodec(models.StreamEvent)),
    ),
    conformance_class="core",
    stream_flag="stream",
    event_id="sequence_number",
)

DELETE_RESPONSE: Operation[models.ResponseDeleted] = Operation(
    "deleteResponse",
    "DELETE",
    "/v1/responses/{response_id}",
    tag="Tasks",
    parameters=(
        RequestParameter(
            "response_id", "path", "response_id", _checks.RESPONSE_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.ResponseDeleted)),
    ),
    conformance_class="core",
)

GET_RESPONSE_INPUT_ITEMS: Operation[models.InputItemList] = Operation(
    "getResponseInputItems",
    "GET",
    "/v1/responses/{response_id}/input_items",
    tag="Tasks",
    parameters=(
        RequestParameter(
            "response_id", "path", "response_id", _checks.RESPONSE_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.InputItemList)),
    ),
    conformance_class="core",
)

CANCEL_RESPONSE: Operation[models.Response] = Operation(
    "cancelResponse",
    "POST",
    "/v1/responses/{response_id}/cancel",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "response_id", "path", "response_id", _checks.RESPONSE_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Response)),),
    conformance_class="core",
    capability="cancellation",
)

LIST_SESSIONS: Operation[models.SessionList] = Operation(
    "listSessions",
    "GET",
    "/v1/sessions",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "limit",
            "query",
            "limit",
            _checks.LIMIT_PARAMETER_,
            shape=Shape(("integer",)),
            default=20,
        ),
        RequestParameter("cursor", "query", "cursor", _checks.CURSOR_PARAMETER),
        RequestParameter("harness", "query", "harness", _checks.HARNESS_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.SessionList)),),
    conformance_class="extended",
    capability="session_listing",
)

GET_SESSION: Operation[models.Session] = Operation(
    "getSession",
    "GET",
    "/v1/sessions/{session_id}",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.Session)),),
    conformance_class="extended",
    capability="session_listing",
)

DELETE_SESSION: Operation[models.SessionDeleted] = Operation(
    "deleteSession",
    "DELETE",
    "/v1/sessions/{session_id}",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.SessionDeleted)),
    ),
    conformance_class="full",
)

GET_SESSION_TURNS: Operation[models.TurnList] = Operation(
    "getSessionTurns",
    "GET",
    "/v1/sessions/{session_id}/turns",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.TurnList)),),
    conformance_class="extended",
    capability="session_listing",
)

SHARE_SESSION: Operation[models.SessionShare] = Operation(
    "shareSession",
    "POST",
    "/v1/sessions/{session_id}/share",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    body=RequestBody(JsonCodec(models.ShareRequest), required=False),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.SessionShare)),),
    conformance_class="full",
    capability="session_sharing",
    null_is_absent=True,
)

GET_SESSION_SHARE: Operation[models.SessionShare] = Operation(
    "getSessionShare",
    "GET",
    "/v1/sessions/{session_id}/share",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.SessionShare)),),
    conformance_class="full",
    capability="session_sharing",
)

REVOKE_SESSION_SHARE: Operation[models.SessionShare] = Operation(
    "revokeSessionShare",
    "DELETE",
    "/v1/sessions/{session_id}/share",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.SessionShare)),),
    conformance_class="full",
    capability="session_sharing",
)

CANCEL_SESSION: Operation[models.SessionCancelled] = Operation(
    "cancelSession",
    "POST",
    "/v1/sessions/{session_id}/cancel",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.SessionCancelled)),
    ),
    conformance_class="core",
    capability="cancellation",
)

UPLOAD_FILE: Operation[models.File] = Operation(
    "uploadFile",
    "POST",
    "/v1/files",
    tag="Files",
    parameters=(
        RequestParameter(
            "file",
            "multipart",
            "file",
            shape=Shape(("file",)),
            required=True,
            style="content",
        ),
        RequestParameter(
            "purpose",
            "multipart",
            "purpose",
            _checks.PURPOSE_PARAMETER,
            style="content",
            default="user_data",
        ),
    ),
    multipart=Multipart(required=True),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.File)),),
    conformance_class="extended",
    capability="files_input",
)

LIST_SESSION_FILES: Operation[models.SessionFileList] = Operation(
    "listSessionFiles",
    "GET",
    "/v1/sessions/{session_id}/files",
    tag="Files",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.SessionFileList)),
    ),
    conformance_class="extended",
    capability="files_output",
)

DOWNLOAD_SESSION_ARCHIVE: Operation[None] = Operation(
    "downloadSessionArchive",
    "GET",
    "/v1/sessions/{session_id}/files/archive",
    tag="Files",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(BytesReply(200, "application/zip"),),
    conformance_class="extended",
    capability="files_output",
    optional=True,
)

DOWNLOAD_FILE: Operation[None] = Operation(
    "downloadFile",
    "GET",
    "/v1/containers/{container_id}/files/{file_id}/content",
    tag="Files",
    parameters=(
        RequestParameter(
            "container_id", "path", "container_id", _checks.CONTAINER_ID_PARAMETER
        ),
        RequestParameter("file_id", "path", "file_id", _checks.FILE_ID_PARAMETER),
    ),
    replies=(BytesReply(200, "*/*"),),
    conformance_class="extended",
    capability="files_output",
)

PREVIEW_FILE: Operation[None] = Operation(
    "previewFile",
    "GET",
    "/v1/containers/{container_id}/files/{file_id}/pdf",
    tag="Files",
    parameters=(
        RequestParameter(
            "container_id", "path", "container_id", _checks.CONTAINER_ID_PARAMETER
        ),
        RequestParameter("file_id", "path", "file_id", _checks.FILE_ID_PARAMETER),
    ),
    replies=(BytesReply(200, "application/pdf"),),
    conformance_class="extended",
    capability="files_output",
    optional=True,
)

DELETE_TRACE: Operation[models.SessionDeleted] = Operation(
    "deleteTrace",
    "DELETE",
    "/v1/traces/{session_id}",
    tag="Sessions",
    parameters=(
        RequestParameter(
            "session_id", "path", "session_id", _checks.SESSION_ID_PARAMETER
        ),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.SessionDeleted)),
    ),
    conformance_class="full",
    optional=True,
)

FOLLOW_HARNESS_EVENTS: Operation[None] = Operation(
    "followHarnessEvents",
    "GET",
    "/v1/harnesses/{harness_id}/events",
    tag="Tasks",
    parameters=(
        RequestParameter(
            "harness_id", "path", "harness_id", _checks.HARNESS_ID_PARAMETER
        ),
    ),
    replies=(
        JsonEventsReply(200, "text/event-stream", codec=JsonCodec(models.StreamEvent)),
    ),
    conformance_class="core",
    optional=True,
)

GET_SHARED_SESSION: Operation[models.SharedSession] = Operation(
    "getSharedSession",
    "GET",
    "/v1/shares/{share_id}",
    tag="Sessions",
    parameters=(
        RequestParameter("share_id", "path", "share_id", _checks.SHARE_ID_PARAMETER),
    ),
    replies=(
        JsonReply(200, "application/json", codec=JsonCodec(models.SharedSession)),
    ),
    conformance_class="full",
    capability="session_sharing",
    public=True,
)

DELETE_FILE: Operation[models.FileDeleted] = Operation(
    "deleteFile",
    "DELETE",
    "/v1/files/{file_id}",
    tag="Files",
    parameters=(
        RequestParameter("file_id", "path", "file_id", _checks.FILE_ID_PARAMETER),
    ),
    replies=(JsonReply(200, "application/json", codec=JsonCodec(models.FileDeleted)),),
    conformance_class="extended",
    optional=True,
)
