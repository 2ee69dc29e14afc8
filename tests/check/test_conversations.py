"""The checks of questions, resuming, earlier turns, branches and harness keys."""

import logging
import re

import pytest

import uhpkit
from tests.check.faults import conversations
from tests.check.faults.conversations import ARCHIVE, TURNS, ignoring_keys
from tests.check.faults.core import DISCOVERY, TASK
from tests.check.faults.injection import answering, setting
from tests.check.faults.versions import reporting
from tests.check.targets import served
from uhpkit._check.fixtures.prompts import NOT_ASKED, NOT_CALLED

CHAPTERS = ("questions", "resume", "history", "branches", "harness-keys")


def test_our_server_passes_with_an_agent_that_plays_its_part(target, caplog):
    caplog.set_level(logging.INFO, "uhpkit.check")
    report = target.check(*CHAPTERS)
    assert not report.failures, report
    assert [each.name for each in report.skips] == ["harness-keys.ignored"], report
    announced = re.search(r"up to (\d+) tasks", caplog.messages[0])[1]
    assert int(announced) == len(target.app.task_ids)
    assert not [each for each in caplog.messages if each.startswith("Left")]


def test_an_agent_that_never_asks_passes_no_check_of_questions(tmp_path):
    async def agent(task):
        yield uhpkit.Text("Which colour?")

    with served(tmp_path, agent) as target:
        report = target.check("questions", "BRANCH-4")
    assert {each.outcome for each in report.results} == {"skip"}, report
    assert {each.evidence for each in report.results} == {NOT_ASKED, NOT_CALLED}


def test_a_server_without_the_capabilities_gets_no_task(target):
    names = "input_requests resume input_history session_branching harness_idempotency"
    lacking = reporting(**dict.fromkeys(names.split(), False))

    async def fault(request, app):
        chosen = lacking if request.matches(DISCOVERY) else ignoring_keys
        return await chosen(request, app)

    report = target.check(*CHAPTERS, fault=fault)
    judged = [(r.name, r.outcome) for r in report.results if r.outcome != "skip"]
    assert judged == [("harness-keys.ignored", "pass")], report
    assert all("does not report the capability" in r.evidence for r in report.skips)
    assert not target.app.task_ids


@pytest.mark.parametrize(
    ("name", "evidence", "fault"),
    [
        (
            "questions.secret-not-shown",
            "in its own reply",
            conversations.streaming_secret_in_pieces,
        ),
        ("questions.secret-not-shown", "/turns", conversations.leaking_secret(TURNS)),
        (
            "history.imported-turns",
            "has a cost",
            setting("GET /responses/*", usage={"total_tokens": 3}),
        ),
        (
            "branches.copied-turns",
            "has a cost",
            setting("GET /responses/*", usage={"total_tokens": 3}),
        ),
        ("harnesses.not-retired", "answered 500", answering("DELETE /sessions/*", 500)),
    ],
)
def test_other_faults_are_told_apart(target, name, evidence, fault):
    target.expect_failure(name, evidence, fault)


def test_a_question_with_no_item_fails_and_does_not_skip(target):
    fault = conversations.without_items("input_request")
    [failure] = target.check("questions.ends-task", fault=fault).failures
    assert "has no input_request" in failure.evidence


@pytest.mark.parametrize(
    ("name", "fault", "reason"),
    [
        ("branches.files", answering(ARCHIVE, 404), "no archive"),
        (
            "history.imported-turns",
            conversations.with_items(lambda items: items[-1:]),
            "past a limit",
        ),
        (
            "questions.unfit-choice",
            conversations.in_question(lambda item: item.update(kind="free_text")),
            "asked for free_text",
        ),
        ("questions.ends-task", answering(TASK, 429), "a limit was reached"),
    ],
)
def test_what_the_protocol_allows_is_no_failure(target, name, fault, reason):
    [skip] = target.check(name, fault=fault).skips
    assert reason in skip.evidence
