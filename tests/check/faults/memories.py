"""Faults of a server with memories."""

from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

from tests.check.faults.core import TASK, as_owner, open_to_anyone, without_key
from tests.check.faults.injection import (
    InjectedReply,
    answering,
    changing_json,
    changing_reply,
    changing_request,
    dropping,
    ignoring,
    on,
    setting,
    setting_error,
)

MEMORY = "/memories/hmem_*"
RECORD = f"{MEMORY}/records/*"
READ, UPDATE = f"GET {MEMORY}", f"PUT {MEMORY}"
REMEMBER, LIST = f"POST {MEMORY}/records", f"GET {MEMORY}/records"
RECALL, GRAPH = f"POST {MEMORY}/recall", f"POST {MEMORY}/graph"
GRANT, PRIME = f"POST {MEMORY}/grants", f"GET {MEMORY}/prime"
PROVIDERS, AGENT = "GET /memories/providers", "/harnesses/*/memories"


def declaring(**fields):
    return changing_json(PROVIDERS, lambda body: body["data"][0].update(fields))


def ignoring_query(route, name):
    def without(request):
        kept = [pair for pair in parse_qsl(request.query) if pair[0] != name]
        return replace(request, query=urlencode(kept))

    return changing_request(route, without)


def changing_body(route, change):
    """A fault in which the server sees some fields of a request as `change` gives them."""
    return changing_request(route, lambda r: r.with_json(r.json | change(r.json)))


def without_metadata(name):
    return changing_body(
        TASK, lambda body: {"metadata": body["metadata"] | {name: None}}
    )


def _single_references(body):
    return {"references": body.get("references", [])[:1]}


def _drop_contradictions(body):
    body["results"] = [e for e in body["results"] if e["why"] != ["contradicts"]]


def _mangle(reply):
    if reply.status == 200:
        reply.body = reply.body.replace(b"\r\n", b"\n")


@on(REMEMBER)
async def trusts_the_writer(request, app):
    reply = await app.forward(request)
    reply.body.update({k: v for k, v in request.json.items() if k == "written_by"})
    return reply


@on(f"POST {MEMORY}/observe")
async def stores_each_episode(request, app):
    app.state["count"] = app.state.get("count", 0) + 1
    episodes = [{"content": f"Episode {app.state['count']}"}]
    return await app.forward(request.with_json({"episodes": episodes}))


async def finds_records_anywhere(request, app):
    if request.matches(f"GET {RECORD}") and "record" in app.state:
        return InjectedReply(200, app.state["record"])
    reply = await app.forward(request)
    if request.matches(REMEMBER):
        app.state["record"] = reply.body
    return reply


@on(f"POST {MEMORY}/erase")
async def only_forgets(request, app):
    [record_id] = request.json["record_ids"]
    path = request.path.replace("/erase", f"/records/{record_id}")
    await app.forward(request.to("DELETE", path))
    return InjectedReply(200, {"erased": [record_id], "unreachable": []})


async def hides_what_it_forgot(request, app):
    if request.matches(f"GET {RECORD}"):
        return InjectedReply(404)
    return await only_forgets(request, app)


@on(REMEMBER)
async def takes_any_upload(request, app):
    has_file = isinstance(request.json["content"], list)
    return await app.forward(as_owner(request) if has_file else request)


@on(f"PUT {AGENT}")
async def takes_any_default(request, app):
    return await app.forward(request.with_json({}))


without_holds = changing_body(REMEMBER, lambda body: {"attributes": {}})

