"""The checks of memories are fair to servers that differ from ours."""

import json
from dataclasses import replace

import pytest

from tests.check.faults.injection import InjectedReply, on
from tests.check.faults.memories import MEMORY, PROVIDERS, RECORD, declaring

CHAPTERS = ("memories", "memory-records", "memory-search", "memory-access")
UNSUPPORTED = {"error": {"type": "invalid_request_error", "code": "memory_unsupported"}}


async def with_other_names(request, app):
    """Members are numbers, and of a kind of the server's own."""
    body = request.body.replace(b"x.user:17", b"member:guest")
    reply = await app.forward(replace(request, body=body))
    if isinstance(reply.body, dict):
        text = json.dumps(reply.body).replace("member:guest", "x.user:17")
        text = text.replace('"member", "id": "guest"', '"x.user", "id": "17"')
        reply.body = json.loads(text)
    return reply


async def with_a_plain_provider(request, app):
    """It searches only by filters, and has none of what is optional."""
    lacking = f"(PATCH {RECORD}|POST /v1{MEMORY}/(erase|snapshots|graph))"
    if request.matches(lacking):
        return InjectedReply(422, UNSUPPORTED)
    if (
        request.matches(f"GET {MEMORY}/prime")
        and (await app.forward(request)).status == 200
    ):
        return InjectedReply(200, {"records": [], "tokens": 0, "truncated": False})
    if request.matches(PROVIDERS):
        plain = {"recall": {"signals": ["filters"]}, "history": {"content": "none"}}
        return await declaring(holds=False, prime=False, observe={}, **plain)(
            request, app
        )
    reply = await app.forward(request)
    if request.matches(f"POST {MEMORY}/recall") and reply.status == 200:
        sent = request.json.keys() & {"text", "query"}
        reply.body["degraded"] = [f"{each}:not_supported" for each in sent]
    return reply


def test_the_second_principal_is_named_as_the_server_names_it(target):
    report = target.check("memory-access", fault=with_other_names)
    assert not report.failures and not report.skips, report
    assert any(b"x.user:17" in each.body for each in target.app.requests)


def test_what_a_provider_lacks_is_skipped_and_not_failed(target):
    report = target.check(*CHAPTERS, fault=with_a_plain_provider)
    assert not report.failures, report
    assert {each.name.partition(".")[2] for each in report.skips} == {
        *("revision", "as-of", "snapshots", "erasure", "graph", "priming"),
        *("newer-fact", "simultaneous-facts", "late-fact", "revised-references"),
    }


@pytest.mark.parametrize(
    ("status", "outcome"), [("completed", "pass"), ("failed", "fail")]
)
def test_an_episode_may_be_observed_by_a_job(target, status, outcome):
    @on(f"(POST {MEMORY}/observe|GET /v1{MEMORY}/jobs/*)")
    async def with_jobs(request, app):
        if request.method == "GET":
            return InjectedReply(200, {"id": "job_1", "status": status})
        await app.forward(request)
        return InjectedReply(202, {"job": {"id": "job_1", "status": "queued"}})

    [result] = target.check("memory-records.episodes", fault=with_jobs).results
    assert result.outcome == outcome, result
