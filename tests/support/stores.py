"""Looks into a store, and restores and reads the stores that earlier formats left."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

from tests.support import FIXTURES
from tests.support.scripted import script
from tests.support.wire import cited, text_of

FORMAT_6_SETTINGS = {
    "harnesses": {"company": {"base": "agent"}},
    "encryption_keys": ["the key of the store of format 6"],
}
USAGE = "SELECT bytes, running FROM principals"


def query_sqlite(data_dir, statement):
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as connection:
        return connection.execute(statement).fetchall()


def restore(data_dir, name):
    data_dir.mkdir()
    files = FIXTURES / "stores" / name.removesuffix(".sql")
    if files.is_dir():
        shutil.copytree(files, data_dir, dirs_exist_ok=True)
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as sql, sql:
        sql.executescript((FIXTURES / "stores" / name).read_text())
        sql.execute("UPDATE idempotency_keys SET created_at = ?", (int(time.time()),))


def read_format_1(wire):
    """Later fixtures hold all of this too."""
    wire.headers["authorization"] = "Bearer format-1-token"

    (session,) = wire.ok("GET", "/v1/sessions")["sessions"]
    path = f"/v1/sessions/{session['id']}"
    harness = wire.ok("GET", f"/v1/harnesses/{session['harness_id']}")
    assert harness["name"] == "Archivist"
    turns = wire.ok("GET", f"{path}/turns")["turns"]
    assert [turn["assistant"] for turn in turns] == ["one", "two"]
    for turn in turns:
        url = f"/v1/responses/{turn['id']}"
        response = wire.ok("GET", url)
        assert text_of(response) == turn["assistant"]
        with wire.events("GET", f"{url}?stream=true") as events:
            assert list(events)[-1]["response"] == response
        (item,) = wire.ok("GET", f"{url}/input_items")["data"]
        assert item["content"][0]["text"] == turn["user"]
    assert wire.ok("GET", wire.ok("GET", f"{path}/share")["url"])["turns"] == turns
    assert wire.run("again", key="first")["id"] == turns[0]["id"]
    answer = wire.run(script(["describe"]), previous_response_id=turns[1]["id"])
    assert json.loads(text_of(answer))["state"] == {"n": 1}


def read_format_2(wire):
    read_format_1(wire)
    (found,) = wire.ok("GET", "/v1/environments")["environments"]
    assert (found["slug"], found["entry"], found["version"]) == ("studio", "make", 1)
    path = f"/v1/environments/{found['id']}"
    assert "finishing" in wire.ok("GET", f"{path}/builds/1")["log"]
    assert wire.ok("GET", f"{path}/files")["entries"][0]["path"] == "assets"


def read_format_3(wire):
    """A second principal has a long input and answer, two equal artifacts and a skill."""
    read_format_1(wire)
    wire.headers["authorization"] = "Bearer format-3-token"
    (session,) = wire.ok("GET", "/v1/sessions")["sessions"]
    path = f"/v1/sessions/{session['id']}"
    (turn,) = wire.ok("GET", f"{path}/turns")["turns"]
    url = f"/v1/responses/{turn['id']}"
    response = wire.ok("GET", url)
    assert text_of(response) == turn["assistant"] == '"é' * 500
    with wire.events("GET", f"{url}?stream=true") as events:
        assert list(events)[-1]["response"] == response
    assert list(cited(response)) == ["a.txt", "b.txt"]
    (item,) = wire.ok("GET", f"{url}/input_items")["data"]
    assert json.loads(item["content"][0]["text"])[0] == ["text", turn["assistant"]]
    for file in wire.ok("GET", f"{path}/files")["files"]:
        content = f"/v1/containers/{file['container_id']}/files/{file['id']}/content"
        assert wire.get(content).text == "twin"
    answer = wire.run(script(["describe"]), previous_response_id=turn["id"])
    given = json.loads(text_of(answer))
    assert given["history"][0]["output_text"] == turn["assistant"]
    assert list(given["skills"]["filing"]) == ["SKILL.md"]
    wire.ok("DELETE", path)


def read_format_4(wire):
    """Another principal has a harness key, an imported turn, an open question and a branch."""
    wire.headers["authorization"] = "Bearer format-4-token"
    body, key = {"base": "agent", "name": "Once"}, {"idempotency-key": "once"}
    listed = wire.ok("GET", "/v1/harnesses")["harnesses"]
    assert wire.ok("POST", "/v1/harnesses", json=body, headers=key) in listed
    branch, source = wire.ok("GET", "/v1/sessions")["sessions"]
    imported, wrote, asked = wire.ok("GET", f"/v1/sessions/{source['id']}/turns")[
        "turns"
    ]
    assert (imported["assistant"], imported["imported"]) == ("b", True)
    assert branch["branched_from"]["response_id"] == wrote["id"]
    for turn, text in ((wrote, "one"), (asked, "two")):
        made = wire.run(
            script(["describe"]), previous_response_id=turn["id"], branch=True
        )
        assert json.loads(text_of(made))["workspace"] == {"a.txt": text}
    question = wire.ok("GET", f"/v1/responses/{asked['id']}")["output"][-1]
    item = {
        "type": "input_response",
        "input_request_id": question["id"],
        "answer": "no",
    }
    assert text_of(wire.run([item], previous_response_id=asked["id"])).endswith("No")


def read_format_5(wire):
    """Another principal shares a memory with a revised record, a file and a contradiction."""
    wire.headers["authorization"] = "Bearer format-1-token"
    [top] = wire.ok("GET", "/v1/memories")["data"]
    assert top["privileges"] == ["read", "write"]
    recall = f"/v1/memories/{top['id']}/recall"
    found, opposed = wire.ok("POST", recall, json={"text": "sailing ferry"})["results"]
    assert opposed["record"]["title"] == "No boat leaves"
    memory = f"/v1/memories/{found['memory']['id']}"
    record = f"{memory}/records/{found['record']['id']}"
    assert wire.get(f"{record}/content/1").text == "high at noon"
    [snapshot] = wire.ok("GET", f"{memory}/snapshots")["data"]
    earlier = wire.ok("GET", record, params={"as_of": snapshot["at"]})
    assert earlier["content"][0]["text"] == "Ferries sail at dawn."

    wire.headers["authorization"] = "Bearer format-5-token"
    assert "Ferries" not in text_of(wire.run(script(["describe"])))
    given = wire.run(script(["describe"]), metadata={"memory": found["memory"]["id"]})
    assert "Ferries sail at noon." in json.loads(text_of(given))["instructions"]
    wire.ok("DELETE", f"/v1/memories/{top['id']}")


def read_format_6(wire):
    """Another principal has each kind of token, usage, and an encrypted harness."""
    wire.headers["authorization"] = "Bearer format-6-token"
    ids = {h["name"]: h["id"] for h in wire.ok("GET", "/v1/harnesses")["harnesses"]}
    [memory] = wire.ok("GET", f"/v1/harnesses/{ids['company']}/memories")["data"]
    assert memory["name"] == "Harbour"
    given = wire.run(script(["describe"]), metadata={"harness_id": ids["Keyed"]})
    [server] = json.loads(text_of(given))["mcp_servers"]
    assert "sealed-credential" in str(server["headers"])

    def get(path, token):
        return wire.probe(
            f"/uhpkit/v1/{path}", authorization=f"Bearer format-6-{token}"
        )

    assert get("me", "expired").status_code == 401
    me = get("me", "operator").json()
    assert (me["operator"], me["read_only"]) == (True, True)
    assert (
        sum(each["output_tokens"] for each in get("usage", "token").json()["usage"])
        == 4
    )
