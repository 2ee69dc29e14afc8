"""The names of methods that would clash, and of the models of webhooks and callbacks."""

import pytest

from tests.support.generating import generate, json_content, openapi


def holding(key):
    schema = {"type": "object", "properties": {key: {"type": "string"}}}
    return {"description": "", **json_content(schema)}


@pytest.mark.parametrize("order", [list, reversed])
def test_clashing_names_are_settled_whatever_the_order(tmp_path, order):
    ids = {
        "a": "getPot",
        "b": "get_pot",
        "c": "get_pot_2",
        "pot": None,
        "d": "get_pot_download",
    }
    paths = {}
    for key in order(ids):
        reply = holding(key)
        if key == "b":
            reply["content"]["text/csv"] = {}
        named = {"operationId": ids[key]} if ids[key] else {}
        paths[f"/{key}"] = {"get": {**named, "responses": {"200": reply}}}
    package = generate(tmp_path, openapi(paths=paths))
    methods = vars(package.client.Client)
    results = {
        name: method.__annotations__["return"]
        for name, method in methods.items()
        if not name.startswith("_")
    }
    assert "ByteStream" in str(results.pop("get_pot_download_"))
    assert {name: (m.__name__, *m.model_fields) for name, m in results.items()} == {
        "get_pot": ("GetPotReply", "b"),
        "get_pot_2": ("GetPot2Reply", "c"),
        "get_pot_3": ("GetPot3Reply", "a"),
        "get_pot_4": ("GetPot4Reply", "pot"),
        "get_pot_download": ("GetPotDownloadReply", "d"),
    }
    assert package.warnings.count("warning:") == 3


def exchange(**rest):
    responses = {"200": holding("reply"), "410": holding("gone")}
    return {"requestBody": holding("request"), "responses": responses, **rest}


def test_a_document_of_only_webhooks_has_their_models(tmp_path):
    webhooks = {
        "pot.cooled": {"post": exchange(), "put": exchange()},
        "cracked": {"post": exchange(operationId="onCrack")},
    }
    document = openapi(webhooks=webhooks)
    del document["paths"]
    package = generate(tmp_path, document)
    for stem in ("PotCooledWebhook", "PotCooledWebhookPut", "CrackedWebhook"):
        assert list(getattr(package.models, f"{stem}Request").model_fields) == [
            "request"
        ]
        assert list(getattr(package.models, f"{stem}Reply").model_fields) == ["reply"]
        assert list(getattr(package.models, f"{stem}GoneReply").model_fields) == [
            "gone"
        ]
    assert package.server.create_app(package.server.Services()).routes


def test_an_operation_with_callbacks_and_no_success_is_generated(tmp_path):
    operation = {
        "operationId": "fire",
        "callbacks": {"done": {"{$request.query.url}": {"post": exchange()}}},
        "responses": {"404": {"description": ""}},
    }
    package = generate(tmp_path, openapi(paths={"/a": {"post": operation}}))
    assert package.client.Client.fire.__annotations__["return"] is None
    assert list(package.models.FireDoneCallbackRequest.model_fields) == ["request"]
    assert "no success" in package.warnings
