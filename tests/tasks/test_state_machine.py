"""Hypothesis interleaves tasks, cancellations, deletions and restarts, against a model."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hypothesis import HealthCheck, event, seed, settings
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    multiple,
    precondition,
    rule,
)
from hypothesis.strategies import booleans, data, sampled_from

from tests.support.scripted import script
from tests.support.servers import start_server
from tests.support.serving import wait_for
from tests.support.stores import USAGE, query_sqlite
from tests.support.tasks import FOREVER
from tests.support.wire import refusal, text_of

NO_RESPONSE = (404, "response_not_found")


@dataclass
class Turn:
    """What the model expects of one response."""

    id: str
    session: str
    key: str
    status: str = "in_progress"
    is_deleted: bool = False

    @property
    def is_running(self):
        return self.status == "in_progress"


@seed(1)
class ServerMachine(RuleBasedStateMachine):
    """A real server, and beside it a model of its sessions and their turns."""

    turns = Bundle("turns")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.data_dir = Path(self.folder.name)
        self.server = ExitStack()
        self.wire = start_server(self.server, self.data_dir)
        self.all_turns = []
        self.sessions = {}
        self.streams = {}
        self.wire.ok("GET", "/v1/harnesses")  # The first harness takes room too.
        self.usage_when_empty = query_sqlite(self.data_dir, USAGE)

    @initialize(target=turns)
    def start_a_turn_of_each_status(self):
        """Hypothesis turns some rules off in each walk, so none is relied on for these."""
        interrupted = self.start_task(keeps_running=True)
        self.restart()
        cancelled = self.start_task(keeps_running=True)
        self.cancel_response(turn=cancelled)
        completed = self.start_task(keeps_running=False)
        running = self.start_task(keeps_running=True)
        deleted = self.start_task(keeps_running=True)
        self.delete_response(turn=deleted)
        return multiple(interrupted, cancelled, completed, running, deleted)

    @rule(target=turns, keeps_running=booleans())
    def start_session(self, keeps_running):
        return self.start_task(keeps_running)

    @rule(target=turns, turn=turns, keeps_running=booleans())
    def continue_session(self, turn, keeps_running):
        self.note("continue", turn)
        after = {"previous_response_id": turn.id}
        if turn.is_deleted:
            assert refusal(self.wire.submit("x", **after)) == NO_RESPONSE  # SESS-2
            return multiple()
        if self.sessions[turn.session][-1].is_running:
            assert refusal(self.wire.submit("x", **after)) == (409, "session_busy")
            return multiple()
        following = self.start_task(keeps_running, **after)
        assert following.session == turn.session  # SESS-1
        return following

    @precondition(lambda self: self.idle_turns())
    @rule(target=turns, choice=data(), keeps_running=booleans())
    def continue_idle_session(self, choice, keeps_running):
        """A turn picked from all of them is seldom idle, so sessions would stay short."""
        turn = choice.draw(sampled_from(self.idle_turns()))
        return self.continue_session(turn=turn, keeps_running=keeps_running)

    @rule(turn=turns)
    def repeat_key(self, turn):  # TASK-13
        self.note("repeat", turn)
        answer = self.wire.submit("x", key=turn.key, background=True)
        if turn.is_deleted:
            assert refusal(answer) == NO_RESPONSE
        else:
            assert answer.json()["id"] == turn.id

    @precondition(lambda self: self.streams)
    @rule(choice=data())
    def disconnect(self, choice):  # STRM-8
        followed = [turn for turn in self.all_turns if turn.id in self.streams]
        turn = choice.draw(sampled_from(followed))
        self.note("disconnect", turn)
        stream, _ = self.streams.pop(turn.id)
        stream.close()

    @rule(turn=turns)
    def cancel_response(self, turn):  # SESS-7
        self.note("cancel response", turn)
        answer = self.wire.post(f"/v1/responses/{turn.id}/cancel")
        assert answer.status_code == (404 if turn.is_deleted else 200)
        if turn.is_running and not turn.is_deleted:
            self.await_cancellation(turn)

    @rule(turn=turns)
    def cancel_session(self, turn):  # SESS-7
        self.note("cancel session", turn)
        answer = self.wire.post(f"/v1/sessions/{turn.session}/cancel")
        assert answer.status_code == (200 if turn.session in self.sessions else 404)
        if turn.session in self.sessions:
            self.await_cancellation(self.sessions[turn.session][-1])

    @rule(turn=turns)
    def delete_response(self, turn):  # TASK-14
        self.note("delete response", turn)
        answer = self.wire.delete(f"/v1/responses/{turn.id}")
        assert answer.status_code == (404 if turn.is_deleted else 200)
        turn.is_deleted = True

    @rule(turn=turns)
    def delete_session(self, turn):  # SESS-13
        self.note("delete session", turn)
        self.remove(turn.session)

    @rule()
    def restart(self):
        self.stop_server()
        self.wire = start_server(self.server, self.data_dir)
        for turn in self.running_turns():
            turn.status = "failed"

    @invariant()
    def recent_turns_match_the_model(self):
        self.check(self.all_turns[-4:])

    def teardown(self):
        with self.folder:
            try:
                self.check(self.all_turns)
                for session in list(self.sessions):
                    self.remove(session)
                self.check(self.all_turns)
            finally:
                self.stop_server()
            self.check_nothing_is_left()

    def check_nothing_is_left(self):
        assert not list((self.data_dir / "sessions").iterdir())
        for table in ("sessions", "responses", "events", "files", "shares"):
            assert query_sqlite(self.data_dir, f"SELECT * FROM {table}") == []
        assert query_sqlite(self.data_dir, USAGE) == self.usage_when_empty

    def note(self, action, turn):
        """`--hypothesis-show-statistics` lists these, to show what the walks reach."""
        event(f"{action}: {'deleted' if turn.is_deleted else turn.status}")

    def running_turns(self):
        return [turn for turn in self.all_turns if turn.is_running]

    def idle_turns(self):
        idle = [held for held in self.sessions.values() if not held[-1].is_running]
        return [turn for held in idle for turn in held if not turn.is_deleted]

    def stop_server(self):
        while self.streams:
            _, (stream, _) = self.streams.popitem()
            stream.close()
        self.server.close()

    def start_task(self, keeps_running, **fields):
        key = f"key-{len(self.all_turns)}"
        steps = [["write", key, "x"], ["text", key]]
        if keeps_running:
            steps.append(FOREVER)
        stream, headers = ExitStack(), {"idempotency-key": key}
        events = stream.enter_context(
            self.wire.streamed(script(*steps), headers=headers, **fields)
        )
        response = next(events)["response"]
        next(each for each in events if each.get("delta") == key)

        turn = Turn(response["id"], response["metadata"]["session_id"], key)
        self.all_turns.append(turn)
        self.sessions.setdefault(turn.session, []).append(turn)
        self.streams[turn.id] = stream, events
        if not keeps_running:
            self.expect_end(turn, "completed")
        return turn

    def expect_end(self, turn, status):
        if not turn.is_running:
            return  # SESS-8
        turn.status = status
        if turn.id in self.streams:
            stream, events = self.streams.pop(turn.id)
            with stream:
                assert list(events)[-1]["response"]["status"] == status

    def await_cancellation(self, turn):
        self.expect_end(turn, "cancelled")
        path = f"/v1/sessions/{turn.session}"
        wait_for(lambda: self.wire.ok("GET", path)["status"] != "in_progress")

    def remove(self, session):
        answer = self.wire.delete(f"/v1/sessions/{session}")
        assert answer.status_code == (200 if session in self.sessions else 404)
        for turn in self.sessions.pop(session, ()):
            turn.is_deleted = True
            self.expect_end(turn, "cancelled")

    def check(self, turns):
        listed = self.wire.ok("GET", "/v1/sessions?limit=100")["sessions"]
        assert {each["id"]: each["status"] for each in listed} == {
            session: held[-1].status for session, held in self.sessions.items()
        }
        for turn in turns:
            answer = self.wire.get(f"/v1/responses/{turn.id}")
            if turn.is_deleted:
                assert refusal(answer) == NO_RESPONSE
                continue
            found = answer.json()
            assert (found["status"], text_of(found)) == (turn.status, turn.key)
            shown = self.wire.ok("GET", f"/v1/sessions/{turn.session}/turns")["turns"]
            assert [each["id"] for each in shown] == [  # SESS-6
                each.id for each in self.sessions[turn.session] if not each.is_deleted
            ]


TestServer = ServerMachine.TestCase
TestServer.settings = settings(
    max_examples=8,
    stateful_step_count=30,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
