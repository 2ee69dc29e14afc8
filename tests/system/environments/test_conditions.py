"""Conditional requests and ranges on an environment's files."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.wire import refusal


@pytest.fixture
def http(wire):
    """A plain client, whose paths start at the files of a new environment."""
    made = wire.ok("POST", "/v1/environments", json={"name": "app"})
    url = wire.base_url.join(f"/v1/environments/{made['id']}/files/")
    with httpx2.Client(base_url=url, headers=wire.headers, timeout=30) as client:
        yield client


def test_a_download_resumes_only_while_the_file_is_the_same(http):
    tag = http.put("a", content=b"first").headers["etag"]
    resuming = {"range": "bytes=2-", "if-range": tag}
    assert http.get("a", headers=resuming).content == b"rst"
    assert http.get("a", headers={"if-none-match": tag}).status_code == 304
    http.put("a", content=b"again")
    assert http.get("a", headers=resuming).content == b"again"


def test_a_write_or_a_deletion_needs_its_precondition(http):
    assert http.put("a", content=b"0", headers={"if-match": "*"}).status_code == 412
    stale = http.put("a", content=b"1", headers={"if-none-match": "*"}).headers["etag"]
    current = http.put("a", content=b"2", headers={"if-match": stale}).headers["etag"]
    for method in ("PUT", "DELETE"):
        for headers in ({"if-match": stale}, {"if-none-match": "*"}):
            refused = http.request(method, "a", content=b"3", headers=headers)
            assert refusal(refused) == (412, "precondition_failed")
    assert http.get("a").content == b"2"
    assert http.delete("a", headers={"if-match": current}).status_code == 200


def test_one_of_simultaneous_writes_wins(http):
    headers = {"if-match": http.put("a", content=b"0").headers["etag"]}
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda number: http.put("a", content=str(number), headers=headers), range(8)
        )
        assert sorted(each.status_code for each in answers) == [200] + [412] * 7


def test_a_harness_saves_with_an_environment_that_was_deleted(wire):  # NEW-3
    environment = wire.ok("POST", "/v1/environments", json={"name": "app"})["id"]
    base = wire.ok("GET", "/v1/harnesses")["harnesses"][0]["base"]
    body = {"base": base, "environment": environment}
    made = wire.ok("POST", "/v1/harnesses", json=body)
    wire.ok("DELETE", f"/v1/environments/{environment}")
    assert wire.ok("PUT", f"/v1/harnesses/{made['id']}", json=made) == made
