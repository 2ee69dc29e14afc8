"""Prompts for the scripted harness, and ways to follow the tasks that they start."""

from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.wire import text_of

FOREVER = ["sleep", 600]
DESCRIBE = script(["describe"])
ENDLESS = script(["text", "so far"], FOREVER)


def session_of(response):
    return f"/v1/sessions/{response['metadata']['session_id']}"


def reread(wire, response):
    return wire.ok("GET", f"/v1/responses/{response['id']}")


def running(wire, prompt=ENDLESS):
    """A background task that has written some text."""
    response = wire.run(prompt, background=True)
    wait_for(lambda: text_of(reread(wire, response)))
    return response


def ended(wire, response, seconds=20):
    """The response as it is once its task has ended."""
    wait_for(lambda: reread(wire, response)["status"] != "in_progress", seconds)
    return reread(wire, response)


def replay(wire, response_id, after=None):
    """The stored events of a response."""
    headers = {} if after is None else {"last-event-id": str(after)}
    path = f"/v1/responses/{response_id}?stream=true"
    with wire.events("GET", path, headers=headers) as events:
        return list(events)


def streamed_text(events):
    kind = "response.output_text.delta"
    return "".join(event["delta"] for event in events if event["type"] == kind)


def id_after_text(events):
    """The id of a streamed response, once it has said something."""
    response_id = next(events)["response"]["id"]
    next(event for event in events if streamed_text([event]))
    return response_id


def failure_of(response):
    return response["status"], response["error"]["code"]


def resume(wire, response, note=None, **fields):
    item = {"type": "resume"} | ({"note": note} if note else {})
    return wire.submit([item], previous_response_id=response["id"], **fields)


def turns_of(wire, response):
    return wire.ok("GET", f"{session_of(response)}/turns")["turns"]
