"""The diff's verdict on each keyword, against what generated code does.

Each case is an operation in an old and a new form. Both are generated, the servers are
sent the case's requests, and the clients its replies. No verdict is written down here.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import unquote

import httpx2
import pytest
from pydantic import BaseModel, RootModel

from tests.generator.diff.test_documents import DOCUMENTS
from tests.support import ROOT
from tests.support.generating import generate, json_content, openapi, save, uhpkit
from tests.support.recording import DONE, recording
from uhpkit_gen.openapi import keywords

TEXT, WHOLE, NULL = ({"type": each} for each in ("string", "integer", "null"))
LIST = {"type": "array", "items": WHOLE}
FILE = TEXT | {"format": "binary"}
JSON, EVENTS = "application/json", "text/event-stream"
URLENCODED, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


@dataclass
class Case:
    old: dict
    new: dict
    requests: list = field(default_factory=list)
    """Arguments for `httpx2.Client.post`, and `tail` for the rest of the path."""
    replies: list = field(default_factory=list)
    """Arguments for `httpx2.Response`."""
    call: dict = field(default_factory=dict)
    """Arguments for the client's method."""


def thing(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def tagged(tag):
    return thing("kind", kind=TEXT | {"const": tag})


def choosing(mapping=None, **rest):
    discriminator = {"propertyName": "kind", "mapping": mapping or {}, **rest}
    return {"oneOf": [ref("Cup"), ref("Tile")], "discriminator": discriminator}


SCHEMAS = {
    "Cup": thing(kind=TEXT, ml=WHOLE),
    "Tile": thing(kind=TEXT, cm=WHOLE),
    "Cat": tagged("cat"),
    "Dog": tagged("dog"),
    "Owl": tagged("owl"),
    "Base": thing(a=WHOLE | {"default": 1}),
}
PETS = {"oneOf": [ref("Cat"), ref("Dog")]}
KINDS = [{"kind": each} for each in ("cup", "mug", "tile", "Cup", "cat", "dog", "owl")]
MAPPING = {"cup": "Cup", "tile": "Tile"}
CLOSED = {"additionalProperties": False}
OBJECTS = [{}, {"a": 1}, {"a": "x"}, {"b": 1}, {"a": 1, "b": 1}]
LISTS = [[], [1], [1, 1], [1, 2], [1, 2, 3]]


def adding(base, values, **each_keyword):
    return {key: (base, base | {key: v}, values) for key, v in each_keyword.items()}


# The old schema of a field, the new one, and values that tell them apart if any do.
VALUES = {
    **adding(WHOLE, range(6), minimum=2, maximum=2, multipleOf=2, const=1, enum=[1]),
    **adding(WHOLE, range(6), exclusiveMinimum=2, exclusiveMaximum=2, default=1),
    **adding(TEXT, ["", "a", "bb"], minLength=1, maxLength=1, pattern="^a"),
    **adding(TEXT, ["a"], format="uri", deprecated=True, contentEncoding="base64"),
    **adding(TEXT, ["a"], contentMediaType=JSON, contentSchema=WHOLE, tidal=1),
    **adding(TEXT, ["a"], maxItems=0, description="A.", examples=["a"]),
    **adding(LIST, LISTS, minItems=1, maxItems=1, uniqueItems=True),
    **adding(LIST, LISTS, contains={"const": 2}, prefixItems=[{"const": 2}]),
    **adding(LIST | {"contains": {"const": 1}}, LISTS, minContains=2, maxContains=1),
    **adding(thing(a=WHOLE), OBJECTS, minProperties=1, maxProperties=1, required=["a"]),
    **adding(thing(a=WHOLE), OBJECTS, propertyNames={"const": "a"}, **CLOSED),
    **adding(thing(a=WHOLE), OBJECTS, patternProperties={"^b": TEXT}),
    **adding(thing(a=WHOLE), OBJECTS, dependentRequired={"a": ["b"]}),
    **adding(thing(a=WHOLE), OBJECTS, dependentSchemas={"a": {"required": ["b"]}}),
    **adding(thing(a=WHOLE), OBJECTS, unevaluatedProperties=False),
    **adding({"type": "array"}, [[], [1], ["a"]], items=WHOLE, unevaluatedItems=False),
    **adding(WHOLE, range(3), allOf=[{"minimum": 1}], **{"not": {"const": 1}}),
    **adding(WHOLE | {"if": {"const": 1}}, range(3), then=False, **{"else": False}),
    "a limit for another type": (TEXT, TEXT | {"minimum": 1}, ["a"]),
    "type": (WHOLE, {"type": ["integer", "string"]}, [1, "a"]),
    "null": (WHOLE, {"anyOf": [WHOLE, NULL]}, [1, None]),
    "null in other words": (
        {"type": ["integer", "null"], "default": 1},
        {"oneOf": [NULL, WHOLE], "default": 1},
        [1, None],
    ),
    "null among the values": (
        {"enum": ["a", None]},
        {"anyOf": [{"const": "a"}, NULL]},
        ["a", "b", None],
    ),
    "a default of null": (
        {"anyOf": [WHOLE, NULL]},
        {"anyOf": [WHOLE, NULL], "default": None},
        [1],
    ),
    "a default that breaks its schema": (WHOLE, WHOLE | {"default": "a"}, [1]),
    "a list's default": (LIST | {"default": [1]}, LIST | {"default": [2]}, LISTS),
    "a required field's default": (
        *(thing("a", a=WHOLE | {"default": each}) for each in (1, 2)),
        OBJECTS,
    ),
    "an inherited default": (
        *({"allOf": [ref("Base"), thing(a={"default": each})]} for each in (2, 3)),
        OBJECTS,
    ),
    "a field": (thing(b=WHOLE), thing(a=WHOLE, b=WHOLE), [{"a": 1}]),
    "a member": (PETS, {"oneOf": [*PETS["oneOf"], ref("Owl")]}, KINDS),
    "members that cannot overlap": (PETS, {"anyOf": PETS["oneOf"]}, KINDS),
    "a discriminator that repeats the members": (
        PETS,
        PETS | {"discriminator": {"propertyName": "kind"}},
        KINDS,
    ),
    "a mapping": (choosing(), choosing(MAPPING), KINDS),
    "a mapping by reference": (
        choosing(MAPPING),
        choosing({tag: ref(name)["$ref"] for tag, name in MAPPING.items()}),
        KINDS,
    ),
    "a mapping that repeats the names": (choosing(), choosing({"Cup": "Cup"}), KINDS),
    "another tag": (choosing(MAPPING), choosing(MAPPING | {"mug": "Cup"}), KINDS),
    "swapped tags": (
        choosing(MAPPING),
        choosing({"cup": "Tile", "tile": "Cup"}),
        KINDS,
    ),
    "readOnly, on a tag": (
        *(
            {
                "oneOf": [
                    thing("kind", kind={"const": "hen", "readOnly": each}),
                    ref("Dog"),
                ],
                "discriminator": {"propertyName": "kind"},
            }
            for each in (False, True)
        ),
        [{"kind": "hen"}],
    ),
    "x-uhp-open": (
        TEXT | {"enum": ["a"]},
        TEXT | {"enum": ["a"], "x-uhp-open": True},
        ["a", "b"],
    ),
}
UNKNOWN = thing("kind", kind=TEXT | {"x-uhp-unknown": True})
PARENT = thing("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}}


def sending(schema, media_type=JSON, **rest):
    content = {media_type: {"schema": schema, **rest}}
    return {"requestBody": {"required": True, "content": content}}


def replying(media_type=JSON, status="200", **media):
    return {"responses": {status: {"description": "", "content": {media_type: media}}}}


def value_cases():
    for name, (old, new, values) in VALUES.items():
        bodies = [{"json": body} for body in [{}, *({"v": each} for each in values)]]
        old, new = thing(v=old), thing(v=new)
        yield f"{name}, in a request", Case(sending(old), sending(new), bodies)
        old, new = replying(schema=old), replying(schema=new)
        yield f"{name}, in a reply", Case(old, new, replies=bodies)


def one_way_cases():
    """A required field is added, and each message has it only if it can."""
    for flag, side in {"readOnly": "reply", "writeOnly": "request"}.items():
        marked = WHOLE | {flag: True}
        for how, schema in {
            "alone": marked,
            "or null": {"anyOf": [marked, NULL]},
        }.items():
            old, new = thing(), thing("a", a=schema)
            bodies = {"request": [{"json": {}}], "reply": [{"json": {}}]}
            bodies[side].append({"json": {"a": 1}})
            case = Case(sending(old), sending(new), bodies["request"])
            yield f"{flag}, {how}, in a request", case
            case = Case(
                replying(schema=old), replying(schema=new), replies=bodies["reply"]
            )
            yield f"{flag}, {how}, in a reply", case


def parameter(schema, where="query", **rest):
    rest |= {"schema": schema} if schema is not None else {}
    return {"parameters": [{"name": "a", "in": where, **rest}]}


def queries(old, new, *written, **call):
    requests = [{"tail": f"?{each}"} for each in ("", *written)]
    return Case(old, new, requests, call=call)


def styled(schema, *written, old=None, **new):
    call = {"a": [1, 2]} if schema == LIST else {}
    return queries(
        parameter(schema, **old or {}), parameter(schema, **new), *written, **call
    )


def headers(old, new, *sent):
    return Case(old, new, [{"headers": each} for each in ({}, *sent)])


def form(media_type, old, new, *requests, **call):
    operations = (
        sending(thing(a=schema), media_type, encoding={"a": encoding})
        for schema, encoding in (old, new)
    )
    return Case(*operations, list(requests), call=call)


def secured(*names):
    return {"security": [{name: []} if name else {} for name in names]}


def event(content):
    return thing(
        "data", data=TEXT | {"contentMediaType": JSON, "contentSchema": content}
    )


def streamed(media_type, old, new, *bodies):
    replies = [{"content": b, "headers": {"content-type": media_type}} for b in bodies]
    return Case(
        replying(media_type, **old), replying(media_type, **new), replies=replies
    )


FLOWS = {"clientCredentials": {"tokenUrl": "https://a.test", "scopes": {}}}
SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "oauth": {"type": "oauth2", "flows": FLOWS},
    "openid": {"type": "openIdConnect", "openIdConnectUrl": "https://a.test"},
    "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "lowerKey": {"type": "apiKey", "in": "header", "name": "x-key"},
    "otherKey": {"type": "apiKey", "in": "header", "name": "X-Other"},
}
SECRETS = [{"Authorization": "Bearer a"}, {"X-Key": "a"}, {"X-Other": "a"}]
POINT, SMALL = thing(x=WHOLE), WHOLE | {"maximum": 1}
AS_LIST = ("a=1&a=2", "a=1,2", "a=1%202")
AS_JSON = {"contentType": JSON}
UPLOAD, WORD = {"files": {"a": ("a.txt", b"1")}}, {"files": {"a": (None, b"1")}}
PARTS = [
    {"files": [("a", (None, "1")), ("a", (None, "2"))]},
    {"files": {"a": (None, "[1]", JSON)}},
]
NULL_BODY = [{"json": {"a": None}}]
OPERATIONS = {
    "explode, on a scalar": styled(WHOLE, "a=1", explode=False),
    "explode, on a list": styled(LIST, *AS_LIST, explode=False),
    "explode, on an object": styled(POINT, "x=1", "a=x,1", explode=False),
    "the usual style": styled(LIST, *AS_LIST, style="form", explode=True),
    "style": styled(LIST, *AS_LIST, style="spaceDelimited"),
    "a delimiter that is exploded": styled(
        LIST, *AS_LIST, style="spaceDelimited", explode=True
    ),
    "deepObject": styled(POINT, "x=1", "a[x]=1", style="deepObject"),
    "explode, on deepObject": styled(
        POINT, "a[x]=1", old={"style": "deepObject"}, style="deepObject", explode=True
    ),
    "explode, on a header's list": headers(
        parameter(LIST, "header"), parameter(LIST, "header", explode=True), {"a": "1,2"}
    ),
    "allowReserved": queries(
        parameter(TEXT), parameter(TEXT, allowReserved=True), a="/"
    ),
    "allowReserved, on a number": queries(
        parameter(WHOLE), parameter(WHOLE, allowReserved=True), "a=1", a=1
    ),
    "allowEmptyValue": styled(TEXT, "a=", allowEmptyValue=True),
    "a required parameter": styled(TEXT, "a=1", required=True),
    "a parameter's default": queries(
        parameter(WHOLE), parameter(WHOLE | {"default": 1})
    ),
    "a parameter that may be null": queries(
        parameter(LIST), parameter({"anyOf": [LIST, NULL]}), "a=1", "a=null"
    ),
    "a parameter with no type": queries(parameter({}), parameter(TEXT), "a=1", "a=b"),
    "content": queries(
        parameter(LIST), parameter(None, **json_content(LIST)), "a=1", "a=[1]"
    ),
    "content that is text": queries(
        parameter(TEXT),
        parameter(None, content={"text/plain": {"schema": TEXT}}),
        "a=b",
    ),
    "the schema under content": queries(
        *(parameter(None, **json_content(each)) for each in (WHOLE, SMALL)),
        "a=1",
        "a=2",
    ),
    "a header that OpenAPI ignores": headers(
        {}, parameter(WHOLE, "header", name="Accept", required=True), {"Accept": "*/*"}
    ),
    "x-uhp-slashes": Case(
        parameter(TEXT, "path", required=True),
        parameter(TEXT, "path", required=True, **{"x-uhp-slashes": True}),
        [{"tail": "/a"}, {"tail": "/a/b"}],
    ),
    "x-uhp-null-is-absent": Case(
        sending(thing(a=TEXT)),
        sending(thing(a=TEXT)) | {"x-uhp-null-is-absent": True},
        NULL_BODY,
    ),
    "a charset": Case(
        sending(POINT),
        sending(POINT, "Application/JSON; charset=utf-8"),
        [{"json": {}}],
    ),
    "a form for JSON": Case(
        sending(POINT), sending(POINT, URLENCODED), [{"json": {}}, {"data": {"x": "1"}}]
    ),
    "bytes in other words": Case(
        sending(FILE, "image/png"),
        sending({}, "image/png"),
        [{"content": b"a", "headers": {"content-type": "image/png"}}],
    ),
    "a file": form(MULTIPART, (TEXT, {}), (FILE, {}), UPLOAD, WORD),
    "a file in other words": form(MULTIPART, ({}, {}), (FILE, {}), UPLOAD, WORD),
    "a file that may be null": form(
        MULTIPART, (FILE, {}), ({"anyOf": [FILE, NULL]}, {}), UPLOAD
    ),
    "a JSON part": form(MULTIPART, (LIST, {}), (LIST, AS_JSON), *PARTS),
    "a part that was JSON already": form(
        MULTIPART,
        (POINT, {}),
        (POINT, AS_JSON),
        {"files": {"a": (None, '{"x": 1}', JSON)}},
    ),
    "a field's explode": form(
        URLENCODED,
        (LIST, {}),
        (LIST, {"explode": False}),
        {"data": {"a": [1, 2]}},
        {"data": {"a": "1,2"}},
        body={"a": [1, 2]},
    ),
    "a field's usual style": form(
        URLENCODED, (LIST, {}), (LIST, {"style": "form"}), {"data": {"a": [1, 2]}}
    ),
    "security": headers({}, secured("bearer"), *SECRETS),
    "optional security": headers(secured("bearer"), secured("bearer", None), *SECRETS),
    "OAuth 2": headers(secured("bearer"), secured("oauth"), *SECRETS),
    "OpenID Connect": headers(secured("oauth"), secured("openid"), *SECRETS),
    "a second scheme": headers(secured("bearer"), secured("bearer", "key"), *SECRETS),
    "a key's name": headers(secured("key"), secured("otherKey"), *SECRETS),
    "a key's name in lower case": headers(
        secured("key"), secured("lowerKey"), *SECRETS
    ),
    "a status": Case(
        replying(schema=POINT),
        replying(status="201", schema=TEXT),
        replies=[{"json": {}}, {"status_code": 201, "json": "a"}],
    ),
    "itemSchema, of lines": streamed(
        "application/jsonl",
        {"itemSchema": WHOLE},
        {"itemSchema": SMALL},
        b"1\n",
        b"2\n",
    ),
    "itemSchema for an array": streamed(
        "application/jsonl", {"schema": LIST}, {"itemSchema": WHOLE}, b"1\n", b'"a"\n'
    ),
    "contentSchema, of events": streamed(
        EVENTS,
        {"itemSchema": event(WHOLE)},
        {"itemSchema": event(SMALL)},
        b"data: 1\n\n",
        b"data: 2\n\n",
    ),
    "contentMediaType, of events": streamed(
        EVENTS,
        {"itemSchema": thing(data=TEXT)},
        {"itemSchema": thing(data=TEXT | {"contentMediaType": JSON})},
        b"data: 1\n\n",
    ),
    "x-uhp-unknown": Case(
        *(
            replying(schema={"oneOf": [ref("Cat"), *each, ref("Unknown")]})
            for each in ([], [ref("Dog")])
        ),
        replies=[{"json": each} for each in KINDS],
    ),
    "x-uhp-refines": Case(
        *[sending(ref("Refined"))] * 2,
        [{"json": {"kind": "hen"}}, {"json": {"kind": "hen", "a": 1}}],
    ),
    "a subtype": Case(
        *[replying(schema=ref("Ware"))] * 2, replies=[{"json": {"kind": "Bowl"}}]
    ),
    "a subtype's field": Case(
        *[replying(schema=ref("Tool"))] * 2, replies=[{"json": {"kind": "Saw", "a": 2}}]
    ),
}
CASES = dict(value_cases()) | dict(one_way_cases()) | OPERATIONS
IDS = {name: f"case{number}" for number, name in enumerate(CASES)}


def extending(parent, **properties):
    return {"allOf": [ref(parent), thing(**properties)]}


SHARED = SCHEMAS | {"Unknown": UNKNOWN, "Ware": PARENT, "Tool": PARENT}
SHARED |= {"Jug": extending("Ware")}
SHARED |= {
    "Refined": {"oneOf": [tagged("hen"), tagged("fox")], "x-uhp-refines": "Flat"}
}
NAMED = {
    "old": SHARED | {"Flat": thing(), "Saw": extending("Tool", a=WHOLE)},
    "new": SHARED
    | {
        "Flat": thing("a", a=WHOLE),
        "Saw": extending("Tool", a=SMALL),
        "Bowl": extending("Ware"),
    },
}


def document(age):
    paths = {}
    for name, case in CASES.items():
        operation = DONE | getattr(case, age) | {"operationId": IDS[name]}
        in_path = [p for p in operation.get("parameters", ()) if p["in"] == "path"]
        paths[f"/{IDS[name]}" + "/{a}" * len(in_path)] = {"post": operation}
    result = openapi(NAMED[age], paths)
    result["components"]["securitySchemes"] = SCHEMES
    return json.loads(json.dumps(result))


def facts(value, path=()):
    """All that a program could learn of a value, such as its classes and their fields."""
    if isinstance(value, RootModel):
        return facts(value.root, path)
    if isinstance(value, BaseModel):
        # The name of an inline schema's class is not on the wire.
        names = {each.__name__ for each in type(value).__mro__} & NAMED["new"].keys()
        found = {(path, "is", name) for name in names - {"Unknown"}}
        fields = [
            key for key in type(value).model_fields if getattr(value, key) is not None
        ]
        return found | {(path, "has", key) for key in fields} | facts(dict(value), path)
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {fact for key, each in items for fact in facts(each, (*path, key))}
    return set() if value is None else {(path, repr(value))}


async def anybody(secret):
    return "somebody"


def observe_server(package):
    """For each case and request, what the server's method gets, or None if it is refused."""
    seen = defaultdict(list)
    with (
        recording(package, authenticate=anybody) as (url, received),
        httpx2.Client() as http,
    ):
        for name, case in CASES.items():
            for request in map(dict, case.requests):
                tail = request.pop("tail", "")
                reply = http.post(f"{url}/{IDS[name]}{tail}", **request)
                assert reply.status_code < 500, name
                seen[name].append(
                    facts(received[-1].arguments) if reply.is_success else None
                )
    return seen


def observe_client(package, name, reply):
    """What the client sends, and what its caller gets, or None if it refuses the reply."""
    sent = []

    def answer(request):
        sent.append(f"{request.url} {request.read().decode()}")
        return httpx2.Response(**{"status_code": 200} | reply)

    with httpx2.Client(transport=httpx2.MockTransport(answer)) as http:
        client = package.client.Client("http://127.0.0.1", http_client=http)
        try:
            result = getattr(client, IDS[name])(**CASES[name].call)
            if hasattr(result, "__enter__"):
                with result as items:
                    result = list(items)
        except package.errors.ProtocolError:
            return sent, None
    return sent, facts(result)


@dataclass
class Behaviour:
    requests: list
    replies: list
    sent: list


@pytest.fixture(scope="module")
def behaviours(tmp_path_factory):
    found = {}
    for age in ("old", "new"):
        package = generate(tmp_path_factory.mktemp(age), document(age))
        requests = observe_server(package)
        for name, case in CASES.items():
            replies = [observe_client(package, name, each)[1] for each in case.replies]
            sent = (
                observe_client(package, name, {"status_code": 204})[0]
                if case.call
                else []
            )
            found[age, name] = Behaviour(requests[name], replies, sent)
    return found


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """The worst severity of each case, by the age that the comparison starts from."""
    folder = tmp_path_factory.mktemp("diff")
    files = {age: save(folder, document(age), f"{age}.json") for age in ("old", "new")}
    found = {}
    for first, second in (("old", "new"), ("new", "old")):
        result = uhpkit("spec", "diff", files[first], files[second], "--format", "json")
        for change in json.loads(result.stdout)["changes"]:
            if change["severity"] != "editorial" and change["location"].startswith(
                "POST"
            ):
                case = change["location"].split()[1].split("/")[1].rstrip(":")
                found.setdefault((first, case), change["severity"])
    return found


def observed_verdict(old, new):
    """Breaking if a new server loses some of an old request, or an old client of a new reply."""
    if list(map(unquote, old.sent)) != list(map(unquote, new.sent)):
        return "breaking"  # Our server reads more spellings than another's must.
    for was, now in zip(old.requests, new.requests, strict=True):
        if was is not None and (now is None or not was <= now):
            return "breaking"
    for was, now in zip(old.replies, new.replies, strict=True):
        if now is not None and (was is None or not was <= now):
            return "breaking"
    return None if old == new else "additive"


@pytest.mark.parametrize("name", CASES)
def test_the_diff_says_what_generated_code_does(name, behaviours, verdicts):
    for first, second in (("old", "new"), ("new", "old")):
        observed = observed_verdict(behaviours[first, name], behaviours[second, name])
        assert verdicts.get((first, IDS[name])) == observed, f"from the {first} form"


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return (
        set().union(*map(keys_in, value)) if isinstance(value, list | tuple) else set()
    )


def test_every_keyword_that_the_generator_reads_has_a_case():
    # These only say where a schema is, or what Python calls it.
    without_behaviour = {"$schema", "$id", "$anchor", "$defs", "definitions"}
    without_behaviour |= {
        "x-uhp-name",
        "x-uhp-alias",
        "x-uhp-joined-text",
        "x-uhp-side",
        "x-uhp-exported",
    }
    extensions = set(
        re.findall("x-uhp-[a-z-]+", (ROOT / "docs" / "overlays.md").read_text())
    )
    needed = (keywords.ALL | extensions) - keywords.PROSE - without_behaviour
    assert needed - keys_in([document("new"), DOCUMENTS]) == set()