FAULTS = {
    "memories.providers": ("is not listed", declaring(id="other")),
    "memories.types": ("lack", setting("GET /memories/types", data=[])),
    "memories.fields": ("milliseconds", setting(READ, createdAt=1790000000)),
    "memories.listings": ("the children is", ignoring_query("GET /memories", "parent")),
    "memories.unknown-id": ("expected memory_not_found", setting_error(READ, code="x")),
    "memories.moving": ("the way to its child", ignoring(UPDATE, "parent_id")),
    "memories.deletion": (
        "expected 404",
        answering(f"DELETE {MEMORY}", 200, {"deleted": True}),
    ),
    "memories.grant-kinds": (
        "expected 400 or 422",
        changing_body(GRANT, lambda _: {"principal": "member:x"}),
    ),
    "memory-records.remembered": ("title is None", ignoring(REMEMBER, "title")),
    "memory-records.title-alone": (
        "content is None",
        dropping(f"GET {RECORD}", "content"),
    ),
    "memory-records.writer": ("written_by is", trusts_the_writer),
    "memory-records.parts": (
        "the content is",
        changing_json(f"GET {RECORD}", lambda body: body["content"].reverse()),
    ),
    "memory-records.files": (
        "the file is",
        changing_reply(f"GET {RECORD}/content/*", _mangle),
    ),
    "memory-records.media": ("expected 422", declaring(content={"media": ["image/*"]})),
    "memory-records.own-memory-only": ("expected 404", finds_records_anywhere),
    "memory-records.revision": (
        "history is",
        changing_json(f"GET {RECORD}/history", lambda body: body["data"].pop(0)),
    ),
    "memory-records.as-of": ("the old text", ignoring_query(f"GET {RECORD}", "as_of")),
    "memory-records.snapshots": ("at the snapshot", ignoring_query(LIST, "as_of")),
    "memory-records.paging": ("what the pages hold", ignoring_query(LIST, "cursor")),
    "memory-records.idempotency": (
        "the repeat's id",
        changing_request(REMEMBER, without_key),
    ),
    "memory-records.episodes": ("stored again", stores_each_episode),
    "memory-records.forgetting": (
        "finds the forgotten",
        changing_body(RECALL, lambda _: {"include": "all"}),
    ),
    "memory-records.erasure": ("nothing is said to survive", hides_what_it_forgot),
    "memory-records.one-subject": (
        "expected 422",
        changing_body(REMEMBER, _single_references),
    ),
    "memory-records.contradiction": (
        "one side lacks",
        setting(f"GET {RECORD}", references=[]),
    ),
    "memory-records.newer-fact": ("valid_to is None", without_holds),
    "memory-records.simultaneous-facts": ("conflicts is", without_holds),
    "memory-records.late-fact": ("valid_to is None", without_holds),
    "memory-search.scope": ("depth 0 found", ignoring(RECALL, "depth")),
    "memory-search.neighbours": ("parent.id is None", dropping(RECALL, "parent")),
    "memory-search.signals": (
        "text is not declared",
        declaring(recall={"signals": ["filters"]}),
    ),
    "memory-search.no-signal": (
        "expected 422",
        changing_body(RECALL, lambda _: {"text": "x"}),
    ),
    "memory-search.filters": ("the set of results", ignoring(RECALL, "types")),
    "memory-search.contradictions": (
        "a limit of 1",
        changing_json(RECALL, _drop_contradictions),
    ),
    "memory-search.graph": ("within 2 hop", ignoring(GRAPH, "hops")),
    "memory-search.priming": ("a budget of 1", ignoring_query(PRIME, "budget")),
    "memory-agents.granted": ("holds is None", setting(f"GET {AGENT}", data=[])),
    "memory-agents.default": ("expected 422", takes_any_default),
    "memory-agents.ungranted-task": ("expected 404", without_metadata("memory")),
    "memory-agents.observed": ("no episode has", without_metadata("memory")),
    "memory-access.ungranted": ("expected 404", open_to_anyone(PRIME)),
    "memory-access.privileges": (
        "expected 403",
        open_to_anyone(f"POST {MEMORY}/erase"),
    ),
    "memory-access.write-only": (
        "expected 403 or 404",
        open_to_anyone(f"GET {RECORD}/history"),
    ),
    "memory-access.inheritance": (
        "what the child gives",
        setting(READ, privileges=["write"]),
    ),
    "memory-access.revocation": (
        "expected 404",
        answering(f"DELETE {MEMORY}/grants/*", 200, {"deleted": True}),
    ),
    "memory-access.restriction": ("expected 404", ignoring(UPDATE, "restricted")),
    "memory-access.hidden-ancestors": ("its list reveals", open_to_anyone(LIST)),
    "memory-access.granted-listing": (
        "our part of the listing",
        ignoring_query("GET /memories", "granted"),
    ),
    "memory-access.searches": ("the search reveals", open_to_anyone(RECALL)),
    "memory-access.priming": ("priming reveals", open_to_anyone(PRIME)),
    "memory-access.references": (
        "history reveals",
        open_to_anyone(f"GET {RECORD}/history"),
    ),
    "memory-access.revised-references": (
        "what the owner sees",
        open_to_anyone(f"PATCH {RECORD}"),
    ),
    "memory-access.contradictions": ("the search reveals", open_to_anyone(RECALL)),
    "memory-access.graph": ("the graph reveals", open_to_anyone(GRAPH)),
    "memory-access.file-bytes": (
        "expected 404",
        open_to_anyone(f"GET {RECORD}/content/*"),
    ),
    "memory-access.uploads": ("expected 400 or 403", takes_any_upload),
}
