"""Parameters, on the wire and as arguments, in the client and in the server."""

import datetime
import uuid
from collections.abc import Sequence
from typing import Literal, get_type_hints

import httpx2
import pytest

from tests.support.generating import json_content, openapi, ref
from tests.support.recording import DONE

TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
TEXTS = {"type": "array", "items": TEXT}
INTEGERS = {"type": "array", "items": INTEGER}
KINDS = {
    "text": (TEXT, "blue"),
    "list": (TEXTS, ["blue", "black", "brown"]),
    "object": (ref("Color"), {"R": 100, "G": 200, "B": 150}),
}
# The examples of OpenAPI 3.1.1's table of styles: a string, an array and an object.
STYLES = [
    ("path", "matrix", False, ";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"),
    ("path", "matrix", True, ";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"),
    ("path", "label", False, ".blue", ".blue,black,brown", ".R,100,G,200,B,150"),
    ("path", "label", True, ".blue", ".blue.black.brown", ".R=100.G=200.B=150"),
    ("path", "simple", False, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("path", "simple", True, "blue", "blue,black,brown", "R=100,G=200,B=150"),
    ("header", "simple", False, "blue", "blue,black,brown", "R,100,G,200,B,150"),
    ("header", "simple", True, "blue", "blue,black,brown", "R=100,G=200,B=150"),
    ("query", "form", False, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"),
    ("query", "form", True, "color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"),
    ("query", "spaceDelimited", False, None, "color=blue%20black%20brown", "color=R%20100%20G%20200%20B%20150"),
    ("query", "pipeDelimited", False, None, "color=blue%7Cblack%7Cbrown", "color=R%7C100%7CG%7C200%7CB%7C150"),
    ("query", "deepObject", True, None, None, "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"),
    ("cookie", "form", False, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"),
    ("cookie", "form", True, "color=blue", "color=blue; color=black; color=brown", "R=100; G=200; B=150"),
]  # fmt: skip
CELLS = {
    f"{location}_{style.lower()}_{explode}_{kind}".lower(): (location, style, explode, kind, wire)
    for location, style, explode, *wires in STYLES
    for kind, wire in zip(KINDS, wires, strict=True)
    if wire
}  # fmt: skip


def query(name, schema, **rest):
    return {"name": name, "in": "query", "schema": schema, **rest}


def get(name, *parameters):
    path = "".join(f"/{{{p['name']}}}" for p in parameters if p["in"] == "path")
    operation = {"operationId": name, "parameters": list(parameters), **DONE}
    return {f"/{name}{path}": {"get": operation}}


def holding(**properties):
    return {"type": "object", "properties": properties}


PATHS = get(
    "find",
    query("glaze", {"anyOf": [TEXTS, NULL]}),
    query("cones", {"oneOf": [INTEGERS, NULL]}),
    query("limit", INTEGER | {"minimum": 1}),
    query("word", TEXT),
    query("size", {"anyOf": [{"const": "auto"}, INTEGER]}),
    query("ids", {"anyOf": [INTEGER, INTEGERS]}),
    query("clay", {"anyOf": [{"enum": ["red", "white"]}, NULL]}),
    query("loose", {"type": "array"}),
    query("tags", TEXTS, explode=False),
    query("pipes", TEXTS, style="pipeDelimited"),
    query("link", TEXT, allowReserved=True),
    query("where", {"anyOf": [ref("Where"), NULL]}, style="deepObject"),
    {"name": "near", "in": "query", **json_content(ref("Color"))},
    {"name": "X-Names", "in": "header", **json_content(TEXTS)},
    {"name": "X-Sizes", "in": "header", "schema": INTEGERS},
    {"name": "seat", "in": "cookie", "schema": TEXT},
)
PATHS |= get(
    "usual",
    query("holds", INTEGERS | {"default": [10]}),
    query("color", ref("Color") | {"default": {"R": 1}}),
)
PATHS |= get(
    "spread",
    query("labels", {"type": "object", "additionalProperties": INTEGER}),
    query("page", INTEGER),
)
PATHS |= get("need", query("ids", INTEGERS, required=True))
PATHS["/need?beta=true"] = get("need_beta", query("word", TEXT))["/need_beta"]
PATHS["/new?beta=true"] = get("new_beta")["/new_beta"]
for name, (location, style, explode, kind, _) in CELLS.items():
    options = {"in": location, "style": style, "explode": explode, "required": True}
    PATHS |= get(name, query("color", KINDS[kind][0], **options))
SCHEMAS = {
    "Color": holding(R=INTEGER, G=INTEGER, B=INTEGER),
    "Where": holding(shelf=TEXT, cones=INTEGERS, color=ref("Color"), near=ref("Where")),
}
DOCUMENT = openapi(SCHEMAS, PATHS)


def plain(value):
    return value.model_dump() if hasattr(value, "model_dump") else value


def given(request):
    return {k: plain(v) for k, v in request.arguments.items() if v is not None}


@pytest.mark.parametrize("name", CELLS)
def test_each_style_is_written_and_read_as_openapi_shows_it(client, received, name):
    location, _, _, kind, wire = CELLS[name]
    getattr(client, name)(color=KINDS[kind][1])
    (request,) = received
    found = {
        "path": request.target.removeprefix(f"/{name}/"),
        "query": request.target.partition("?")[2],
        "header": request.headers.get("color"),
        "cookie": request.headers.get("cookie"),
    }
    assert found[location] == wire
    assert given(request) == {"color": KINDS[kind][1]}


@pytest.mark.parametrize(
    ("arguments", "wire"),
    [
        ({}, ""),
        ({"glaze": ["a b", "é&"]}, "glaze=a%20b&glaze=%C3%A9%26"),
        ({"glaze": ["7"], "cones": [7]}, "glaze=7&cones=7"),
        ({"size": "auto"}, "size=auto"),
        ({"size": 3}, "size=3"),
        ({"ids": 1}, "ids=1"),
        ({"ids": [1, 2]}, "ids=1&ids=2"),
        ({"loose": ["a", "b"]}, "loose=a&loose=b"),
        ({"word": ""}, "word="),
        ({"word": "{}"}, "word=%7B%7D"),
        ({"tags": ["a,b", "c"]}, "tags=a%2Cb,c"),
        ({"link": "a/b?c:d&e#"}, "link=a/b?c:d%26e%23"),
        ({"near": {"R": 1}}, "near=%7B%22R%22%3A1%7D"),
        ({"where": {"shelf": "7"}}, "where[shelf]=7"),
        ({"where": {"cones": [6], "color": {"R": 1}}}, "where[cones][0]=6&where[color][R]=1"),
        ({"where": {"near": {"near": {"cones": [6]}}}}, "where[near][near][cones][0]=6"),
    ],
)  # fmt: skip
def test_a_query_arrives_as_it_was_given(client, received, arguments, wire):
    client.find(**arguments)
    escaped = wire.replace("[", "%5B").replace("]", "%5D")
    assert received[0].target.partition("?")[2] == escaped
    assert given(received[0]) == arguments


def test_headers_cookies_and_paths_keep_awkward_text(client, received):
    client.find(x_names=["é,"], seat="a=; b%")
    assert received[0].headers["x-names"] == '["\\u00e9,"]'
    assert received[0].headers["cookie"] == 'seat="a=\\073 b%"'
    assert given(received[0]) == {"x_names": ["é,"], "seat": "a=; b%"}
    client.path_simple_false_list(["a,b", "c/%41"])
    assert received[1].target.endswith("/a%2Cb,c%2F%2541")
    assert given(received[1]) == {"color": ["a,b", "c/%41"]}


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("glaze", Sequence[str]),
        ("clay", Literal["red", "white"]),
        ("size", str | int),
        ("ids", int | Sequence[int]),
        ("loose", Sequence[str]),
    ],
)
def test_an_argument_has_the_hint_of_its_schema(client, name, hint):
    assert get_type_hints(client.find)[name] == hint | None


def test_an_object_is_a_model_on_both_sides(package, client, received):
    where = package.models.Where(shelf="top")
    client.find(where=where)
    assert received[0].arguments["where"] == where


def test_a_map_takes_the_fields_that_no_other_parameter_has(package, client, received):
    client.spread(labels={"a": 1}, page=2)
    assert received[0].target == "/spread?a=1&page=2"
    assert given(received[0]) == {"labels": {"a": 1}, "page": 2}
    with pytest.raises(package.errors.ArgumentError, match="another parameter"):
        client.spread(labels={"page": 1})


def test_the_server_has_a_fresh_default_for_each_request(package, client, received):
    client.usual()
    received[0].arguments["color"].r = 2
    client.usual()
    assert received[1].target == "/usual"
    assert received[1].arguments == {"holds": [10], "color": package.models.Color(r=1)}


@pytest.mark.parametrize(
    ("target", "headers", "arguments"),
    [
        ("tags=a%2Cb", {}, {"tags": ["a", "b"]}),
        ("pipes=a|b+c", {}, {"pipes": ["a", "b c"]}),
        ("where[cones][]=1&where[cones][]=2", {}, {"where": {"cones": [1, 2]}}),
        ("where[cones]=1", {}, {"where": {"cones": [1]}}),
        ("", {"X-Sizes": "1, 2"}, {"x_sizes": [1, 2]}),
        ("", {"Cookie": 'other=1; seat="a"'}, {"seat": "a"}),
    ],
)
def test_the_server_reads_what_other_clients_write(
    url, received, target, headers, arguments
):
    assert httpx2.get(f"{url}/find?{target}", headers=headers).status_code == 204
    assert given(received[0]) == arguments


@pytest.mark.parametrize(
    ("target", "param"),
    [
        ("find?cones=x", "cones"),
        ("find?limit=0", "limit"),
        ("find?limit=1&limit=2", "limit"),
        ("find?size=big", "size"),
        ("find?near={", "near"),
        ('find?near={"R":"x"}', "near.R"),
        ("find?where[color][R]=x", "where.color.R"),
        ("find?where[shelf=a", "where"),
        ("find?where=a", "where"),
        ("find?where[color]=1&where[color][R]=1", "where"),
        ("find?where" + "[near]" * 500 + "=1", "where"),
        ("query_form_false_object?color=R,1,G", "color"),
        ("path_label_false_text/blue", "color"),
        ("path_matrix_false_text/;other=1", "color"),
        ("need", "ids"),
    ],
    ids=lambda text: text[:40],
)
def test_the_server_names_the_parameter_that_it_refuses(url, target, param):
    reply = httpx2.get(f"{url}/{target}")
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, param)


