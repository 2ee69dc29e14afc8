import asyncio
import logging
from dataclasses import replace

import pytest

import uhpkit
from tests.check.faults.core import ANY, CREATE_HARNESS, DISCOVERY, SHARE, TASK
from tests.check.faults.injection import (
    InjectedReply,
    answering,
    changing_json,
    changing_request,
    ignoring,
    on,
    setting,
    setting_header,
)
from tests.check.faults.versions import in_turn, reporting, retiring, without_etags
from tests.check.targets import served
from tests.support.processes import KEY
from tests.support.wire import Wire


def outcomes(report):
    return [each.outcome for each in report.results]


def sessions(target):
    target.app.set_fault(None)
    with Wire(target.url, KEY) as wire:
        return wire.ok("GET", "/v1/sessions")["sessions"]


def test_checks_are_picked_by_name_chapter_rule_or_official_id(target):
    report = target.check("errors.envelope", "access", "VER-5", "H-03")
    assert [each.name for each in report.results] == [
        "discovery.class-capabilities",
        "access.no-token",
        "access.bad-token",
        "access.token-not-echoed",
        "errors.envelope",
        "harnesses.model-catalogue",
    ]


def test_what_cannot_run_skips_with_its_reason_and_costs_no_task(target, caplog):
    caplog.set_level(logging.INFO, "uhpkit.check")
    fault = changing_json(DISCOVERY, lambda b: b["capabilities"].pop("idempotency"))
    report = target.check(
        "idempotency.later", "isolation.responses", fault=fault, second_api_key=None
    )
    assert [each.evidence for each in report.skips] == [
        "the server does not report the capability idempotency",
        "it needs a second principal's API key",
    ]
    assert "up to 0 tasks" in caplog.messages[0] and not target.app.task_ids


def test_a_task_that_ends_too_soon_proves_nothing(target):
    @on(TASK)
    async def instant(request, app):
        async def replay(events):
            for event in events:
                yield event

        reply = await app.forward(request.with_json(request.json | {"input": "x"}))
        if reply.events:
            reply.events = replay([each async for each in reply.events])
        return reply

    names = "interruptions", "tasks.time-budget", "streams.progressive"
    report = target.check(*names, "isolation.running-tasks", fault=instant)
    judged = [each.name for each in report.results if each.outcome != "skip"]
    assert judged == ["interruptions.cancel-finished"], report


@pytest.mark.parametrize(
    ("name", "fault", "reason"),
    [
        ("tasks.usage", answering(TASK, 429), "a limit was reached"),
        ("files.download", setting("GET /sessions/*/files", files=[]), "wrote no file"),
        (
            "interruptions.reattach",
            changing_request(
                "GET /responses/*",
                lambda r: replace(r, query="").with_header("last-event-id", None),
            ),
            "which is allowed",
        ),
        ("discovery.no-memories", reporting(memories=True), "has memories"),
        ("harnesses.stale-etag", without_etags, "sends no ETag"),
        ("harnesses.work-outlives-harness", retiring, "retires sessions"),
        (
            "harnesses.unknown-field",
            setting(DISCOVERY, versions=["2026-10-04"]),
            "from 2026-10-19",
        ),
        (
            "environments.all-or-none",
            setting(DISCOVERY, versions=["2026-09-12"]),
            "from 2026-09-28",
        ),
        (
            "sessions.turn-times",
            in_turn(lambda t: t.pop("created_at")),
            "only recommended",
        ),
    ],
)
def test_what_the_protocol_allows_is_no_failure(target, name, fault, reason):
    [skip] = target.check(name, fault=fault).skips
    assert reason in skip.evidence


def test_a_base_may_keep_any_model_as_its_default_but_not_claim_to_run_it(tmp_path):
    async def agent(task):
        yield uhpkit.Text(task.model)

    with served(tmp_path, uhpkit.Base(agent, name="any", any_model=True)) as target:
        [skip] = target.check("harnesses.unknown-default-model").skips
        [failure] = target.check("tasks.unknown-model").failures
    assert "any model" in skip.evidence
    assert "says that uhpkit-no-such-model ran" in failure.evidence


