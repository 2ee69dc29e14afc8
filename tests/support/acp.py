"""Serves the stand-in ACP agent, and speaks to it."""

import json
import shlex
import sys
from contextlib import contextmanager

import pytest

import uhpkit
from tests.support import acp_stand_in
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire, text_of
from uhpkit._agents.acp.presets import PRESETS

COMMAND = [sys.executable, "-I", "-S", acp_stand_in.__file__]


@contextmanager
def served(folder, *bases, **settings):
    settings |= {"api_key": KEY, "drain_seconds": 0, "allow_hosts": "*.invalid"}
    app = uhpkit.create_app(*bases, data_dir=folder / "data", sandbox=False, **settings)
    with serving(app) as url, Wire(url, KEY) as wire:
        yield wire


def stand_in(folder, *traits, **options):
    return served(folder, uhpkit.acp_harness([*COMMAND, *traits], **options))


def install_as_presets(folder, monkeypatch, *traits):
    """Put the stand-in on the PATH under each preset's command."""
    folder.mkdir()
    for preset in PRESETS.values():
        program = folder / preset.command[0]
        program.write_text(f"#!/bin/sh\nexec {shlex.join([*COMMAND, *traits])}\n")
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


@contextmanager
def as_every_preset(folder, *traits):
    """Gives a function that runs steps on a base: `acp`, or the name of a preset."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        install_as_presets(folder / "programs", monkeypatch, *traits)
        bases = [uhpkit.acp_harness(each) for each in ([*COMMAND, *traits], *PRESETS)]
    with served(folder, *bases) as wire:

        def run(base, *steps, **fields):
            if "previous_response_id" not in fields:
                fields["metadata"] = on_harness(wire, base)
            return wire.run(acts(*steps) if steps else "Hi", **fields)

        run.wire = wire
        yield run


def call(key, **fields):
    return "update", "tool_call", {"toolCallId": key, "title": "look", **fields}


def progress(key, **fields):
    return "update", "tool_call_update", {"toolCallId": key, **fields}


def words(text):
    return {"type": "text", "text": text}


def chunk(text, message_id=None):
    fields = {"content": words(text), "messageId": message_id}
    return "update", "agent_message_chunk", fields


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
