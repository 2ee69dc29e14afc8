"""Lets `model` choose a harness, as most of OpenAI's clients cannot set `metadata`."""

from collections.abc import Mapping
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._store import harnesses
from uhpkit_api import errors
from uhpkit_openai import models

BYTES_PER_NAME = 256
"""Handling a name takes about as long as parsing this much does."""
_MAX_IDS_IN_AN_ERROR = 5


class HarnessAndModel(NamedTuple):
    """What a value of `model` asks for."""

    harness: harnesses.HarnessRow | None
    """None leaves the harness to the request's metadata, its session or the default."""
    model: str | None
    """None leaves the model to the harness."""


class ModelNames:
    """The values that `model` can have for one principal.

    Each is HARNESS, HARNESS/MODEL or a plain MODEL. HARNESS is a harness's id or name, or
    the name of a base for its oldest harness. A published harness's name means that one,
    whatever else has the name. `default` is the published harness that is the default.
    """

    def __init__(
        self,
        names: Mapping[harnesses.HarnessRow, str],
        bases: Mapping[str, Base],
        default: harnesses.HarnessRow | None,
    ) -> None:
        self.size = len(names) * BYTES_PER_NAME
        self._names = names
        self._bases = bases
        self._oldest: dict[str, harnesses.HarnessRow] = {}
        by_name: dict[str, list[harnesses.HarnessRow]] = {}
        for row, name in names.items():
            self._oldest.setdefault(row.base, row)
            by_name.setdefault(name, []).append(row)
        by_name.pop("", None)
        by_base = {base: [row] for base, row in self._oldest.items()}
        published = {name: [row] for row, name in names.items() if row.published_agent}
        self._named = by_name | by_base | published | {row.id: [row] for row in names}
        self._default = default or self._oldest.get(next(iter(bases)))

    def resolve(self, wanted: str) -> HarnessAndModel:
        """Split a value of `model` into the harness and the model that it names."""
        # Names of harnesses and of models can both hold slashes, so the longest wins.
        matching = [n for n in self._named if wanted == n or wanted.startswith(f"{n}/")]
        if not matching and wanted.startswith("chrn_"):
            raise errors.HarnessNotFoundError(
                "There is no such harness.", param="model"
            )
        if not matching:
            return HarnessAndModel(None, wanted)
        name = max(matching, key=len)
        candidates = self._named[name]
        if len(candidates) > 1:
            ids = ", ".join(row.id for row in candidates[:_MAX_IDS_IN_AN_ERROR])
            raise errors.InvalidInputError(
                f"Several harnesses have that name; use an id as the model: {ids}.",
                param="model",
            )
        return HarnessAndModel(candidates[0], wanted[len(name) + 1 :] or None)

    def list_models(self) -> list[models.Model]:
        """Each harness that can run, and then its models if it has a choice of them."""
        entries = []
        for base in self._bases.values():
            runnable = [each for each in base.models if base.can_run(each)]
            for row in (each for each in self._names if each.base == base.name):
                name = self._name_or_id(row)
                entries.append(_model(name, row))
                if len(base.models) > 1:
                    entries += [_model(f"{name}/{each}", row) for each in runnable]
        return entries

    def get_model(self, wanted: str) -> models.Model:
        """The entry for any value of `model` that would run as it is asked for."""
        harness, model = self.resolve(wanted)
        row = harness or self._default
        base = self._bases.get(row.base) if row else None
        if not (row and base) or (model and not base.can_run(model)):
            raise errors.InvalidRequestError(
                "There is no such harness or model.",
                code="model_not_found",
                status=404,
                param="model",
            )
        return _model(wanted, row)

    def _name_or_id(self, row: harnesses.HarnessRow) -> str:
        name = self._names[row]
        return name if self._named.get(name) == [row] else row.id


def _model(name: str, harness: harnesses.HarnessRow) -> models.Model:
    return models.Model(
        id=name,
        created=harness.created_at // 1000,
        owned_by=harness.base,
        harness_id=harness.id,
    )
