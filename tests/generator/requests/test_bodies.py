"""Forms, files and texts, on the wire and as arguments, in the client and in the server."""

import asyncio
import io
from contextlib import suppress
from email import message_from_bytes

import httpx2
import pytest

from tests.support.generating import openapi, ref, save, uhpkit
from tests.support.recording import DONE

TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
FILE = {"type": "string", "format": "binary"}
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
MULTIPART, BYTES = "multipart/form-data", "application/octet-stream"


def holding(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def list_of(items, **rest):
    return {"type": "array", "items": items, **rest}


def post(name, schemas, encoding=None, required=True):
    content = {media_type: {"schema": each} for media_type, each in schemas.items()}
    if encoding:
        next(iter(content.values()))["encoding"] = encoding
    body = {"required": required, "content": content}
    return {f"/{name}": {"post": {"operationId": name, "requestBody": body, **DONE}}}


SCHEMAS = {
    "Pot": holding("glaze", glaze=TEXT, cone=INTEGER),
    "Order": holding(
        "name",
        name=TEXT,
        rush={"type": "boolean"},
        cones=list_of(INTEGER),
        sizes=list_of(INTEGER),
        pot=ref("Pot"),
        spare=ref("Pot"),
    ),
    "Base": holding("id", "title", id=TEXT | {"readOnly": True}, title=TEXT, photo=FILE),
    "Tile": {"allOf": [ref("Base"), holding("kind", "side", kind={"const": "tile"}, side=INTEGER)]},
    "Bowl": {"allOf": [ref("Base"), holding("kind", kind={"const": "bowl"})]},
}  # fmt: skip
PARTS = holding(
    photo={"anyOf": [{"type": "string", "contentMediaType": BYTES}, NULL]},
    scans={"anyOf": [list_of(FILE), NULL]},
    image={"anyOf": [FILE, list_of(FILE, maxItems=2)]},
    source={"oneOf": [FILE, TEXT | {"maxLength": 3}]},
    model={"oneOf": [FILE, ref("Pot")]},
    icon=FILE | {"maxLength": 3},
    pot=ref("Pot"),
    pots=list_of(ref("Pot")),
    plan={"anyOf": [{"const": "auto"}, ref("Pot")]},
    cones=list_of(INTEGER),
    sizes=list_of(INTEGER),
    holds=list_of(INTEGER),
    where=ref("Pot"),
    offer=TEXT,
)
ENCODINGS = {
    "cones": {"contentType": JSON},
    "sizes": {"explode": False},
    "where": {"style": "deepObject"},
    "icon": {"contentType": "image/png"},
    "offer": {"contentType": "application/sdp"},
}
CLOSED = holding("title", title=TEXT) | {"additionalProperties": False}
DOCUMENT = openapi(
    SCHEMAS,
    post("fire", {MULTIPART: PARTS}, ENCODINGS)
    | post("closed", {MULTIPART: {"allOf": [CLOSED]}})
    | post("maybe", {MULTIPART: ref("Base")}, required=False)
    | post("union", {MULTIPART: {"oneOf": [ref("Tile"), ref("Bowl")]}})
    | post("order", {FORM: ref("Order")}, {"sizes": {"explode": False}, "spare": {"style": "deepObject"}})
    | post("choice", {JSON: ref("Pot"), FORM: ref("Pot"), "application/xml": ref("Pot"), MULTIPART: ref("Pot")})
    | post("edit", {MULTIPART: holding("photo", photo=FILE, note=TEXT), JSON: ref("Pot")})
    | post("note", {"text/plain": TEXT | {"maxLength": 2}})
    | post("blob", {BYTES: FILE | {"maxLength": 2}}),
)  # fmt: skip
DOCUMENT["paths"] |= post(
    "watch", {MULTIPART: holding(photo=FILE, stream={"type": "boolean"})}
)
EVENTS = {"description": "", "content": {"text/event-stream": {"schema": ref("Pot")}}}
DOCUMENT["paths"]["/watch"]["post"]["responses"] = {"200": EVENTS, **DONE["responses"]}
POT = {"glaze": "ash"}
POT_PART = (None, JSON, b'{"glaze":"ash"}')


def parts_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head + request.body).get_payload()
    ]


def plain(value):
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.model_dump() if hasattr(value, "model_dump") else value


def given(request):
    return {k: plain(v) for k, v in request.arguments.items() if v is not None}


