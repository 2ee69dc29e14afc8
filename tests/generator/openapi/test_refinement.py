"""A member that an overlay adds to a union needs only to be listed."""

import pytest
from pydantic import TypeAdapter

from tests.support.generating import generate, ref, save

TYPE = {"type": "string", "const": "acme.progress"}
ACTIONS = [
    {
        "target": "$.components.schemas",
        "update": {
            "Progress": {"type": "object", "properties": {"type": TYPE}},
            "ChartKind": {"enum": ["acme.bar", "acme.pie"]},
            "Chart": {"type": "object", "properties": {"type": ref("ChartKind")}},
            "StreamEvent": {"oneOf": [ref("Progress")]},
            "AnyOutputItem": {"oneOf": [ref("Chart")]},
        },
    }
]


@pytest.fixture(scope="module")
def overlay(tmp_path_factory):
    info = {"title": "Acme", "version": "1"}
    document = {"overlay": "1.0.0", "info": info, "actions": ACTIONS}
    return save(tmp_path_factory.mktemp("vendor"), document, "acme.json")


def test_the_unknown_member_gives_way_to_an_added_one(overlay):
    models = generate(overlay.parent, ["--overlay", overlay]).models
    events = TypeAdapter(models.StreamEvent)
    items = TypeAdapter(models.AnyOutputItem)
    progress = {"type": "acme.progress", "sequence_number": 1}

    assert type(events.validate_python(progress)) is models.Progress
    assert (
        events.validate_python(models.Progress(sequence_number=1)).type == TYPE["const"]
    )
    other = events.validate_python(progress | {"type": "acme.other"})
    assert type(other) is models.UnknownEvent
    assert type(items.validate_python({"type": "acme.pie"})) is models.Chart
