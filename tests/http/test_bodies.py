"""Limits on what a request's body holds, and the work that a large one may cause."""

import base64
import json
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote_from_bytes

import pytest
from pydantic_core import from_json

import uhpkit
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.wire import refusal, text_of
from uhpkit._tasks.request import data_urls
from uhpkit_api._support import json_body, json_values, long_strings

TASK_ROUTES = ["/v1/responses", "/openai/v1/responses"]


def values_in(value):
    members = value.values() if isinstance(value, dict) else value
    return 1 + (sum(map(values_in, members)) if isinstance(value, dict | list) else 0)


def random_json(rng, depth=4):
    text = "".join(rng.choices('a,[]{}"\\\n é', k=rng.randrange(6)))
    size = rng.randrange(4)
    match rng.randrange(4) if depth else 0:
        case 0:
            return rng.choice([text, text, 1, -2.5, None, True])
        case 1:
            return {f"{text}{n}": random_json(rng, depth - 1) for n in range(size)}
    return [random_json(rng, depth - 1) for _ in range(size)]


@pytest.mark.parametrize("slice_bytes", [1, 2, 3, 7, 4096])
def test_values_are_counted_exactly(monkeypatch, slice_bytes):
    monkeypatch.setattr(json_values, "_SLICE_BYTES", slice_bytes)
    rng = random.Random(slice_bytes)
    for _ in range(300):
        value = random_json(rng)
        text = json.dumps(value, indent=rng.choice([None, 1])).replace("[]", "[ ]")
        expected = values_in(value)
        assert json_values.count(text.encode(), expected) == expected, text
        assert json_values.count(text.encode(), expected - 1) >= expected, text


@pytest.mark.parametrize("slice_bytes", [12, 13, 29])
def test_long_strings_parse_as_they_would_whole(monkeypatch, slice_bytes):
    def outcome(parse, text):
        try:
            return parse(text)
        except ValueError:
            return ValueError

    monkeypatch.setattr(long_strings, "_SLICE_BYTES", slice_bytes)
    rng = random.Random(slice_bytes)
    for _ in range(1000):
        key, long = ("".join(rng.choices('a"\\\n,é😀', k=40)) for _ in range(2))
        value = [random_json(rng, 2), {key: long, "b": [long]}]
        text = json.dumps(value, ensure_ascii=rng.random() < 0.5).encode()
        assert long_strings.parse(text) == value
        cut = rng.randrange(len(text))
        broken = text[:cut] + text[cut + 1 :]
        assert outcome(long_strings.parse, broken) == outcome(from_json, broken)


@pytest.mark.parametrize("path", [*TASK_ROUTES, "/v1/harnesses"])
def test_too_many_values_are_refused(start, path):
    wire = start(max_json_values=50)
    wire.event_hooks = {}  # They would hold OpenAI's replies to UHP's schemas.
    body = {"input": "hi, [there], " * 100, "base": "agent", "more": [0] * 46}
    assert wire.post(path, json=body).status_code == 200
    for more in ([0] * 47, 10**100):
        refused = wire.post(path, json=body | {"more": more})
        assert refusal(refused) == (413, "file_too_large")
        assert refused.json()["error"]["detail"] == {"max_values": 50}


