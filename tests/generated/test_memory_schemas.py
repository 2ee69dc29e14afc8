"""What the overlays add to Memories, and the two server options that they need."""

import pytest
from pydantic import ValidationError

from tests.support import BUNDLED
from tests.support.generating import openapi, save, uhpkit
from tests.support.serving import serving
from tests.support.stub import authenticate
from tests.support.wire import Wire, refusal
from uhpkit_api import errors, models, server


class Memories(server.UnimplementedMemories):
    async def create_memory(self, call, *, body, idempotency_key=None):
        return models.Memory(id=idempotency_key, name=call.version, privileges=[])


def app(**options):
    services = server.Services(memories=Memories())
    return server.create_app(services, authenticate=authenticate, **options)


def test_a_record_needs_a_title_or_content():  # GAP-15
    for body in ({"title": "a"}, {"content": "a"}):
        for model in (models.MemoryRecordCreate, models.MemoryRecordRevise):
            assert model.model_validate(body).title == body.get("title")
    with pytest.raises(ValidationError):
        models.MemoryRecordCreate.model_validate({"type": "note"})


def test_a_free_query_may_give_rows_alone():  # GAP-20
    found = models.MemoryRecall.model_validate({"rows": [[1]], "degraded": []})
    assert (found.rows, found.results, found.abstain) == ([[1]], [], False)
    with pytest.raises(ValidationError):
        models.MemoryRecall.model_validate({"degraded": []})


@pytest.mark.parametrize("backported", [[], ["memories"]])
def test_only_a_backported_capability_is_served_under_older_versions(backported):
    options = {"json": {"name": "a"}, "headers": {"idempotency-key": "k"}}  # GAP-17
    with serving(app(backported=backported)) as url, Wire(url, "key") as wire:
        wire.headers["uhp-version"] = BUNDLED[0]
        reported = wire.ok("GET", "/v1/uhp")["capabilities"]
        assert ("memories" in reported) == bool(backported)
        if backported:
            made = wire.ok("POST", "/v1/memories", **options)
            assert (made["id"], made["name"]) == ("k", BUNDLED[0])
        else:
            assert wire.post("/v1/memories", **options).status_code == 404


def test_only_a_capability_can_be_backported():
    with pytest.raises(errors.ArgumentError, match="memory"):
        app(backported=["memory"])


def test_json_that_breaks_the_schema_gets_the_operations_own_error():  # GAP-16
    with serving(app()) as url, Wire(url, "key") as wire:
        wire.headers["uhp-version"] = BUNDLED[-1]
        mistyped = wire.post("/v1/memories", json={"name": 1})
        assert refusal(mistyped) == (422, "memory_invalid")
        assert mistyped.json()["error"]["param"] == "name"
        assert wire.post("/v1/memories", content="{").status_code == 400


def test_that_error_must_be_one_of_the_documents(tmp_path):
    operation = {"operationId": "a", "x-uhp-invalid-body": "absent"}
    operation["responses"] = {"204": {"description": "Done."}}
    spec = save(tmp_path, openapi(paths={"/a": {"post": operation}}))
    result = uhpkit("generate", "--spec", spec, "--out", tmp_path / "api")
    assert result.exit_code and "name a code that x-uhp-errors has" in result.output