@pytest.mark.parametrize(
    "arguments",
    [
        {"glaze": "celadon"},
        {"glaze": b"ab"},
        {"glaze": {"a": "b"}},
        {"glaze": [["a"]]},
        {"glaze": ["a", None]},
        {"cones": [True]},
        {"limit": True},
        {"limit": 1.5},
        {"limit": float("nan")},
        {"limit": "ten"},
        {"limit": [1]},
        {"word": ["a"]},
        {"word": {"a": 1}},
        {"word": b"a"},
        {"word": False},
        {"word": object()},
        {"where": "top"},
        {"where": {"shelf": 1}},
        {"where": {"a]": 1}},
        {"where": {"more": [{}, 1]}},
        {"near": [1]},
        {"tags": ["a,b"]},
        {"pipes": ["a|b", "c"]},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_an_argument_of_the_wrong_shape_is_not_sent(
    package, client, received, arguments
):
    with pytest.raises(package.errors.ArgumentError, match=next(iter(arguments))):
        client.find(**arguments)
    assert not received


def test_a_required_value_cannot_be_missing_or_empty(package, client, received):
    for call in (
        lambda: client.path_simple_false_text(None),
        lambda: client.path_simple_false_list([]),
        lambda: client.need(ids=[]),
        lambda: client.find(where=package.models.Color(r=1)),
        lambda: client.find(word="\ud800"),
    ):
        with pytest.raises(package.errors.ArgumentError):
            call()
    assert not received


def test_a_value_is_taken_for_the_text_that_it_plainly_stands_for(client, received):
    client.find(limit="5", word=uuid.UUID(int=1), glaze=(datetime.date(2026, 1, 2), 7))
    assert given(received[0]) == {
        "limit": 5,
        "word": "00000000-0000-0000-0000-000000000001",
        "glaze": ["2026-01-02", "7"],
    }


def test_a_required_object_may_be_empty(client, received):
    client.query_form_true_object(color={})
    assert (received[0].target, given(received[0])) == (
        "/query_form_true_object",
        {"color": {}},
    )


def test_a_query_in_a_path_tells_operations_apart(client, url, received):
    client.need_beta(word="a")
    client.need(ids=[1])
    client.new_beta()
    assert received[0].target == "/need?beta=true&word=a"
    assert [given(each) for each in received] == [{"word": "a"}, {"ids": [1]}, {}]
    assert httpx2.get(f"{url}/new").status_code == 404


def test_an_http_client_keeps_its_own_query_and_cookies(package, url, received):
    with httpx2.Client(params={"t": "1", "word": "old"}, cookies={"c": "2"}) as http:
        package.client.Client(url, http_client=http).find(word="new", seat="a")
    assert received[0].target == "/find?t=1&word=new"
    assert received[0].headers["cookie"] == "c=2; seat=a"


def test_nothing_here_needs_a_warning(package):
    assert "warning:" not in package.warnings
