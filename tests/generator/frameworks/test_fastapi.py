"""A client that is generated from FastAPI's document, against the live app."""

import uuid
from pathlib import Path

import pytest

from tests.generator.frameworks import fastapi_app
from tests.support.tools import assert_clean

app = fastapi_app.app
DOCUMENT_PATH = "/openapi.json"


def test_every_operation_is_generated_and_typed(package):
    declared = sum(map(len, app.openapi()["paths"].values()))
    assert len(package.server.OPERATIONS) == declared
    assert "warning" not in package.warnings
    assert_clean(package.folder)


def test_parameters(take):
    assert take("search").model_dump() == {"cone": 6, "glazed": False}
    arguments = {
        "text": "é & ü",
        "clay": "porcelain",
        "cone": 10,
        "glazed": True,
        "since": "2020-01-02",
        "x_trace": "t",
        "x_shelf": ["top"],
        "theme": "dark",
    }
    found = take("search", size=[1, 2], **arguments)
    assert found.model_dump() == {"sizes": [1, 2], **arguments}
    page = take("page", tags=["a,b", "c"])
    assert page.model_dump() == {"limit": 20, "order": "new", "tags": ["a,b", "c"]}
    assert take("read_shelf_shelves_place_get", "top/left") == "top/left"
    assert take("read_shelf_shelves_place_get", "top") is None


def test_json_bodies(package, take):
    models = package.models
    first = models.FiringInput(name="bisque", steps=[])
    steps = [models.Ramp(rate=5), models.Hold()]
    firing = models.FiringInput(
        name="glaze",
        steps=steps,
        shelf=[1, "top"],
        labels=["a"],
        price="1.50",
        starts_at="2020-01-02T03:04:05Z",
        after=first,
    )
    fired = take("fire", firing, notify="https://pottery.example/done")
    assert [type(each) for each in fired.steps] == [models.Ramp, models.Hold]
    assert (fired.step_count, fired.cones, fired.price) == (2, [6], "1.50")
    assert (fired.starts_at, fired.after.name) == (firing.starts_at, "bisque")
    assert take("add_step", models.Hold(minutes=3)).minutes == 3


def test_statuses(package, take):
    models = package.models
    pot = models.Pot(glaze="ash")
    assert take("put_pot", 1, models.BodyPutPot(pot=pot)) == pot
    queued = take("put_pot", 1, models.BodyPutPot(pot=pot, position=2))
    assert queued == models.Queued(position=2)
    assert take("delete_pot", 1) is None
    assert take("shop").location == "/pots"


def test_forms_and_uploads(package, take):
    note, upload = package.models.BodyNote, package.client.Upload
    assert take("note", note(text="a&b")) == ["a&b", None, False]
    assert take("note", note(text="é", cones=[6, 10], urgent=True)) == [
        "é",
        [6, 10],
        True,
    ]
    assert take("add_photos", caption="c", scan=upload(b"s")) == ["c", "s"]
    files = {"photo": upload(b"p"), "others": [upload(b"1"), upload(b"2")]}
    assert take("add_photos", caption="c", scan=upload(b"s"), **files) == list("csp12")


def test_downloads(take):
    assert take("source_download") == Path(fastapi_app.__file__).read_bytes()
    assert take("photo").glaze == "ash"
    assert take("photo_download") == b"\x89PNG"
    assert take("motto") == b"Mind the heat"


def test_streams(package, take):
    models = package.models
    assert [type(each.data) for each in take("watch")] == [models.Ramp, models.Hold]
    assert take("log", models.Pot(glaze="ash")) == [
        models.LogEvent(event="note", id="1", data="ash\nglaze"),
        models.LogEvent(id="2", data="[DONE]"),
    ]
    assert [each.glaze for each in take("inventory")] == ["ash", "salt"]


def test_errors(package, take):
    def refusal(pot_id):
        with pytest.raises(package.errors.InvalidRequestError) as caught:
            take("get_pot", pot_id)
        return caught.value

    missing = refusal(uuid.UUID(int=0))
    assert (missing.status, missing.body) == (404, {"detail": "No such pot"})
    assert "No such pot" in str(missing)
    assert refusal(uuid.UUID(int=1)).model == package.models.Busy(until="noon")
    invalid = refusal("nonsense")
    assert invalid.model.detail[0].loc == ["path", "pot_id"]
    assert "path.pot_id: " in invalid.message


def test_oauth(package, connect, take):
    with pytest.raises(package.errors.AuthenticationError):
        take("me")
    form = package.models.BodyLogIn(username="ann", password="p w")
    with connect(take("log_in", form)["access_token"]) as signed_in:
        assert signed_in("me") == "ann.p w"


def test_keys_and_passwords(connect):
    credentials = {
        "APIKeyHeader": "header",
        "APIKeyQuery": "query",
        "APIKeyCookie": "cookie",
        "HTTPBasic": ("ann", "password"),
    }
    with connect(credentials=credentials) as take:
        for place in ("header", "query", "cookie", "password"):
            assert take(f"by_{place}") == place


def test_a_webhook_has_a_type(package):
    assert package.models.CrackedWebhookRequest.__value__ == list[package.models.Pot]
