"""An environment's configuration: its stored form, and how a request changes it."""

from typing import Any

from pydantic import BaseModel

from uhpkit._environments.packages import Manager, parse_spec
from uhpkit._environments.sandbox.toolchain import Toolchain
from uhpkit._environments.validation import invalid_field
from uhpkit_api import models

_MAX_SPECS = 500
_MAX_TEXT_LENGTH = 4000


class RuntimeConfig(BaseModel, defer_build=True):
    """The version of Python that an environment asks for. Empty means any."""

    python: str


class EnvironmentConfig(BaseModel, defer_build=True):
    """What the owner of an environment has set. It is stored as JSON."""

    name: str
    description: str = ""
    entry: str = ""
    packages: dict[Manager, list[str]] = {}
    runtime: RuntimeConfig | None = None

    @property
    def python(self) -> str:
        return self.runtime.python if self.runtime else ""

    def to_json(self) -> bytes:
        """Return the stored form, which `model_validate_json` reads."""
        return self.model_dump_json(exclude_none=True).encode()

    def update(self, body: models.EnvironmentCreate, tools: Toolchain) -> None:
        """Apply a request. What it leaves out stays, so that a rename loses nothing."""
        self.name = body.name
        if body.description is not None:
            self.description = _check_length("description", body.description)
        if body.entry is not None:
            self.entry = _check_length("entry", body.entry)
        extra = body.model_extra or {}
        if body.packages:
            self.packages = _parse_packages(body.packages.model_dump(), tools)
        elif "declared" in extra:  # GAP-9: a reply has them under this key.
            self.packages = _parse_packages(extra["declared"], tools)
        if body.runtime:
            python = body.runtime.python or ""
            if python and python not in tools.pythons:
                problem = f"must be one of {list(tools.pythons)}"
                raise invalid_field("runtime.python", problem)
            self.runtime = RuntimeConfig(python=python)


def _check_length(param: str, text: str) -> str:
    if len(text) > _MAX_TEXT_LENGTH:
        raise invalid_field(param, f"may be {_MAX_TEXT_LENGTH} characters at most")
    return text


def _parse_packages(given: Any, tools: Toolchain) -> dict[Manager, list[str]]:
    if not isinstance(given, dict):
        raise invalid_field("declared", "must hold a list for each manager")
    packages = {}
    for manager, specs in given.items():
        if not specs:
            continue
        if manager not in tools.managers:
            problem = "cannot be installed, as this server lacks that manager"
            raise invalid_field(f"packages.{manager[:40]}", problem)
        packages[manager] = _parse_specs(manager, specs)
    return packages


def _parse_specs(manager: Manager, given: object) -> list[str]:
    param = f"packages.{manager}"
    if not isinstance(given, list) or len(given) > _MAX_SPECS:
        raise invalid_field(param, f"must be a list of {_MAX_SPECS} specs at most")
    specs = []
    for index, each in enumerate(given):
        spec = each.get("spec") if isinstance(each, dict) else each
        text = spec if isinstance(spec, str) else ""
        specs.append(parse_spec(manager, text, f"{param}.{index}").text)
    return specs
