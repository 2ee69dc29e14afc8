"""Harnesses that are too many or too large to read at once are still listed whole."""

import pytest

from tests.support.servers import on_each_deployment
from uhpkit._harnesses import registry

pytestmark = on_each_deployment


@pytest.mark.parametrize("prompt_length", [10, 600_000])
def test_every_page_is_listed_in_order(wire, monkeypatch, prompt_length):
    monkeypatch.setattr(registry, "_HARNESSES_PER_PAGE", 2)
    [default] = wire.ok("GET", "/v1/harnesses")["harnesses"]
    body = {"base": default["base"], "system_prompt": "p" * prompt_length}
    names = [f"number-{number}" for number in range(5)]
    made = [wire.ok("POST", "/v1/harnesses", json=body | {"name": n}) for n in names]
    assert wire.ok("GET", "/v1/harnesses")["harnesses"] == [default, *made]
    models = wire.probe("/openai/v1/models", **wire.headers).json()["data"]
    assert [each["id"] for each in models][1:] == names
