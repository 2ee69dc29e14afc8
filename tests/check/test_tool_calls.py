"""The checks in which an agent calls our MCP server."""

import pytest

import uhpkit
from tests.check.faults.core import TASK, in_metadata
from tests.check.faults.injection import (
    changing_json,
    changing_request,
    ignoring,
    on,
    setting,
)
from tests.check.faults.tool_calls import FAULTS, tool_calling_agent
from tests.check.targets import served


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with served(
        tmp_path_factory.mktemp("data"), tool_calling_agent, sandbox=False
    ) as target:
        yield target


def test_our_server_passes(target):
    report = target.check("P-11", "T-12")
    assert [each.outcome for each in report.results] == ["pass", "pass"], report


@pytest.mark.parametrize("name", FAULTS)
def test_a_check_fails_on_its_fault(target, name):
    target.expect_failure(name, *FAULTS[name])


@on(TASK)
async def stopping_late(request, app):
    reply = await ignoring(TASK, "max_step")(request, app)
    reply.body["status"] = "incomplete"
    return reply


def without_results(response):
    response["output"] = [each for each in response["output"] if "output" not in each]


@pytest.mark.parametrize(
    ("name", "evidence", "fault"),
    [
        ("P-11", "did not get the tool's answer", changing_json(TASK, without_results)),
        ("P-11", "the task is failed", setting(TASK, status="failed")),
        ("T-12", "the task is failed", setting(TASK, status="failed")),
        ("T-12", "it took three", stopping_late),
        (
            "T-12",
            "before its one step",
            changing_request(TASK, lambda r: r.with_json(r.json | {"max_step": 0})),
        ),
    ],
)
def test_other_faults_are_told_apart(target, name, evidence, fault):
    target.expect_failure(name, evidence, fault)


def test_a_server_may_say_that_it_ignores_the_budget(target):
    [skip] = target.check("T-12", fault=in_metadata(ignored_fields=["max_step"])).skips
    assert "ignores max_step" in skip.evidence


def test_a_base_may_lack_stdio(tmp_path):
    base = uhpkit.Base(tool_calling_agent, name="remote", transports=["http"])
    with served(tmp_path, base) as target:
        reasons = [each.evidence for each in target.check("P-11", "T-12").skips]
    assert reasons == ["the base remote runs no stdio servers"] * 2
