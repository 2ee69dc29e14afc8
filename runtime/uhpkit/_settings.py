"""A server's settings: arguments, then the environment, then one TOML file."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from uhpkit._util import destinations
from uhpkit._util.urls import is_secure
from uhpkit_api.errors import ArgumentError

_MEBIBYTE = 1024 * 1024
T = TypeVar("T")


def _split(value: object) -> object:
    """Flags and variables give a list as text with commas."""
    if isinstance(value, str):
        return [each.strip() for each in value.split(",") if each.strip()]
    return value


def _check_text_or_variable(value: object) -> object:
    match value:
        case str():
            return value
        case {"env": str(), **others} if not others:
            return value
    raise ValueError('give text, or a variable as { env = "NAME" }')


_TextOrVariable = Annotated[
    str | Mapping[str, str], BeforeValidator(_check_text_or_variable)
]


def _check_issuer(url: str) -> str:
    if not is_secure(url) or set(url) & set("?#@"):
        raise ValueError("give an https URL with no query, or an http one on loopback")
    return url


# Only those with a public key, as an issuer's keys are there for anyone to read.
_Algorithm = Literal[
    "RS256",
    "RS384",
    "RS512",
    "PS256",
    "PS384",
    "PS512",
    "ES256",
    "ES384",
    "ES512",
    "EdDSA",
]


def _check_host(entry: str) -> str:
    destinations.of_entry(entry)
    return entry


_Stored = Annotated[int, Field(gt=0, lt=2**63)]
_DatabaseUrl = Annotated[str, Field(pattern="^postgres(ql)?://")]
_List = Annotated[tuple[T, ...], BeforeValidator(_split)]


class BaseEntry(BaseModel):
    """A base that the settings file declares, as a table under `bases`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    python: str | None = None
    command: str | list[str] | None = None
    acp: str | list[str] | None = None
    label: str | None = None
    models: _List[str] | None = None
    env: _List[str] | None = None
    paths: _List[Path] | None = None
    ask: bool | None = None
    approve: bool | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if [self.python, self.command, self.acp].count(None) != 2:
            raise ValueError("give exactly one of python, command and acp")
        if self.python is not None and (self.env, self.paths) != (None, None):
            raise ValueError("a python base uses sandbox_env and sandbox_paths")
        if self.python is not None and self.ask is not None:
            raise ValueError("ask goes with command or acp; a python base yields Ask")
        if self.acp is None and self.approve is not None:
            raise ValueError("approve goes with acp")
        return self


class McpServerEntry(BaseModel):
    """A published harness's MCP server. `{ env = "NAME" }` stands for a variable's value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    url: _TextOrVariable
    transport: Literal["http", "sse"] = "http"
    enabled: bool = True
    auth: _TextOrVariable | None = None
    headers: Mapping[str, _TextOrVariable] = {}


class HarnessEntry(BaseModel):
    """A harness that is published to every principal, as a table under `harnesses`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base: str
    default_model: str | None = None
    system_prompt: str | None = None
    system_prompt_file: Path | None = None
    skills: _List[Path] = ()
    disabled_skills: _List[str] = ()
    plugins: _List[Path] = ()
    mcp_servers: Mapping[str, McpServerEntry] = {}
    disabled_tools: _List[str] = ()
    max_step: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    timeout_seconds: _Stored | None = None

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if None not in (self.system_prompt, self.system_prompt_file):
            raise ValueError("give system_prompt or system_prompt_file, not both")
        return self


