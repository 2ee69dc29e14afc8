"""A job's stored form, as releases before and after this one write and read it."""

import json

import pytest

from uhpkit import StoreError
from uhpkit._cluster import payload
from uhpkit._tasks.workspace import Attachment

FIRST_VERSION = {
    "owner": ["resp_1", "hsess1", "ann"],
    "request_id": "request-1",
    "harness_id": "chrn_1",
    "base": "echo",
    "config": {"base": "echo", "name": "Echo"},
    "exchanges": [["Hi", "Hello"], ["Bye", ""]],
    "instructions": ["Be brief."],
    "attachments": [["a.bin", 2, "/wA=", None], ["b.txt", 5, "", "uploads/file_1"]],
    "mount": ["henv_1", 3, "project", ""],
    "is_first": True,
    "model": "echo",
    "max_step": None,
    "seconds": 60.0,
    "options": {"temperature": 1},
    "metadata": {"mine": [1]},
    "base_url": "https://uhp.example",
}


def encoded(**changes):
    return json.dumps(FIRST_VERSION | changes).encode()


def test_a_payload_with_no_version_is_read_whole():
    spec = payload.decode(encoded())
    assert spec.ref.principal == "ann" and spec.exchanges[0].answer == "Hello"
    assert spec.attachments[0] == Attachment("a.bin", 2, b"\xff\x00")
    assert spec.hook_data == {"mount": FIRST_VERSION["mount"]}


def test_the_configuration_is_never_written():
    spec = payload.decode(encoded())
    written = json.loads(payload.encode(spec))
    assert "config" not in written
    assert written | {"config": FIRST_VERSION["config"]} == FIRST_VERSION | {
        "version": payload.VERSION,
        "answer": None,
        "is_resumed": False,
    }
    assert payload.decode(payload.encode(spec), spec.config) == spec


def test_a_key_from_a_later_release_does_not_stop_a_job():
    assert payload.decode(encoded(priority=1)).model == "echo"


def test_a_later_version_is_not_run_but_its_task_can_be_ended():
    later = encoded(version=payload.VERSION + 1, config="revision 7")
    with pytest.raises(StoreError, match="upgrade this worker"):
        payload.decode(later)
    assert payload.decode_header(later).ref.response_id == "resp_1"
