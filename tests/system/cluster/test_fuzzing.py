"""Schemathesis again, on PostgreSQL and with environments."""

from tests.http.test_schemathesis import agent, real_ids, seen_statuses
from tests.support.projects import Project

# These would ask a registry or a git host for names that were made up.
REACHING_OUT = ("/packages/check", "/import", "/build")


def test_no_generated_request_is_a_server_fault(start):
    def ids(wire):
        project = Project(wire, next(names), files={"a": "a"})
        return real_ids(wire) | {"environment_id": project.id, "path": "a"}

    names = (f"project {n}" for n in range(1000))
    seen = seen_statuses(start(agent, sandbox=True), ids, REACHING_OUT)
    assert 200 in seen["POST /v1/environments"] & seen["POST /v1/responses"]
