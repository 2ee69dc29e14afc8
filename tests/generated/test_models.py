import subprocess
import sys

import pytest
from pydantic import TypeAdapter, ValidationError

from tests.support import ROOT
from tests.support.stub import RESPONSE
from uhpkit_api import models

EVENTS = TypeAdapter(models.StreamEvent)


def test_absent_differs_from_null():
    response = models.Response.model_validate(RESPONSE)
    assert response.usage is None and response.error is None
    assert response.model_dump() == RESPONSE
    assert TypeAdapter(list[models.Response]).dump_python([response]) == [RESPONSE]
    with pytest.raises(ValidationError):
        models.Response.model_validate(RESPONSE | {"metadata": None})


def test_an_absent_capability_is_false():
    assert not models.Capabilities().streaming


def test_python_uses_attributes_and_the_wire_uses_keys():
    harness = models.Harness(
        id="chrn_1", name="n", base="b", max_step=3, base_label=None
    )
    harness.timeout_seconds = None
    known = {"id": "chrn_1", "name": "n", "base": "b"}
    assert harness.model_dump() == known | {"maxStep": 3, "timeoutSeconds": None}
    twin = models.Harness.model_validate(known | {"max_step": 3})
    assert twin.max_step is None and twin.model_dump() == known | {"max_step": 3}


def test_a_default_is_read_but_not_sent():
    request = models.CreateResponseRequest(input=[models.InputText(text="hi")])
    assert request.store is True
    assert request.model_dump() == {"input": [{"type": "input_text", "text": "hi"}]}


def test_all_eighteen_events_have_a_class_that_needs_its_payload():
    payload = {
        "response": RESPONSE,
        "item": {"type": "reasoning", "summary": []},
        "part": {"type": "output_text"},
        "annotation": {"type": "url_citation"},
        **dict.fromkeys(("delta", "text", "arguments", "message"), "x"),
    }
    tags = [
        branch["properties"]["type"]["const"]
        for name, branch in EVENTS.json_schema()["$defs"].items()
        if name.endswith("Event") and name != "UnknownEvent"
    ]
    classes = set()
    for tag in tags:
        bare = {"type": tag, "sequence_number": 0}
        classes.add(type(EVENTS.validate_python(bare | payload)))
        with pytest.raises(ValidationError):
            EVENTS.validate_python(bare)
    assert len(classes) == 18 and models.UnknownEvent not in classes


def test_what_is_unknown_survives():  # VER-7
    event = {"type": "response.paused", "sequence_number": 3, "delta": {"a": 1}}
    assert EVENTS.validate_python(event).model_dump() == event
    error = {"type": "new_error", "code": "acme_down", "message": "m"}
    newer = RESPONSE | {"output": [{"type": "chart", "content": 7}], "error": error}
    response = models.Response.model_validate(newer)
    assert isinstance(response.output[0], models.UnknownItem)
    assert response.model_dump() == newer


def test_output_text_joins_only_the_text_of_messages():
    def part(text, kind="output_text"):
        return {"type": kind, "text": text}

    output = [
        {"type": "reasoning", "summary": [part("no")], "content": [part("no")]},
        {"type": "message", "content": [part("a"), part("no", "refusal"), part("b")]},
        {"type": "chart", "content": 7},
        {"type": "message", "content": [{"type": "output_text"}, part("c")]},
    ]
    response = models.Response.model_validate(RESPONSE | {"output": output})
    assert response.output_text == "abc" and "output_text" not in response.model_dump()
    assert models.Response.model_validate(RESPONSE).output_text == ""


def test_a_plugin_needs_no_name_on_write():  # PLUG-2
    assert models.Plugin.model_validate({"files": []}).name is None


def test_a_type_checker_narrows_on_type(tmp_path):
    (program := tmp_path / "use.py").write_text("""
from typing import assert_type
from uhpkit_api import models

def show(event: models.StreamEvent) -> None:
    if event.type == "response.output_text.delta":
        assert_type(event.delta, str)
    elif event.type == "response.completed":
        assert_type(event.response.output_text, str)
        for item in event.response.output:
            if item.type == "function_call":
                assert_type(item, models.FunctionCallItem)

models.Harness(id="chrn_1", name="n", base="b", max_step=3)
models.InputText(text="no type needed")
""")
    subprocess.run([sys.executable, "-m", "mypy", program], cwd=ROOT, check=True)
