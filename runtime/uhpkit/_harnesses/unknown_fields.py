"""The strict check of a harness's write, which newer protocol versions ask for."""

import difflib
from collections.abc import Collection

from pydantic import BaseModel

from uhpkit._harness_api.base import Base
from uhpkit._harnesses.configuration import in_write_spelling
from uhpkit._harnesses.presentation import PUBLISHED
from uhpkit._util.errors import invalid
from uhpkit_api import errors, models

_MAX_SHOWN_KEY = 100
# NEW-3: what a read holds may be written back, even where it has no effect.
_READABLE = {field.alias or name for name, field in models.Harness.model_fields.items()}


def refuse(
    body: models.HarnessCreate, base: Base, old: models.HarnessCreate | None
) -> None:
    """Refuse an unknown field at any depth, and a model that cannot run (NEW-2)."""
    _refuse_unknown("", body, "a harness", also_known={*_READABLE, PUBLISHED})
    written = in_write_spelling(body)
    servers = "mcp_servers" if "mcp_servers" in body.model_fields_set else "mcpServers"
    for index, server in enumerate(written.mcp_servers or ()):
        _refuse_unknown(f"{servers}.{index}.", server, "an MCP server")
    for index, skill in enumerate(written.skills or ()):
        _refuse_unknown_in_folder(f"skills.{index}.", skill, "a skill")
    # NEW-3: what is derived from a plugin's files is read-only, and is ignored whole.
    for index, plugin in enumerate(written.plugins or ()):
        _refuse_unknown_in_folder(f"plugins.{index}.", plugin, "a plugin")
    model = written.default_model
    is_unchanged = old is not None and model == old.default_model  # GAP-50
    if model and not (is_unchanged or base.any_model or model in base.models):
        raise errors.ModelNotAvailableError(
            "The base does not run that model.",
            param="default_model",
            detail={"available": list(base.models)},
        )


def _refuse_unknown_in_folder(
    prefix: str, folder: models.Skill | models.Plugin, kind: str
) -> None:
    _refuse_unknown(prefix, folder, kind)
    for index, file in enumerate(folder.files or ()):
        _refuse_unknown(f"{prefix}files.{index}.", file, "a file")


def _refuse_unknown(
    prefix: str, given: BaseModel, kind: str, also_known: Collection[str] = ()
) -> None:
    for key in given.model_extra or ():
        if key not in also_known:
            name = key[:_MAX_SHOWN_KEY]
            fields = type(given).model_fields
            known = [field.alias or each for each, field in fields.items()]
            near = difflib.get_close_matches(name, known, 1)
            hint = f"; it is close to '{near[0]}'" if near else ""
            raise invalid(prefix + name, f"is not a field of {kind}{hint}", status=422)
