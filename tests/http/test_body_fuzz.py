"""Sends seeded bodies of every shape and size to a real server process.

For a long run, set `FUZZ_CASES`, `FUZZ_MAX_BYTES` and `FUZZ_SEED`.
"""

import json
import os
import random
import re
from collections import Counter
from pathlib import Path

import httpx2
import pytest

import uhpkit
from tests.support.processes import KEY, ServerProcess

CASES = int(os.environ.get("FUZZ_CASES", "120"))
MAX_BYTES = int(os.environ.get("FUZZ_MAX_BYTES", "2000000"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
# What one request may add to the server's memory: room for its values, and some copies.
SPARE_BYTES = 100_000_000
COPIES = 16

TEXT = {"type": "input_text", "text": "a"}
TASK = {
    "input": [
        {"type": "item_reference", "id": f"msg_{'0' * 32}_0"},
        {"type": "message", "role": "user", "content": [TEXT]},
        {"type": "input_file", "filename": "a.txt", "file_data": "data:,a"},
        {"type": "input_image", "image_url": "YQ=="},
    ],
    "model": "a",
    "instructions": "a",
    "metadata": {"a": {"b": [1]}},
    "tools": [{"type": "function"}],
    "include": ["a"],
    "previous_response_id": None,
    "max_step": 1,
    "stream": False,
}
HARNESS = {
    "base": "agent",
    "name": "a",
    "system_prompt": "a",
    "mcp_servers": [
        {
            "name": "a",
            "url": "http://a.invalid",
            "enabled": False,
            "headers": {"a": "b"},
        }
    ],
    "skills": [{"name": "a", "files": [{"path": "SKILL.md", "content": "a"}]}],
    "plugins": [{"files": [{"path": "plugin.json", "content": '{"name": "a"}'}]}],
    "disabledTools": ["a"],
}
ROUTES = [
    ("/v1/responses", TASK),
    ("/openai/v1/responses", TASK),
    ("/v1/harnesses", HARNESS | {"plugins": []}),
    ("/v1/harnesses", HARNESS),
]
UNITS = ["a", "YWJj", "%41", " ", "a ", "\n", '"', "\\", "\0", "é", "a😀", "/", ",[{"]
SCALARS = [None, True, 0, -1, 1.5, 2**63, 10**400, "", "\ud800", [], {}]


async def agent(task):
    yield uhpkit.Text("done")


def grown(rng, value, size):
    """Something of about `size` bytes, to stand where `value` stood."""
    member = rng.choice([value, value, *SCALARS])
    count = size // (len(json.dumps(member)) + 2) + 1
    match rng.randrange(6):
        case 0:
            return [member] * count
        case 1:
            return {str(number): member for number in range(count // 4 + 1)}
        case 2:
            for _ in range(rng.choice([1, 60, 300])):
                member = rng.choice([[member], {"a": member}])
            return member
        case 3:
            return member
    unit = rng.choice(UNITS)
    start = rng.choice(["", "", "data:,", "data:;base64,"])
    return start + unit * (size // (len(json.dumps(unit)) - 2))


def mutated(rng, value, size):
    """A copy of a value in which one part has been replaced, repeated or added."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.05:
        return grown(rng, value, size)
    copy = value.copy()
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() > 0.2:
        copy[key] = mutated(rng, copy[key], size)
    elif isinstance(copy, list):
        member = mutated(rng, copy[key], 1)
        copy += [member] * (size // len(json.dumps(member)))
    else:
        added = grown(rng, None, size)
        copy |= added if isinstance(added, dict) else {str(added): 1}
    return copy


def random_request(rng):
    path, valid = rng.choice(ROUTES)
    size = rng.choice([MAX_BYTES, *(int(MAX_BYTES ** rng.random()) for _ in range(7))])
    text = json.dumps(mutated(rng, valid, size)).encode()
    if rng.random() < 0.1:
        cut = rng.randrange(len(text))
        text = text[:cut] + rng.choice([b"", rng.randbytes(2) + text[cut:]])
    return path, text


def memory(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux")
def test_no_body_causes_a_server_error_or_takes_undue_memory(tmp_path):
    rng, statuses = random.Random(SEED), Counter()
    headers = {"authorization": f"Bearer {KEY}"}
    with (
        ServerProcess(tmp_path, f"{__name__}:agent", sandbox=False) as server,
        httpx2.Client(base_url=server.url, headers=headers, timeout=60) as client,
    ):
        for number in range(CASES):
            path, text = random_request(rng)
            case = f"case {number}: {path}, {len(text)} bytes, {text[:700]}"
            # This starts the peak anew.
            Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
            before = memory(server.process, "VmRSS")
            is_chunked = rng.random() < 0.2
            reply = client.post(path, content=iter([text]) if is_chunked else text)
            statuses[reply.status_code] += 1
            assert reply.status_code in (200, 400, 404, 409, 413, 422), case
            added = memory(server.process, "VmHWM") - before
            assert added < SPARE_BYTES + COPIES * len(text), case
        assert '"level":"error"' not in server.log.read_text()
    assert statuses.keys() >= {200, 400, 413}