class Limits(BaseModel):
    """The limits that can differ between principals. Read them through `limits_of`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    max_sandbox_memory_bytes: _Stored | None = None
    max_sandbox_processes: Annotated[int, Field(gt=0, lt=2**31)] | None = None
    max_sandbox_file_bytes: _Stored | None = None
    max_sandbox_tmp_bytes: Annotated[int, Field(gt=0, lt=2**62)] | None = None
    max_body_bytes: PositiveInt = 32 * _MEBIBYTE
    max_json_depth: Annotated[int, Field(ge=8, le=128)] = 64
    max_json_values: PositiveInt = 100_000
    max_metadata_bytes: PositiveInt = _MEBIBYTE
    max_input_files: PositiveInt = 1000
    max_form_parts: PositiveInt = 32
    max_open_readers: PositiveInt = 5000
    max_upload_bytes: PositiveInt = 256 * _MEBIBYTE
    max_artifact_bytes: PositiveInt = 1024 * _MEBIBYTE
    max_artifacts: PositiveInt = 10_000
    max_output_bytes: PositiveInt = 64 * _MEBIBYTE
    max_state_bytes: PositiveInt = 16 * _MEBIBYTE
    max_history_bytes: PositiveInt = 64 * _MEBIBYTE
    max_task_seconds: PositiveFloat = 6 * 3600
    max_environment_bytes: PositiveInt = 4 * 1024 * _MEBIBYTE
    max_environment_files: PositiveInt = 100_000
    max_build_seconds: PositiveFloat = 30 * 60
    max_build_log_bytes: Annotated[int, Field(ge=256)] = _MEBIBYTE
    max_memories: PositiveInt = 10_000
    max_record_bytes: PositiveInt = 256 * 1024
    max_embedder_seconds: PositiveFloat = 2
    max_running_builds: PositiveInt = 8
    max_running_tasks: _Stored = 2000
    max_requests_per_minute: PositiveInt | None = None
    max_storage_bytes: _Stored = 50 * 1024 * _MEBIBYTE
    max_tokens_per_day: _Stored | None = None


def _check_own_limits(table: object) -> object:
    """Refuse whatever else a table under `principals` has, and say why."""
    if not isinstance(table, Mapping):
        return table
    for name in sorted(map(str, table.keys() - Limits.model_fields.keys())):
        if name not in Settings.model_fields:
            raise ValueError(f"there is no limit {name!r}{_hint(name, Limits)}")
        reason = "is no limit"
        if name == "max_vector_cache_bytes":
            reason = "bounds a cache that all principals share"
        elif name.startswith("max_"):
            reason = "applies before a request's principal is known"
        raise ValueError(f"{name} {reason}, so it cannot be set for one principal")
    return {name: value for name, value in table.items() if value is not None}


def _hint(name: str, model: type[BaseModel]) -> str:
    near = difflib.get_close_matches(name, model.model_fields, 1)
    return f"; did you mean {near[0]!r}?" if near else ""


_OwnLimits = Annotated[Limits, BeforeValidator(_check_own_limits)]


class Settings(Limits):
    """Every setting of a server or a worker. docs/server.md says what each does."""

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    data_dir: Path = Path(".uhpkit")
    database: _DatabaseUrl | None = Field(default=None, repr=False)
    direct_database: _DatabaseUrl | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    public_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    default_version: str | None = None
    model_fallback: bool = True
    keep_alive_seconds: PositiveFloat = 15
    drain_seconds: NonNegativeFloat = 25
    session_seconds: PositiveFloat | None = None
    upload_seconds: PositiveFloat = 7 * 24 * 3600
    artifacts_gitignore: bool = False
    pages: bool = True
    concurrency: PositiveInt = 200

    oidc_issuer: Annotated[str, AfterValidator(_check_issuer)] | None = None
    oidc_audience: _List[Annotated[str, Field(min_length=1)]] = ()
    oidc_algorithms: Annotated[_List[_Algorithm], Field(min_length=1)] = get_args(
        _Algorithm
    )
    oidc_principal_claim: Annotated[str, Field(min_length=1)] = "sub"
    oidc_principal_prefix: Annotated[str, Field(pattern="^[!-~]{0,32}$")] = "oidc:"
    oidc_keys_seconds: PositiveFloat = 300

    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["info", "warning", "error"] = "info"
    metrics_token: Annotated[str, Field(min_length=1)] | None = Field(None, repr=False)
    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int, Field(ge=0, le=65535)] | None = None
    cors_origins: _List[
        Annotated[str, Field(pattern=r"^(\*|[a-z][a-z0-9+.-]*://[^/\s]+)$")]
    ] = ()

    bases: Mapping[str, BaseEntry] = Field(default={}, repr=False)
    harnesses: Mapping[str, HarnessEntry] = Field(default={}, repr=False)
    default_harness: str | None = None
    own_harnesses: bool = True
    encryption_keys: _List[Annotated[str, Field(min_length=32)]] = Field(
        default=(), repr=False
    )
    sandbox: bool = True
    sandbox_env: _List[str] = Field(default=(), repr=False)
    sandbox_paths: _List[Path] = ()
    sandbox_network: Literal["shared", "allowlist"] = "shared"
    sandbox_hosts: _List[Annotated[str, AfterValidator(_check_host)]] = ()
    allow_hosts: _List[str] = ()
    allow_public_hosts: bool = True
    environments: bool = True
    memories: bool = True
    embedder_model: Annotated[str, Field(pattern=r"^[^\x00]+$")] | None = None
    embedder_url: Annotated[str, Field(pattern=r"^https?://[^\s@?#]+$")] | None = None
    embedder_key: Annotated[str, Field(pattern="^[!-~]+$")] | None = Field(
        None, repr=False
    )
    embedder_query_prefix: str = ""
    embedder_record_prefix: Annotated[str, Field(pattern=r"^[^\x00]*$")] = ""
    build_env: _List[str] = Field(default=(), repr=False)

    max_authentication_seconds: PositiveFloat = 10
    max_header_bytes: Annotated[int, Field(ge=1024)] = 64 * 1024
    max_headers: PositiveInt = 200
    max_header_seconds: PositiveFloat = 20
    max_idle_seconds: PositiveFloat = 75
    max_stall_seconds: PositiveFloat = 60
    max_connections: PositiveInt = 10_000
    max_vector_cache_bytes: PositiveInt = 512 * _MEBIBYTE
    principals: Mapping[str, _OwnLimits] = Field(default={}, repr=False)

    _files: tuple[Path, ...] = PrivateAttr(default=())

    @field_validator("principals")
    @classmethod
    def _inherit_limits(
        cls, principals: Mapping[str, Limits], info: ValidationInfo
    ) -> Mapping[str, Limits]:
        """Give each principal the server's value of every limit that it does not set."""
        shared = {k: v for k, v in info.data.items() if k in Limits.model_fields}
        return {
            name: own.model_copy(update=shared | own.model_dump(exclude_unset=True))
            for name, own in principals.items()
        }

    def limits_of(self, principal: str) -> Limits:
        """Return the limits that apply to a principal's requests, tasks and builds."""
        return self.principals.get(principal, self)

    def allowance_of(self, principal: str) -> int:
        """Return how many bytes a principal may store."""
        return self.limits_of(principal).max_storage_bytes

    @property
    def files(self) -> tuple[Path, ...]:
        """The file that these were read from, if any."""
        return self._files

    def read_from(self, file: Path) -> Self:
        """Note the file that these were read from, and return them."""
        self._files = (file.absolute(),)
        return self

    @property
    def local_concurrency(self) -> int | None:
        """How many tasks a single server runs at once. The default is only a worker's."""
        return self.concurrency if "concurrency" in self.model_fields_set else None

    @property
    def local_url(self) -> str:
        """The server's address on its own machine."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}"


def load(
    file: Path | None, arguments: Mapping[str, Any], *, use_environment: bool = True
) -> Settings:
    """Return the settings, or raise an `ArgumentError` that names the one at fault."""
    given = {name: value for name, value in arguments.items() if value is not None}
    variables = _environment() if use_environment else {}
    values = {**(_read(file) if file else {}), **variables, **given}
    for name in values.keys() - Settings.model_fields.keys():
        raise ArgumentError(f"there is no setting {name!r}{_hint(name, Settings)}")
    try:
        settings = Settings(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(
            map(str, fault["loc"][: 6 if fault["loc"][0] == "harnesses" else 3])
        )
        problem = fault["msg"].removeprefix("Value error, ")
        raise ArgumentError(f"setting {name}: {problem}") from None
    if settings.embedder_url and not settings.embedder_model:
        raise ArgumentError("setting embedder_url: it needs embedder_model as well")
    if settings.oidc_issuer and not settings.oidc_audience:
        raise ArgumentError("setting oidc_issuer: it needs oidc_audience as well")
    if settings.oidc_audience and not settings.oidc_issuer:
        raise ArgumentError("setting oidc_audience: it needs oidc_issuer as well")
    return settings.read_from(file) if file else settings


def _environment() -> dict[str, str]:
    variables = {name: f"UHPKIT_{name.upper()}" for name in Settings.model_fields}
    variables["api_key"] = "UHP_API_KEY"  # The same one that clients read.
    found = {name: os.environ.get(variable) for name, variable in variables.items()}
    return {name: value for name, value in found.items() if value}


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ArgumentError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise ArgumentError(f"{file} is not valid UTF-8 TOML: {error}") from None
    if isinstance(values.get("data_dir"), str):
        values["data_dir"] = file.parent / Path(values["data_dir"]).expanduser()
    if str(values.get("embedder_model")).startswith(("./", "../")):
        values["embedder_model"] = str(
            (file.parent / values["embedder_model"]).resolve()
        )
    paths = _split(values.get("sandbox_paths"))
    if isinstance(paths, list):
        values["sandbox_paths"] = [
            file.parent / Path(str(p)).expanduser() for p in paths
        ]
    return values
