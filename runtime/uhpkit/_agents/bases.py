"""The bases that a server offers: those it is given, and those that its settings name."""

import contextlib
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import uhpkit
from uhpkit._agents.echo import ECHO
from uhpkit._harness_api.base import Base, HarnessFunction
from uhpkit._settings import BaseEntry, Settings
from uhpkit_api.errors import ArgumentError


def gather(
    harnesses: Sequence[HarnessFunction | Base], settings: Settings
) -> list[Base]:
    """Return a base for each harness and each entry in the settings, or else echo."""
    bases = [_as_base(each) for each in harnesses]
    for name, entry in settings.bases.items():
        try:
            # A file's paths are relative to the file, wherever the server starts.
            with contextlib.chdir(settings.files[0].parent if settings.files else "."):
                bases.append(_from_settings(name, entry))
        except ArgumentError as error:
            raise ArgumentError(f"bases.{name}: {error}") from None
    if len({base.name for base in bases}) < len(bases):
        raise ArgumentError("two harnesses have the same name; use Base(..., name=...)")
    return bases or [ECHO]


def _as_base(harness: HarnessFunction | Base) -> Base:
    if isinstance(harness, Base):
        return harness
    name = getattr(harness, "__name__", "agent")
    is_coroutine = inspect.iscoroutinefunction(harness)
    if not callable(harness) or is_coroutine or inspect.isgeneratorfunction(harness):
        raise ArgumentError(
            f"{name} is no harness: write an `async def` that yields updates"
        )
    return Base(harness, name=name)


def _from_settings(name: str, entry: BaseEntry) -> Base:
    options = entry.model_dump(exclude={"python", "command", "acp"}, exclude_none=True)
    if entry.command is not None:
        return uhpkit.command_harness(entry.command, name=name, **options)
    if entry.acp is not None:
        return uhpkit.acp_harness(entry.acp, name=name, **options)
    return replace(_as_base(load(entry.python or "")), name=name, **options)


def load(name: str) -> Any:
    """Import the object that MODULE:ATTR names, looking in the current folder first."""
    module, _, attribute = name.partition(":")
    if not (module and attribute):
        raise ArgumentError(f"write {name!r} as MODULE:ATTR, such as agent:agent")
    sys.path.insert(0, str(Path.cwd()))
    try:
        return pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")
    except ArgumentError:
        raise
    except Exception as error:  # noqa: BLE001  # The user's module can raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        modules = [each for each in frames if each.name == "<module>"]
        where = f" at {modules[-1].filename}:{modules[-1].lineno}" if modules else ""
        problem = f"{type(error).__name__}{where}: {error}"
        raise ArgumentError(f"cannot load {name}: {problem}") from None