@pytest.mark.parametrize(
    ("path", "body", "param"),
    [
        ("/v1/responses", {"input": [1] * 50_000}, "input.0"),
        ("/openai/v1/responses", {"input": "", "include": [1] * 50_000}, "include.0"),
        (
            "/v1/responses",
            {"model": None, "input": [{"role": "user", "content": [1] * 50_000}]},
            "input.0.content.0",
        ),
        ("/v1/harnesses", {"base": "agent", "skills": [1] * 50_000}, "skills.0"),
        ("/v1/harnesses", {"base": "agent", "mcpServers": [1] * 50_000}, "mcpServers"),
    ],
    ids=["input", "include", "nested", "skills", "respelled"],
)
def test_validation_stops_at_the_first_bad_member(wire, path, body, param):
    text = json.dumps(body)
    wire.post(path, content=text)  # The first also builds a validator.
    tracemalloc.start()
    try:
        refused = wire.post(path, content=text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert refusal(refused) == (400, "invalid_input")
    assert refused.json()["error"]["param"] == param
    assert peak < 30 * len(text)


def test_any_number_of_nulls_are_absent(wire):
    message = {"type": None, "role": "user", "content": "a"}
    answer = wire.run([message] * 500, model=None)
    stored = wire.ok("GET", f"/v1/responses/{answer['id']}/input_items")["data"]
    assert (text_of(answer), len(stored)) == ("a", 500)

    headers = {f"x-{n}": None for n in range(500)} | {"x-kept": "a"}
    server = {"name": "a", "url": "https://a.invalid", "headers": headers}
    body = {"base": "agent", "mcp_servers": [server]}
    made = wire.ok("POST", "/v1/harnesses", json=body)
    assert list(made["mcpServers"][0]["headers"]) == ["x-kept"]


def test_others_are_served_while_a_large_body_is_parsed(wire, monkeypatch):
    parse, has_begun, may_end = json_body.parse, threading.Event(), threading.Event()

    def held_parse(text, *limits):
        if len(text) > 100_000:
            has_begun.set()
            assert may_end.wait(20)
        return parse(text, *limits)

    monkeypatch.setattr(json_body, "parse", held_parse)
    with ThreadPoolExecutor() as threads:
        large = threads.submit(wire.run, "a" * 200_000)
        assert has_begun.wait(20)
        assert text_of(wire.run("hi")) == "hi"
        may_end.set()
        assert len(text_of(large.result())) == 200_000


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"metadata": {"note": "a" * 1000}}, "metadata"),
        ({"model": "a" * 1001}, "model"),
        ({"a" * 1000: 1}, None),
    ],
    ids=["metadata", "model", "unknown"],
)
def test_what_a_response_repeats_is_bounded(start, fields, param):
    refused = start(max_metadata_bytes=1000).submit("hi", **fields)
    assert refusal(refused) == (413, "file_too_large")
    assert refused.json()["error"]["param"] == param


def test_files_and_parts_are_bounded(start):
    wire = start(max_input_files=2, max_form_parts=2)
    file = {"type": "input_file", "file_data": "YQ==", "filename": "n" * 9000 + ".txt"}
    describe = {"type": "input_text", "text": script(["describe"])}
    names = json.loads(text_of(wire.run([describe, file, file])))["files"]
    assert [name[-6:] for name in names] == ["nn.txt", "-2.txt"]
    assert refusal(wire.submit([describe, *[file] * 3])) == (413, "file_too_large")

    upload = {"file": ("a.txt", b"a")}
    assert wire.ok("POST", "/v1/files", files=upload, data={"purpose": "user_data"})
    refused = wire.post("/v1/files", files=upload, data={"a": "1", "b": "2"})
    assert refusal(refused) == (413, "file_too_large")


def test_references_cannot_expand_past_the_limit_on_values(start):
    wire = start(max_json_values=50)
    parts = [{"type": "input_text", "text": "a"}] * 10
    ids = [wire.run([{"role": "user", "content": parts}])["id"] for _ in range(2)]
    references = [
        {"type": "item_reference", "id": f"in{each.removeprefix('resp')}_0"}
        for each in ids
    ]
    assert text_of(wire.run(references[:1])).count("a") == 10
    assert refusal(wire.submit(references)) == (413, "file_too_large")


@on_each_deployment
def test_a_large_inline_file_arrives_whole(start):
    content = random.Random(0).randbytes(400_000)

    async def agent(task):
        yield uhpkit.Text(str(task.files[0].read_bytes() == content))

    data = "data:;base64," + base64.encodebytes(content).decode()
    file = {"type": "input_file", "file_data": data}
    assert text_of(start(agent).run([file])) == "True"


@pytest.mark.parametrize("slice_length", [3, 4, 5, 11])
def test_a_data_url_may_be_sliced_anywhere(monkeypatch, slice_length):
    monkeypatch.setattr(data_urls, "_SLICE_LENGTH", slice_length)
    for size in range(70):
        content = random.Random(size).randbytes(size)
        encoded = base64.encodebytes(content)
        for url in (
            f"data:a/b,{quote_from_bytes(content)}",
            f"data:a/b;base64,{encoded.decode()}",
            f"data:a/b;base64,{quote_from_bytes(encoded)}",
        ):
            assert data_urls.decode(url) == ("a/b", content)
    for bad in ("YQ==YQ==", "YQ==YWJjYWJj", "YWJjY", "YW*j"):
        with pytest.raises(ValueError):
            data_urls.decode(bad)
