"""Serves the stand-in ACP agent, and speaks to it."""

import json
import sys
from contextlib import contextmanager

import uhpkit
from tests.support import acp_stand_in
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire, text_of

COMMAND = [sys.executable, "-I", "-S", acp_stand_in.__file__]


@contextmanager
def served(folder, base, **settings):
    settings |= {"api_key": KEY, "drain_seconds": 0, "allow_hosts": "*.invalid"}
    app = uhpkit.create_app(base, data_dir=folder / "data", sandbox=False, **settings)
    with serving(app) as url, Wire(url, KEY) as wire:
        yield wire


def stand_in(folder, *traits, **options):
    return served(folder, uhpkit.acp_harness([*COMMAND, *traits], **options))


def acts(*steps):
    return json.dumps(steps)


def given(response):
    """What the agent says that it was given, with its prompt's text as `text`."""
    assert response["status"] == "completed", response["error"]
    told = json.loads(text_of(response))
    return told | {"text": told["prompt"][0]["text"]}


def with_notices(wire, prompt, **fields):
    """The final response, and the message of each notice by its code."""
    with wire.streamed(prompt, **fields) as stream:
        events = list(stream)
    notices = {e["code"]: e["message"] for e in events if e["type"] == "error"}
    return events[-1]["response"], notices


def on_harness(wire, base="acp", **config):
    """The metadata that picks a new harness."""
    harness = wire.ok("POST", "/v1/harnesses", json={"base": base, **config})
    return {"harness_id": harness["id"]}


def session_folder(folder, response):
    return folder / "data" / "sessions" / response["metadata"]["session_id"]
