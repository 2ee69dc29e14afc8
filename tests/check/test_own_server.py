import logging
import re

import uhpkit
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import Wire
from uhpkit import check


def test_the_echo_server_passes_everything_and_is_left_clean(echo_target, caplog):
    caplog.set_level(logging.INFO, "uhpkit.check")
    report = echo_target.check()
    assert not report.failures, report
    reasons = {each.evidence for each in report.skips}
    assert reasons == {
        "the server does not report the capability environments",
        "the server does not report the capability input_requests",
        "the agent did not call the tool",
        "the agent did not follow the prompt",
        "the agent did not write the files",
        "the server has harness_idempotency",
        "the server has memories",
    }

    announced = re.search(r"up to (\d+) tasks", caplog.messages[0])[1]
    assert int(announced) == len(echo_target.app.task_ids)

    assert not [each for each in caplog.messages if each.startswith("Left")]
    for key in (KEY, echo_target.second_key):
        with Wire(echo_target.url, key) as wire:
            assert wire.ok("GET", "/v1/sessions")["sessions"] == []
            newer = {"uhp-version": "2026-10-19"}
            assert wire.ok("GET", "/v1/memories", headers=newer)["data"] == []
            assert len(wire.ok("GET", "/v1/harnesses")["harnesses"]) == 1


def test_a_short_key_does_not_garble_the_evidence(tmp_path):
    with serving(uhpkit.create_app(data_dir=tmp_path, api_key="k")) as url:
        [result] = check.run(url, "k", only=["isolation.shares"]).results
    assert result.evidence.endswith("API key")
