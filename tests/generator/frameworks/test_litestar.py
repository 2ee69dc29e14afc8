"""A client that is generated from Litestar's document, against the live app."""

import uuid
from pathlib import Path

import pytest

from tests.generator.frameworks import litestar_app
from tests.support.tools import assert_clean

app = litestar_app.app
DOCUMENT_PATH = "/schema/openapi.json"
POT_ID = uuid.UUID(int=1)


def test_every_operation_is_generated_and_typed(package):
    paths = app.openapi_schema.to_schema()["paths"]
    assert len(package.server.OPERATIONS) == sum(map(len, paths.values()))
    assert "warning" not in package.warnings
    assert_clean(package.folder)


def test_parameters(take):
    assert take("pots_search") == {"limit": 20}
    arguments = {
        "text": "é & ü",
        "clay": "porcelain",
        "limit": 5,
        "since": "2020-01-02",
        "theme": "dark",
    }
    found = take("pots_search", size=[1, 2], x_trace="t", **arguments)
    assert found == {"sizes": [1, 2], "trace": "t", **arguments}


def test_json_bodies(package, take):
    models = package.models
    steps = [models.Ramp(rate=5), models.Hold()]
    firing = models.Firing(
        name="glaze", steps=steps, starts_at="2020-01-02T03:04:05Z", weight=1.5
    )
    fired = take("fire", firing)
    assert [type(each) for each in fired.steps] == [models.Ramp, models.Hold]
    assert (fired.steps[1].minutes, fired.clay, fired.weight) == (10, "stoneware", 1.5)
    assert fired.starts_at == firing.starts_at


def test_statuses(package, take):
    models = package.models
    assert take("pots_pot_id_change", POT_ID, models.Pot(glaze="ash")).size is None
    large = models.Pot(glaze="ash", size="large")
    assert take("pots_pot_id_change", POT_ID, large) == models.Queued(position=3)
    assert take("pots_pot_id_remove", POT_ID) is None
    assert take("shop").location == "/pots"


def test_forms_and_uploads(package, take):
    note = package.models.Note(text="é&", cones=[6, 10], urgent=True)
    assert take("note", note) == note
    upload = package.client.Upload
    assert take("add_photos", caption="c", scan=upload(b"s")) == ["c", "s"]
    both = take("add_photos", caption="c", scan=upload(b"s"), photo=upload(b"p"))
    assert both == ["c", "s", "p"]
    assert take("add_scan", file=upload(b"abc")) == 3


def test_downloads(take):
    assert take("source") == Path(litestar_app.__file__).read_bytes()
    assert take("motto") == b"Mind the heat"


def test_streams(take):
    events = [(each.event, each.data) for each in take("log_stream")]
    assert events == [("note", "ash"), ("note", "salt")]
    assert take("inventory_stream") == [1, 2]


def test_errors(package, take):
    with pytest.raises(
        package.errors.InvalidRequestError, match="No such pot"
    ) as caught:
        take("pots_pot_id_read", uuid.UUID(int=0))
    assert caught.value.model == package.models.PotsPotIdReadNotFoundError(
        status_code=404, detail="No such pot"
    )
    with pytest.raises(package.errors.InvalidRequestError) as caught:
        take("pots_search", limit=101)
    assert caught.value.model.extra[0]["key"] == "limit"


def test_credentials(connect):
    with connect("token") as take:
        assert take("me") == ["Bearer token", None]
    with connect(credentials={"key": "k"}) as take:
        assert take("me") == [None, "k"]


def test_a_webhook_has_a_model(package):
    assert list(package.models.CrackedWebhookRequest.model_fields) == ["glaze"]