def refusal(reply):
    assert reply.status_code == 400
    return reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ({"pot": POT}, [("pot", *POT_PART)]),
        ({"pots": [POT, POT]}, [("pots", *POT_PART)] * 2),
        ({"model": POT}, [("model", *POT_PART)]),
        ({"plan": POT}, [("plan", *POT_PART)]),
        ({"plan": "auto"}, [("plan", None, None, b"auto")]),
        ({"source": "url"}, [("source", None, None, b"url")]),
        ({"cones": [6, 10]}, [("cones", None, JSON, b"[6,10]")]),
        ({"sizes": [6, 10]}, [("sizes", None, None, b"6,10")]),
        ({"holds": [6, 1]}, [("holds", None, None, b"6"), ("holds", None, None, b"1")]),
        ({"where": POT}, [("where[glaze]", None, None, b"ash")]),
        ({"offer": "é"}, [("offer", None, "application/sdp", "é".encode())]),
    ],
)
def test_a_part_is_written_as_its_encoding_says(client, received, arguments, parts):
    client.fire(**arguments)
    assert parts_of(received[0]) == parts
    assert given(received[0]) == arguments


@pytest.mark.parametrize("name", ["photo", "image", "source", "model"])
def test_a_file_in_a_union_is_an_upload(package, client, received, name):
    client.fire(**{name: package.client.Upload(b"\xff\x00", "a.bin")})
    assert parts_of(received[0]) == [(name, "a.bin", BYTES, b"\xff\x00")]
    assert given(received[0]) == {name: ("a.bin", BYTES, b"\xff\x00")}


@pytest.mark.parametrize("name", ["scans", "image"])
def test_a_list_of_files_is_a_part_for_each(package, url, received, name):
    async def send():
        async with package.client.AsyncClient(url) as client:
            await client.fire(
                **{name: [package.client.Upload(c) for c in (b"a", b"b")]}
            )

    asyncio.run(send())
    assert given(received[0]) == {name: [("upload", BYTES, c) for c in (b"a", b"b")]}


def test_an_upload_has_the_declared_media_type_unless_it_has_its_own(
    package, client, received
):
    client.fire(icon=package.client.Upload(b"a"))
    client.fire(icon=package.client.Upload(b"a", media_type="image/gif"))
    client.note(package.client.Upload(b"a"))
    assert [parts_of(each)[0][2] for each in received[:2]] == ["image/png", "image/gif"]
    assert received[2].headers["content-type"] == "text/plain"


def test_a_form_with_no_parts_is_sent_only_if_it_is_required(client, received):
    client.fire()
    client.maybe()
    assert received[0].headers["content-type"].startswith(MULTIPART)
    assert "content-type" not in received[1].headers
    assert given(received[0]) == given(received[1]) == {}


def test_the_stream_method_sets_the_stream_part(package, client, received):
    client.watch()
    with suppress(package.errors.ProtocolError), client.watch_stream():
        pass  # This server answers 204 to all.
    assert [given(each) for each in received] == [{}, {"stream": True}]


def test_json_is_read_from_a_file_part_as_browsers_send_it(url, received):
    files = {"pots": ("blob", b'[{"glaze": "ash"}]', JSON)}
    assert httpx2.post(f"{url}/fire", files=files).status_code == 204
    assert given(received[0]) == {"pots": [POT]}


@pytest.mark.parametrize(
    ("path", "parts", "message"),
    [
        ("fire", [("photo", (None, "a"))], "'photo' must be a file"),
        ("fire", [("offer", ("a", b"a"))], "'offer' must not be a file"),
        ("fire", [("image", ("a", b"a"))] * 3, "'image' must have at most 2 files"),
        ("fire", [("icon", ("a", b"abcd"))], "'icon' must have at most 3 bytes"),
        ("fire", [("source", (None, "long"))], "'source' must have at most 3 char"),
        ("fire", [("model", (None, "text"))], "'model' should be an object"),
        ("fire", [("pot", (None, "{}"))], "'pot.glaze' is required"),
        ("fire", [("cones", (None, "[true]"))], "'cones' must be of type integer"),
        ("closed", [("title", (None, "a")), ("b", (None, "a"))], "'b' is not allowed"),
        ("maybe", [("photo", ("a", b"a"))], "'title' is required"),
        ("edit", [("note", (None, "a"))], "'photo' is required"),
        ("union", [("title", (None, "a")), ("kind", (None, "tile"))], "side"),
    ],
)
def test_the_server_holds_parts_to_their_schema(url, path, parts, message):
    assert message in refusal(httpx2.post(f"{url}/{path}", files=parts))


def test_a_union_of_forms_has_the_arguments_of_every_member(package, client, received):
    client.union(kind="tile", title="a", side=2, photo=package.client.Upload(b"p"))
    photo = ("upload", BYTES, b"p")
    assert given(received[0]) == {
        "kind": "tile",
        "title": "a",
        "side": 2,
        "photo": photo,
    }