def test_a_hang_or_a_crash_fails_only_its_own_check(target):
    async def fault(request, app):
        if request.matches("GET /models"):
            await asyncio.sleep(2)
        return await setting("GET /harnesses", harnesses=[7])(request, app)

    report = target.check("H-02", "H-03", "F-02", fault=fault, timeout=1)
    assert outcomes(report) == ["fail", "fail", "pass"]
    assert "unexpected form" in report.results[0].evidence
    assert report.results[1].evidence == "no result within 1 seconds"


@pytest.mark.parametrize("body", [b"<html>", {"versions": 1, "capabilities": []}])
def test_broken_discovery_is_a_finding(target, body):
    report = target.check("D-01", "E-01", "P-01", fault=answering(DISCOVERY, 200, body))
    assert outcomes(report) == ["fail", "pass", "skip"]


def test_the_newest_version_that_the_checks_know_is_asked_for(target):
    fault = setting(DISCOVERY, versions=["2026-08-11", "2099-01-01", "2026-09-12"])
    assert outcomes(target.check("E-01", fault=fault)) == ["pass"]
    assert target.app.requests[-1].headers["uhp-version"] == "2026-09-12"


def test_tasks_run_on_the_chosen_harness(target):
    with Wire(target.url, KEY) as wire:
        chosen = wire.ok("POST", "/v1/harnesses", json={"base": "paced"})["id"]
        report = target.check("T-01", "sessions.harness-mismatch", harness_id=chosen)
        first = next(each for each in target.app.requests if each.matches(TASK))
        wire.ok("DELETE", f"/v1/harnesses/{chosen}")
    assert outcomes(report) == ["pass", "pass"]
    assert first.json["metadata"] == {"harness_id": chosen}


@pytest.mark.parametrize("form", ["http://{}/v1/shares/x", "//{}/v1/shares/x"])
def test_a_link_to_another_origin_is_not_followed(target, echo_target, form):
    url = form.format(echo_target.url.removeprefix("http://"))
    [skip] = target.check("R-01", fault=setting(f"POST {SHARE}", url=url)).skips
    assert "another origin" in skip.evidence and echo_target.app.requests == []


def test_a_whole_url_on_the_same_origin_is_followed(target):
    def complete(share):
        share["url"] = target.url + share["url"]

    report = target.check("R-01", fault=changing_json(f"POST {SHARE}", complete))
    assert outcomes(report) == ["pass"]


def test_a_redirect_is_not_followed(target, echo_target):
    @on("GET /models")
    async def moved(request, app):
        return InjectedReply(307, headers={"location": f"{echo_target.url}/v1/models"})

    assert outcomes(target.check("H-03", fault=moved)) == ["fail"]
    assert echo_target.app.requests == []


def test_a_cookie_never_stands_in_for_a_token(target):
    report = target.check(
        "A-01", fault=setting_header(ANY, "set-cookie", "a=b; Path=/")
    )
    assert outcomes(report) == ["pass"]
    assert not [each for each in target.app.requests if "cookie" in each.headers]


def test_a_task_that_should_have_been_refused_is_removed_too(target):
    report = target.check("tasks.unknown-harness", fault=ignoring(TASK, "metadata"))
    assert report.failures and target.app.task_ids
    assert sessions(target) == []


def test_a_task_that_answers_after_its_timeout_is_removed_too(target):
    @on(TASK)
    async def late(request, app):
        await asyncio.sleep(1.1)
        return await app.forward(request)

    assert target.check("T-01", fault=late, timeout=1).failures
    assert target.app.task_ids and sessions(target) == []


def test_a_harness_that_we_did_not_make_is_never_changed(target):
    @on(CREATE_HARNESS)
    async def gives_the_default(request, app):
        listed = await app.forward(request.to("GET", request.path))
        return InjectedReply(200, listed.body["harnesses"][0])

    assert outcomes(target.check("F-01", fault=gives_the_default)) == ["fail", "fail"]
    assert {each.method for each in target.app.requests} == {"GET", "POST"}


def test_it_runs_inside_an_event_loop(target):
    async def asynchronous_test():
        return target.check("E-01")

    assert outcomes(asyncio.run(asynchronous_test())) == ["pass"]


def test_a_report_shows_its_failures_as_an_assertion_message(target):
    report = target.check("E-01", "H-03", fault=answering("GET /models", 500))
    with pytest.raises(
        AssertionError, match=r"FAIL harnesses.model-catalogue \[HARN-6"
    ):
        assert not report.failures, report
    assert "1 passed, 1 failed, 0 skipped" in str(report)
