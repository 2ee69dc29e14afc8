"""What any HTTP client may expect: HEAD, conditions, ranges and file names (RFC 9110)."""

import random
import socket

import httpx2
import pytest

import uhpkit
from tests.support import BUNDLED
from tests.support.processes import KEY
from tests.support.serving import serving
from tests.support.wire import cited, refusal
from uhpkit_api.server import OPERATIONS
from uhpkit_gen.openapi.structure import PLACEHOLDER

CONTENT = random.Random(0).randbytes(600_000)
SIZE = len(CONTENT)
LONG_AGO, FAR_AHEAD = "Sat, 01 Jan 2000 00:00:00 GMT", "Fri, 01 Jan 2100 00:00:00 GMT"


async def writer(task):
    (task.workspace / task.prompt).write_bytes(b"" if task.prompt == "0" else CONTENT)
    yield uhpkit.Text("done")


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    app = uhpkit.create_app(writer, data_dir=folder, api_key=KEY, sandbox=False)
    headers = {"authorization": f"Bearer {KEY}"}
    with (
        serving(app) as url,
        httpx2.Client(base_url=url, headers=headers, timeout=30) as client,
    ):
        yield client


def write(http, name, **fields):
    return http.post("/v1/responses", json={"input": name, **fields}).json()


def path_of(response):
    [file] = cited(response).values()
    return f"/v1/containers/{file['container_id']}/files/{file['file_id']}/content"


@pytest.fixture(scope="module")
def response(http):
    return write(http, "data.bin")


@pytest.fixture(scope="module")
def artifact(response):
    return path_of(response)


def test_head_has_the_headers_of_get_everywhere(http, response):
    session = response["metadata"]["session_id"]
    share = http.post(f"/v1/sessions/{session}/share").json()["id"]
    ids = response["metadata"] | cited(response)["data.bin"]
    ids |= {"response_id": response["id"], "share_id": share}
    paths = [
        PLACEHOLDER.sub(lambda found: ids.get(found[1], "x"), each.path)
        for each in OPERATIONS
        if each.method == "GET"
    ]
    statuses = set()
    for path in [*paths, f"/v1/responses/{response['id']}?stream=true", "/healthz"]:
        with http.stream("GET", path) as get:
            head = http.head(path)
        for each in (get, head):
            for varying in ("date", "x-request-id", "transfer-encoding"):
                each.headers.pop(varying, None)
        assert (head.status_code, head.headers) == (get.status_code, get.headers), path
        statuses.add(head.status_code)
    assert statuses >= {200, 404}


def test_head_on_an_endless_stream_leaves_the_connection_usable(http, response):
    path = f"/v1/harnesses/{response['metadata']['harness_id']}/events"
    headers = f"HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {KEY}\r\n"
    address = http.base_url.host, http.base_url.port
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(f"HEAD {path} {headers}\r\n".encode())
        connection.sendall(f"HEAD /v1/uhp {headers}Connection: close\r\n\r\n".encode())
        with connection.makefile("rb") as answers:
            first, second, rest = answers.read().split(b"\r\n\r\n")
    assert b"text/event-stream" in first
    assert second.startswith(b"HTTP/1.1 200") and rest == b""


def test_head_needs_a_token_and_a_path_that_takes_get(http, artifact):
    assert http.head(artifact, headers={"authorization": ""}).status_code == 401
    refused = http.head("/v1/responses")
    assert (refused.status_code, refused.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("bytes=0-0", 0, 0),
        ("bytes=5-300000", 5, 300_000),
        ("bytes=300000-", 300_000, SIZE - 1),
        ("bytes=-7", SIZE - 7, SIZE - 1),
        ("bytes=-9999999", 0, SIZE - 1),
        (f"BYTES=1-{2**64}", 1, SIZE - 1),
        (f"bytes={SIZE}-, 2-3,", 2, 3),
    ],
)
def test_a_range_gives_its_bytes(http, artifact, asked, first, last):
    answer = http.get(artifact, headers={"range": asked})
    assert (answer.status_code, answer.content) == (206, CONTENT[first : last + 1])
    assert answer.headers["content-range"] == f"bytes {first}-{last}/{SIZE}"
    assert answer.headers["x-content-type-options"] == "nosniff"  # FILE-5


@pytest.mark.parametrize(
    "asked",
    ["lines=1-2", "bytes=", "bytes=5-1", "bytes=a-", "bytes=-", "bytes=0-1,5-6"]
    + [pytest.param(f"bytes={'9' * 5000}-", id="huge")],
)
def test_a_range_that_we_do_not_serve_gives_the_whole(http, artifact, asked):
    answer = http.get(artifact, headers={"range": asked})
    assert (answer.status_code, answer.content) == (200, CONTENT)
    assert answer.headers["accept-ranges"] == "bytes"


@pytest.mark.parametrize("asked", [f"bytes={SIZE}-", "bytes=-0"])
def test_a_range_past_the_end_is_refused_with_the_size(http, artifact, asked):
    answer = http.get(artifact, headers={"range": asked})
    assert refusal(answer) == (416, "uhpkit_range_not_satisfiable")
    assert answer.headers["content-range"] == f"bytes */{SIZE}"
    assert http.head(artifact, headers={"range": asked}).status_code == 200


