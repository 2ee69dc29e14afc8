"""Which operations on memories are sent again, when the first answer is lost."""

import httpx2
import pytest

from tests.support.clients import Mock, both_clients, connected, discovery
from uhpkit import TransportError
from uhpkit_api import models

RECORD = {"id": "r", "memory_id": "m", "type": "note", "trust": "untrusted"}
NOTE = models.MemoryRecordCreate(content="Hi")
EPISODES = models.MemoryObserve(episodes=[{"content": "Hi"}])


def losing_first_answer(path, answer, **capabilities):
    def reply(request):
        if len(mock.sent_to(path)) == 1:
            raise httpx2.ReadError("lost")
        return answer

    mock = Mock({"/v1/uhp": discovery(**capabilities), path: reply})
    return mock


@both_clients
@pytest.mark.parametrize(
    ("method", "tail", "body", "answer"),
    [
        ("remember_record", "records", NOTE, RECORD),
        ("observe_memory", "observe", EPISODES, {"data": [RECORD]}),
    ],
)
def test_a_write_is_repeated_with_its_own_key(kind, method, tail, body, answer):
    path = f"/v1/memories/m/{tail}"
    mock = losing_first_answer(path, answer, memories=True)
    with connected(kind, mock) as client:
        for _ in range(2):
            getattr(client, method)("m", body)
    lost, repeat, later = (r.headers["idempotency-key"] for r in mock.sent_to(path))
    assert lost == repeat != later


@both_clients
def test_a_search_is_repeated(kind):
    answer = {"results": [], "degraded": ["x"], "abstain": True}
    mock = losing_first_answer("/v1/memories/m/recall", answer, memories=True)
    with connected(kind, mock) as client:
        found = client.recall_memory("m", models.MemoryRecallRequest(text="Hi"))
    assert found.degraded == ["x"]


@both_clients
def test_a_memory_is_not_made_twice(kind):
    mock = losing_first_answer("/v1/memories", {}, memories=True, idempotency=True)
    with connected(kind, mock) as client, pytest.raises(TransportError):
        client.create_memory(models.MemoryCreate(name="team"))
    assert len(mock.sent_to("/v1/memories")) == 1
