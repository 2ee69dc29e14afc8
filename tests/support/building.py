"""A response builder with no server around it."""

import json

from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit_api import typed_dicts


def builder(*updates, **limits):
    """A builder that has begun, and has taken these updates without stopping."""
    response = typed_dicts.Response(
        id="resp_1",
        object="response",
        created_at=0,
        status="in_progress",
        error=None,
        incomplete_details=None,
        model="default",
        output=[],
        usage=None,
        metadata={"session_id": "hsess1"},
    )
    building = ResponseBuilder(response, **limits)
    building.begin()
    for update in updates:
        assert building.apply(update) is None
    return building


def events_of(building):
    return [json.loads(event) for event in building.events]