def test_an_empty_file_has_no_range(http):
    path = path_of(write(http, "0"))
    assert http.get(path, headers={"range": "bytes=0-"}).status_code == 416
    assert http.get(path, headers={"range": "bytes=-1"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"if-none-match": "{tag}"}, 304),
        ({"if-none-match": '"a,b", W/{tag}'}, 304),
        ({"if-none-match": "*", "range": "bytes=0-1"}, 304),
        ({"if-none-match": '"old"', "if-modified-since": FAR_AHEAD}, 200),
        ({"if-modified-since": "{date}"}, 304),
        ({"if-modified-since": LONG_AGO}, 200),
        ({"if-modified-since": "yesterday"}, 200),
        ({"if-match": '"old", {tag}', "if-unmodified-since": LONG_AGO}, 200),
        ({"if-match": "W/{tag}"}, 412),
        ({"if-match": '"old"', "if-none-match": "{tag}"}, 412),
        ({"if-unmodified-since": "{date}"}, 200),
        ({"if-unmodified-since": LONG_AGO}, 412),
        ({"range": "bytes=1-", "if-range": "{tag}"}, 206),
        ({"range": "bytes=1-", "if-range": "{date}"}, 206),
        ({"range": "bytes=1-", "if-range": "W/{tag}"}, 200),
        ({"range": "bytes=1-", "if-range": FAR_AHEAD}, 200),
        ({"range": f"bytes={SIZE}-", "if-range": '"old"'}, 200),
    ],
)
def test_conditions_are_judged_in_the_order_of_the_rfc(http, artifact, headers, status):
    known = http.head(artifact).headers
    values = {"tag": known["etag"], "date": known["last-modified"]}
    sent = {name: value.format(**values) for name, value in headers.items()}
    answer = http.get(artifact, headers=sent)
    assert answer.status_code == status
    if status == 412:
        assert refusal(answer) == (412, "precondition_failed")
    else:
        assert answer.content == {200: CONTENT, 206: CONTENT[1:], 304: b""}[status]
        assert answer.headers["etag"] == known["etag"]


def test_an_archive_has_a_tag_that_follows_its_files(http):
    first = write(http, "a")
    path = f"/v1/sessions/{first['metadata']['session_id']}/files/archive"
    condition = {"if-none-match": http.head(path).headers["etag"]}
    assert http.get(path, headers=condition).status_code == 304
    write(http, "b", previous_response_id=first["id"])
    changed = http.get(path, headers=condition | {"range": "bytes=1-"})
    assert changed.status_code == 200 and changed.content.startswith(b"PK")


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("a.txt", 'filename="a.txt"'),
        ("é t.md", "filename=\"e t.md\"; filename*=UTF-8''%C3%A9%20t.md"),
        ('表"%.csv', "filename=\"___.csv\"; filename*=UTF-8''%E8%A1%A8%22%25.csv"),
        ("a／b", "filename=\"a_b\"; filename*=UTF-8''a%EF%BC%8Fb"),
    ],
)
def test_a_name_comes_with_one_in_ascii(http, name, parameters):
    header = http.head(path_of(write(http, name))).headers["content-disposition"]
    assert header == f"attachment; {parameters}"


@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ("filename=\"=?utf-8?B?w6kudHh0?=\"; filename*=utf-8''%C3%A9.txt", "é.txt"),
        ("filename*=UTF-8''%C3%A9.txt; filename=e.txt", "é.txt"),
        ("filename*=UTF-8''%C3%A9.txt", "é.txt"),
        ("filename=e.txt; filename*=UTF-8''..%2F..%2Fa.txt", "a.txt"),
        ("filename=e.txt; filename*=UTF-8''%FF", "e.txt"),
        ("filename=e.txt; filename*=a; filename*0=b", "e.txt"),
        ('filename="é.txt"', "é.txt"),
    ],
)
def test_an_upload_goes_by_its_extended_name(http, parameters, name):
    part = f"Content-Disposition: form-data; name=file; {parameters}\r\n\r\nabc"
    stored = http.post(
        "/v1/files",
        content=f"--x\r\n{part}\r\n--x--\r\n",
        headers={"content-type": "multipart/form-data; boundary=x"},
    ).json()
    assert (stored["filename"], stored["bytes"]) == (name, 3)


@pytest.mark.parametrize("version", [None, *BUNDLED])
def test_a_harness_honours_preconditions_under_every_version(http, version):  # NEW-8
    def send(method, header, tag):
        headers = {header: tag} | ({"uhp-version": version} if version else {})
        body = {"base": "writer", "name": tag} if method == "PUT" else None
        return http.request(method, path, json=body, headers=headers)

    made = http.post("/v1/harnesses", json={"base": "writer"}).json()
    path = f"/v1/harnesses/{made['id']}"
    stale = send("GET", "if-match", "*").headers["etag"]
    current = send("PUT", "if-match", stale).headers["etag"]
    for method in ("PUT", "DELETE"):
        for condition in (("if-match", stale), ("if-none-match", "*")):
            assert refusal(send(method, *condition)) == (412, "precondition_failed")
    assert send("GET", "if-none-match", stale).json()["name"] == stale
    assert send("GET", "if-none-match", current).status_code == 304
    assert send("DELETE", "if-match", current).status_code == 200
    assert send("DELETE", "if-match", current).status_code == 404