def test_a_urlencoded_body_is_a_model_with_its_encodings(package, client, received):
    order = {"name": "7 é&", "rush": True, "cones": [6], "sizes": [1, 2]}
    order |= {"pot": POT, "spare": {"glaze": "tin", "cone": 4}, "extra": "x"}
    client.order(package.models.Order.model_validate(order))
    assert received[0].headers["content-type"] == FORM
    assert received[0].body == (
        b"name=7%20%C3%A9%26&rush=true&cones=6&sizes=1,2&pot=%7B%22glaze%22%3A%22ash%22%7D"
        b"&spare%5Bglaze%5D=tin&spare%5Bcone%5D=4&extra=x"
    )
    assert given(received[0]) == {"body": order}


def test_the_server_reads_a_form_and_refuses_a_wrong_one(url, received):
    assert httpx2.post(f"{url}/order", data={"name": "a b"}).status_code == 204
    assert given(received[0]) == {"body": {"name": "a b"}}
    assert "'name' is required" in refusal(httpx2.post(f"{url}/order", data={"a": "1"}))
    assert "'rush'" in refusal(httpx2.post(f"{url}/order", data={"name": 1, "rush": 2}))
    assert FORM in refusal(httpx2.post(f"{url}/order", json={"name": "a"}))


def test_json_is_sent_where_there_is_a_choice(package, client, url, received):
    client.choice(POT)
    httpx2.post(f"{url}/choice", data=POT)
    assert received[0].headers["content-type"] == JSON
    assert given(received[0]) == given(received[1]) == {"body": POT}
    warnings = [each for each in package.warnings.splitlines() if "warning:" in each]
    assert len(warnings) == 3
    for media_type in (FORM, "application/xml", MULTIPART):
        assert any(f"the {media_type} body is left out" in each for each in warnings)


def test_json_beside_files_is_either_a_body_or_parts(package, client, received):
    client.edit(POT)
    client.edit(photo=package.client.Upload(b"p"))
    assert given(received[0]) == {"body": POT}
    assert given(received[1]) == {"photo": ("upload", BYTES, b"p")}


def test_the_server_holds_a_text_and_bytes_to_their_limits(url, received):
    assert httpx2.post(f"{url}/note", content="éé").status_code == 204
    assert received[0].arguments["body"][2] == "éé".encode()
    assert "2 characters" in refusal(httpx2.post(f"{url}/note", content="abc"))
    assert "UTF-8" in refusal(httpx2.post(f"{url}/note", content=b"\xff"))
    assert "2 bytes" in refusal(httpx2.post(f"{url}/blob", content="éé"))


def test_a_body_of_the_wrong_shape_is_not_sent(package, client, received):
    upload = package.client.Upload
    closed = io.BytesIO()
    closed.close()
    for call in (
        lambda: client.fire(photo=b"bytes"),
        lambda: client.fire(photo="text"),
        lambda: client.fire(photo=io.BytesIO(b"a")),
        lambda: client.fire(photo=upload("text")),
        lambda: client.fire(photo=upload(io.StringIO("text"))),
        lambda: client.fire(photo=upload(closed)),
        lambda: client.fire(photo=upload(b"a", "")),
        lambda: client.fire(photo=upload(b"a", "a", "a\r\nb: c")),
        lambda: client.fire(photo=[upload(b"a")]),
        lambda: client.fire(scans=upload(b"a")),
        lambda: client.fire(offer=upload(b"a")),
        lambda: client.fire(model="text"),
        lambda: client.fire(pot=upload(b"a")),
        lambda: client.maybe(photo=upload(b"a")),
        lambda: client.union(kind="tile", title="a"),
        lambda: client.edit(),
        lambda: client.edit(POT, note="a"),
        lambda: client.choice(upload(b"{}")),
        lambda: client.choice(package.models.Order(name="a")),
        lambda: client.choice(None),
        lambda: client.order("name=a"),
        lambda: client.blob(b"a"),
        lambda: client.blob(None),
    ):
        with pytest.raises(package.errors.ArgumentError):
            call()
    assert not received


@pytest.mark.parametrize(
    ("paths", "what"),
    [
        (post("a", {"application/xml": holding(a=TEXT)}), "a structured application/xml body"),
        (post("a", {MULTIPART: {"type": "object"}}), "a multipart body with no properties"),
        (post("a", {MULTIPART: holding(a=FILE | {"pattern": "a"})}), "'pattern' on raw bytes"),
        (post("a", {MULTIPART: holding(a=holding())}, {"a": {"contentType": "text/xml"}}), "a structured text/xml part"),
    ],
)  # fmt: skip
def test_a_body_that_cannot_be_written_is_refused(tmp_path, paths, what):
    file = save(tmp_path, openapi(paths=paths))
    result = uhpkit("generate", "--spec", file, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert f"{what} cannot be generated" in result.output
