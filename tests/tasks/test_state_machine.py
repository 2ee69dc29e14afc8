"""Seeded walks through a server's life, checked against a small model."""

import random
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest

import uhpkit
from tests.support import scripted
from tests.support.processes import KEY
from tests.support.serving import serving, wait_for
from tests.support.wire import Wire, refusal, text_of

USAGE = "SELECT bytes, running FROM principals"
NO_RESPONSE = (404, "response_not_found")


@dataclass
class Turn:
    id: str
    session: str
    key: str
    status: str
    is_deleted: bool = False


class Machine:
    def __init__(self, data_dir, seed):
        self.data_dir = data_dir
        self.chance = random.Random(seed)
        self.server = ExitStack()
        self.turns = []
        self.sessions = {}
        self.streams = {}

    def restart(self):
        while self.streams:
            self.disconnect()
        self.server.close()
        app = uhpkit.create_app(
            scripted.agent, data_dir=self.data_dir, api_key=KEY, drain_seconds=0
        )
        url = self.server.enter_context(serving(app))
        self.wire = self.server.enter_context(Wire(url, KEY))
        for turn in self.turns:
            if turn.status == "in_progress":
                turn.status = "failed"

    def query(self, statement):
        with closing(sqlite3.connect(self.data_dir / "store.sqlite3")) as connection:
            return connection.execute(statement).fetchall()

    def pick(self):
        return self.chance.choice(self.turns[-6:])

    def start(self, **fields):
        key, keeps_running = f"key-{len(self.turns)}", self.chance.random() < 0.6
        steps = [["write", key, "x"], ["text", key], ["sleep", 600 * keeps_running]]
        stream = ExitStack()
        events = stream.enter_context(
            self.wire.streamed(
                scripted.script(*steps), headers={"idempotency-key": key}, **fields
            )
        )
        response = next(events)["response"]
        next(event for event in events if event.get("delta") == key)
        session = response["metadata"]["session_id"]
        turn = Turn(response["id"], session, key, "in_progress")
        self.turns.append(turn)
        self.sessions.setdefault(session, []).append(turn)
        self.streams[turn.id] = stream, events
        if not keeps_running:
            self.end(turn, "completed")
        return turn

    def end(self, turn, status):
        if turn.status != "in_progress":
            return  # SESS-8
        turn.status = status
        if turn.id in self.streams:
            stream, events = self.streams.pop(turn.id)
            with stream:
                assert list(events)[-1]["response"]["status"] == status

    def carry_on(self):
        turn = self.pick()
        fields = {"previous_response_id": turn.id}
        if turn.is_deleted:
            assert refusal(self.wire.submit("x", **fields)) == NO_RESPONSE  # SESS-2
        elif self.sessions[turn.session][-1].status == "in_progress":
            assert refusal(self.wire.submit("x", **fields)) == (409, "session_busy")
        else:
            assert self.start(**fields).session == turn.session  # SESS-1

    def repeat(self):  # TASK-13
        turn = self.pick()
        answer = self.wire.submit("x", key=turn.key, background=True)
        if turn.is_deleted:
            assert refusal(answer) == NO_RESPONSE
        else:
            assert answer.json()["id"] == turn.id

    def disconnect(self):  # STRM-8
        if self.streams:
            self.streams.pop(self.chance.choice(list(self.streams)))[0].close()

    def await_cancellation(self, turn):
        self.end(turn, "cancelled")
        path = f"/v1/sessions/{turn.session}"
        wait_for(lambda: self.wire.ok("GET", path)["status"] != "in_progress")

    def cancel_response(self):  # SESS-7
        turn = self.pick()
        answer = self.wire.post(f"/v1/responses/{turn.id}/cancel")
        assert answer.status_code == (404 if turn.is_deleted else 200)
        if turn.status == "in_progress" and not turn.is_deleted:
            self.await_cancellation(turn)

    def cancel_session(self):  # SESS-7
        session = self.pick().session
        answer = self.wire.post(f"/v1/sessions/{session}/cancel")
        assert answer.status_code == (200 if session in self.sessions else 404)
        if session in self.sessions:
            self.await_cancellation(self.sessions[session][-1])

    def delete_response(self):  # TASK-14
        turn = self.pick()
        answer = self.wire.delete(f"/v1/responses/{turn.id}")
        assert answer.status_code == (404 if turn.is_deleted else 200)
        turn.is_deleted = True

    def delete_session(self, session=None):  # SESS-13
        session = session or self.pick().session
        answer = self.wire.delete(f"/v1/sessions/{session}")
        assert answer.status_code == (200 if session in self.sessions else 404)
        for turn in self.sessions.pop(session, ()):
            turn.is_deleted = True
            self.end(turn, "cancelled")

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


@pytest.mark.parametrize("seed", range(3))
def test_any_interleaving_matches_the_model_and_leaves_nothing(data_dir, seed):
    machine = Machine(data_dir, seed)
    weights = {
        machine.start: 4,
        machine.carry_on: 7,
        machine.repeat: 2,
        machine.disconnect: 2,
        machine.cancel_response: 2,
        machine.cancel_session: 2,
        machine.delete_response: 2,
        machine.delete_session: 1,
        machine.restart: 1,
    }
    with machine.server:
        machine.restart()
        machine.wire.ok("GET", "/v1/harnesses")  # The first harness takes room too.
        before = machine.query(USAGE)
        machine.start()
        for action in machine.chance.choices([*weights], [*weights.values()], k=80):
            print(action.__name__)  # A failure shows the walk that led to it.
            action()
            machine.check(machine.turns[-4:])
        machine.check(machine.turns)
        for session in list(machine.sessions):
            machine.delete_session(session)
        machine.check(machine.turns)
    assert not list((data_dir / "sessions").iterdir())
    for table in ("sessions", "responses", "events", "files", "shares"):
        assert machine.query(f"SELECT * FROM {table}") == []
    assert machine.query(USAGE) == before
