"""The overlay, server and client of docs/extending.md, generated and run."""

import importlib
import subprocess
import sys
from types import SimpleNamespace

import httpx2
import pytest

from tests.support import BUNDLED, ROOT
from tests.support.generating import generate, save, uhpkit
from tests.support.serving import serving
from tests.test_examples import files_shown
from uhpkit_api import models as stock_models
from uhpkit_api.client import Client as StockClient

FILES = files_shown(ROOT / "docs" / "extending.md")
SOURCES = {"every version": BUNDLED, "one version": BUNDLED[:1]}


@pytest.fixture(scope="module", params=SOURCES)
def acme(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("acme")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    versions = SOURCES[request.param]
    options = ["--protocol-version", *versions] if len(versions) == 1 else []
    options += ["--overlay", folder / "acme.yaml", "--out", folder / "acme_api"]
    result = uhpkit("generate", *options)
    assert result.exit_code == 0 and "warning" not in result.stderr, result.output
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        server, client = map(importlib.import_module, ("acme_server", "acme_client"))
    with serving(server.app) as url:
        yield SimpleNamespace(folder=folder, versions=versions, client=client, url=url)
    for name in [each for each in sys.modules if each.startswith("acme_")]:
        del sys.modules[name]


def test_the_client_calls_the_operation_sends_the_field_and_reads_the_event(
    acme, capsys
):
    acme.client.show_progress(acme.url)
    assert capsys.readouterr().out == "41 tasks left\n100 percent done\n"


def test_the_additions_hold_under_each_version(acme):
    models = acme.client.models
    for version in acme.versions:
        with acme.client.Client(acme.url, "secret", protocol_version=version) as client:
            assert client.get_quota() == models.Quota(tasks_left=41)
            request = models.CreateResponseRequest(input="Hello")
            with client.create_response_stream(request) as events:
                assert list(events) == [
                    models.ProgressEvent(sequence_number=0, percent=10)
                ]
        refused = httpx2.post(
            f"{acme.url}/v1/responses",
            json={"input": "Hello", "acme_priority": 10},
            headers={"Authorization": "Bearer secret", "UHP-Version": version},
        )
        assert refused.json()["error"]["param"] == "acme_priority"


def test_a_stock_client_reads_the_event_as_unknown(acme):
    with StockClient(acme.url, "secret", protocol_version=acme.versions[-1]) as client:
        request = stock_models.CreateResponseRequest(input="Hello")
        with client.create_response_stream(request) as events:
            [event] = events
    assert isinstance(event, stock_models.UnknownEvent)
    assert (str(event.type), event.model_extra) == ("acme.progress", {"percent": 10})


@pytest.mark.parametrize("acme", ["every version"], indirect=True)
def test_the_example_passes_the_type_checker(acme):
    programs = [name for name in FILES if name.endswith(".py")]
    command = [sys.executable, "-m", "mypy", "--strict", *programs]
    subprocess.run(command, cwd=acme.folder, check=True)


def test_only_what_the_overlay_adds_is_under_every_version(tmp_path):
    actions = [
        {
            "target": "$.components.schemas.Capabilities.properties",
            "update": {"acme": {"type": "boolean"}},
        },
        {
            "target": "$.paths",
            "update": {"/v1/memories": {"get": {"summary": "Ours."}}},
        },
    ]
    overlay = save(tmp_path, {"overlay": "1.0.0", "actions": actions}, "overlay.json")
    server = generate(tmp_path, ["--overlay", overlay]).server
    [amended] = [o for o in server.OPERATIONS if o.id == "listMemories"]
    assert amended.since == "2026-10-04"
    app = server.create_app(server.Services(), authenticate=nobody, features=["acme"])
    with serving(app) as url:
        reply = httpx2.get(f"{url}/v1/uhp", headers={"UHP-Version": BUNDLED[0]})
    assert reply.json()["capabilities"]["acme"] is True
    assert "memories" not in reply.json()["capabilities"]


async def nobody(token):
    return None
