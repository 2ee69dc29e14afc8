"""A server whose tasks fail must not pass for one that works."""

import asyncio

import pytest

import uhpkit
from tests.check.faults.core import TASK
from tests.check.faults.injection import on, setting
from tests.check.targets import served
from uhpkit._check.chapters import CHECKS
from uhpkit._check.declarations import count_tasks

WITH_TASKS = [each.name for each in CHECKS if count_tasks([each])]
# A response that failed has a form too.
TRUE_OF_ANY_TASK = {"tasks.response-fields", "tasks.blocking-is-final"}
# These stop a task that is seen to be running, so its own end never comes.
TRUE_OF_A_RUNNING_TASK = {
    "interruptions.cancel-response",
    "interruptions.cancelled-stream",
    "interruptions.cancel-keeps-output",
    "interruptions.cancel-session",
    "interruptions.delete-running-session",
    "isolation.running-tasks",
    "resume.cancelled",
    "branches.running-source",
}


@pytest.mark.parametrize("seconds", [0, 0.3])
def test_no_check_takes_a_failed_task_for_evidence(tmp_path, seconds):
    async def failing(task):
        yield uhpkit.Text("Let me see.")
        (task.workspace / "note.txt").write_text("ok")
        await asyncio.sleep(seconds)
        raise uhpkit.TaskFailed("The provider refused the key.")

    with served(tmp_path, failing) as target:
        report = target.check(*WITH_TASKS)
    passed = {each.name for each in report.results if each.outcome == "pass"}
    assert passed - TRUE_OF_A_RUNNING_TASK == TRUE_OF_ANY_TASK
    evidence = {each.name: each.evidence for each in report.failures}
    assert "The provider refused the key." in evidence["tasks.completes"]


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("sessions.continuation", "previous_response_id"),
        ("streams.numbering", "stream"),
        ("tasks.background", "background"),
        ("tasks.unused-fields-reported", "tools"),
        ("files.inline-input", "file_data"),
        ("files.uploaded-input", "file_id"),
    ],
)
def test_a_kind_of_task_that_alone_fails_is_found(tmp_path, name, field):
    async def agent(task):
        if task.prompt == "fail":
            raise uhpkit.TaskFailed("Not this kind.")
        yield uhpkit.Text("ok")

    @on(TASK)
    async def fault(request, app):
        if f'"{field}"'.encode() not in request.body:
            return await app.forward(request)
        body = request.json | {"input": "fail", "background": False}
        return await app.forward(request.with_json(body))

    with served(tmp_path, agent) as target:
        [failure] = target.check(name, fault=fault).failures
    assert "Not this kind." in failure.evidence


@pytest.mark.parametrize(
    ("fields", "evidence"),
    [
        ({"status": "cancelled"}, "is cancelled"),
        ({"status": "incomplete", "incomplete_details": {"reason": "odd"}}, "odd"),
    ],
)
def test_no_other_ending_counts_as_completing(target, fields, evidence):
    target.expect_failure("tasks.completes", evidence, setting(TASK, **fields))
