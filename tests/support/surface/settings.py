"""A server's settings, with their defaults and environment variables."""

import os
from pathlib import Path
from unittest import mock

# No public interface tells a default.
from uhpkit import _settings
from uhpkit_api.errors import ArgumentError


def entries():
    defaults = _load({})
    for name, default in defaults.model_dump().items():
        shown = default.as_posix() if isinstance(default, Path) else default
        yield f"{name}: default {shown!r}"
        for variable in (f"UHP_{name.upper()}", f"UHPKIT_{name.upper()}"):
            if _is_read_from(name, variable, default):
                yield f"{name}: read from {variable}"
    yield from (f"bases.NAME.{key}: key" for key in _settings.BaseEntry.model_fields)


def _load(variables):
    with mock.patch.dict(os.environ, variables, clear=True):
        return _settings.load(None, {})


def _is_read_from(name, variable, default):
    try:
        return getattr(_load({variable: "something"}), name) != default
    except ArgumentError as error:
        return name in str(error)
