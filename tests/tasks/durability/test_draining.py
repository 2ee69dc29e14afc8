"""A server that is told to stop lets its tasks end first."""

import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import failure_of, id_after_text
from tests.support.wire import refusal, text_of


def test_sigterm_lets_a_running_task_finish_and_refuses_new_ones(tmp_path):
    may_finish = tmp_path / "may-finish"
    prompt = script(["text", "a"], ["await_file", str(may_finish)], ["text", "b"])
    with ServerProcess(tmp_path, SCRIPTED) as server:
        with server.wire.streamed(prompt) as events:
            response_id = id_after_text(events)
            server.process.terminate()
            wait_for(lambda: server.wire.submit("new").is_error)
            assert refusal(server.wire.submit("new")) == (503, "harness_unavailable")
            may_finish.touch()
            final = list(events)[-1]["response"]
        assert (final["status"], text_of(final)) == ("completed", "ab")
        assert server.process.wait(30) == 0
        assert server.start().wire.ok("GET", f"/v1/responses/{response_id}") == final


@pytest.mark.parametrize("waiting", ["sleep", "resist"])
def test_a_task_that_outlasts_the_drain_fails_with_its_output(tmp_path, waiting):
    with ServerProcess(tmp_path, SCRIPTED, drain_seconds=0.1) as server:
        with server.wire.streamed(script(["text", "a"], [waiting, 600])) as events:
            response_id = id_after_text(events)
            server.process.terminate()
            final = list(events)[-1]["response"]
        assert failure_of(final) == ("failed", "uhpkit_interrupted")
        assert text_of(final) == "a"
        assert server.process.wait(30) == 0
        assert server.start().wire.ok("GET", f"/v1/responses/{response_id}") == final
