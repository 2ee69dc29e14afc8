"""No request that Schemathesis derives from the schemas is a server fault."""

import copy
import itertools
from contextlib import suppress
from unittest import SkipTest

import hypothesis
import schemathesis
from hypothesis import strategies
from hypothesis.errors import Unsatisfiable

import uhpkit
from tests.support import BUNDLED
from tests.support.memories import Memory
from tests.support.processes import KEY
from tests.support.wire import document

VERSION = BUNDLED[-1]
ENDLESS = "/v1/harnesses/{harness_id}/events"


async def agent(task):
    (task.workspace / "a.txt").write_text("a")
    yield uhpkit.Text("ok")


def real_ids(wire):
    harness = wire.ok("POST", "/v1/harnesses", json={"base": "agent"})["id"]
    response = wire.run("hi", metadata={"harness_id": harness})
    session = response["metadata"]["session_id"]
    (cited,) = response["output"][-1]["content"][0]["annotations"]
    memory = Memory.create(wire)
    part = {"type": "file", "file": {"id": cited["file_id"]}}
    return {
        "memory_id": memory.id,
        "record_id": memory.remember([part])["id"],
        "grant_id": memory.grant(harness, "read")["id"],
        "harness_id": harness,
        "response_id": response["id"],
        "session_id": session,
        "share_id": wire.ok("POST", f"/v1/sessions/{session}/share")["id"],
        "container_id": cited["container_id"],
        "file_id": cited["file_id"],
    }


def statuses(wire, operation, mode, ids):
    seen = set()
    has_body = bool(operation.body)

    @hypothesis.settings(
        max_examples=12 if has_body else 4,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(mode), strategies.booleans())
    def send(case, keeps_made_up_ids):
        if case.path_parameters and not keeps_made_up_ids:
            case.path_parameters |= {
                k: ids[k] for k in case.path_parameters.keys() & ids
            }
        headers = {"Authorization": f"Bearer {KEY}", "UHP-Version": VERSION}
        answer = case.call(str(wire.base_url), headers=headers, allow_redirects=False)
        is_preview = answer.status_code == 501 and operation.path.endswith("/pdf")
        assert answer.status_code < 500 or is_preview, case.as_curl_command()
        seen.add(answer.status_code)

    # Some operations take nothing that could be invalid.
    with suppress(Unsatisfiable, SkipTest):
        send()
    return seen


def seen_statuses(wire, make_ids, left_out):
    data = copy.deepcopy(document(VERSION))
    for path in list(data["paths"]):
        if any(each in path for each in (ENDLESS, *left_out)):
            del data["paths"][path]
    data.pop("servers", None)
    schema = schemathesis.openapi.from_dict(data)
    operations = [each.ok() for each in schema.get_all_operations()]
    seen = {operation.label: set() for operation in operations}
    for operation, mode in itertools.product(operations, schemathesis.GenerationMode):
        seen[operation.label] |= statuses(wire, operation, mode, make_ids(wire))
    assert all(seen.values())
    return seen


def test_no_generated_request_is_a_server_fault(start):
    seen = seen_statuses(start(agent), real_ids, ["environments"])
    assert 200 in seen["POST /v1/responses"] & seen["GET /v1/sessions/{session_id}"]
    assert 200 in seen["GET /v1/memories/{memory_id}/records/{record_id}"]
