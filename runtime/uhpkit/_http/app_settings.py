"""The settings as keyword arguments, for type checkers and editors."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

_Path: TypeAlias = str | PathLike[str]
_Names: TypeAlias = Sequence[str]
"""A list, or one string with commas."""


class AppSettings(TypedDict, total=False):
    """The keyword arguments of `create_app`. None leaves a setting as it would be."""

    host: str | None
    port: int | None
    data_dir: _Path | None
    database: str | None
    direct_database: str | None
    api_key: str | None
    public_url: str | None
    default_version: str | None
    model_fallback: bool | None
    keep_alive_seconds: float | None
    drain_seconds: float | None
    session_seconds: float | None
    upload_seconds: float | None
    artifacts_gitignore: bool | None
    pages: bool | None
    concurrency: int | None

    oidc_issuer: str | None
    oidc_audience: _Names | None
    oidc_algorithms: _Names | None
    oidc_principal_claim: str | None
    oidc_principal_prefix: str | None
    oidc_keys_seconds: float | None
    max_authentication_seconds: float | None

    log_format: Literal["auto", "json", "text"] | None
    log_level: Literal["info", "warning", "error"] | None
    metrics_token: str | None
    metrics_host: str | None
    metrics_port: int | None
    cors_origins: _Names | None

    bases: Mapping[str, Mapping[str, Any]] | None
    harnesses: Mapping[str, Mapping[str, Any]] | None
    default_harness: str | None
    own_harnesses: bool | None
    encryption_keys: _Names | None
    sandbox: bool | None
    sandbox_env: _Names | None
    sandbox_paths: Sequence[_Path] | None
    sandbox_network: Literal["shared", "allowlist"] | None
    sandbox_hosts: _Names | None
    max_sandbox_memory_bytes: int | None
    max_sandbox_processes: int | None
    max_sandbox_file_bytes: int | None
    max_sandbox_tmp_bytes: int | None
    allow_hosts: _Names | None
    allow_public_hosts: bool | None
    environments: bool | None
    memories: bool | None
    embedder_model: str | None
    embedder_url: str | None
    embedder_key: str | None
    embedder_query_prefix: str | None
    embedder_record_prefix: str | None
    build_env: _Names | None

    max_body_bytes: int | None
    max_json_depth: int | None
    max_json_values: int | None
    max_metadata_bytes: int | None
    max_input_files: int | None
    max_form_parts: int | None
    max_header_bytes: int | None
    max_headers: int | None
    max_header_seconds: float | None
    max_idle_seconds: float | None
    max_stall_seconds: float | None
    max_connections: int | None
    max_open_readers: int | None
    max_upload_bytes: int | None
    max_artifact_bytes: int | None
    max_artifacts: int | None
    max_output_bytes: int | None
    max_state_bytes: int | None
    max_history_bytes: int | None
    max_task_seconds: float | None
    max_environment_bytes: int | None
    max_environment_files: int | None
    max_build_seconds: float | None
    max_build_log_bytes: int | None
    max_memories: int | None
    max_record_bytes: int | None
    max_embedder_seconds: float | None
    max_vector_cache_bytes: int | None
    max_running_builds: int | None
    max_running_tasks: int | None
    max_requests_per_minute: int | None
    max_storage_bytes: int | None
    max_tokens_per_day: int | None
    principals: Mapping[str, Mapping[str, float | None]] | None
