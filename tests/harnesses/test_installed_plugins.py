"""Plugins that are installed on a harness, and a harness exported as a plugin."""

import json
import shutil
from pathlib import Path

import pytest

import uhpkit
from tests.support.scripted import agent, script
from tests.support.wire import refusal, text_of
from tests.support.wire_plugins import MANIFEST, file, mcp, package, skill_md

# Only ever handed to the scripted harness, which connects to nothing and runs nothing.
URL = "https://tools.invalid/mcp"
REMOTE = {"type": "streamable-http", "url": URL}
LOCAL = {"type": "stdio", "command": "tool"}
BINARY = {"path": "skills/notes/é/raw.bin", "content_b64": "AP8="}
NOTES = skill_md("notes", "skills/notes/")
KIT = package(mcp(docs=REMOTE), NOTES, BINARY, file("./empty"), version="1.2.3")
OWN = {
    "mcp_servers": [{"name": "own", "url": URL}],
    "skills": [{"name": "mine", "files": [skill_md("mine")]}],
}


def post(wire, *plugins, **config):
    body = {"base": "agent", "plugins": plugins, **config}
    return wire.post("/v1/harnesses", json=body)


def install(wire, *plugins, **config):
    answer = post(wire, *plugins, **config)
    assert answer.status_code == 200, answer.text
    return answer.json(), f"/v1/harnesses/{answer.json()['id']}"


def derived(wire, plugin):
    return install(wire, plugin)[0]["plugins"][0]


def detail(answer, status, code):
    assert answer.is_error and refusal(answer) == (status, code), answer.text
    return answer.json()["error"]["detail"]


def given_to(wire, harness):
    response = wire.run(script(["describe"]), metadata={"harness_id": harness["id"]})
    return json.loads(text_of(response))


def each(items, key="name"):
    return [item[key] for item in items]


def test_everything_is_derived_from_the_files(wire):  # PLUG-2 PLUG-6 PLUG-7
    remote = {"url": URL, "headers": {"K": "${PLUGIN_ROOT}"}}
    local = {
        "command": "./run",
        "args": ["${PLUGIN_ROOT}/a"],
        "env": {"D": "${PLUGIN_DATA}"},
        "cwd": "${PLUGIN_ROOT}",
    }
    servers = mcp(a=REMOTE | remote, b=remote | {"type": "sse"}, c=LOCAL | local)
    misplaced = [skill_md("deep", "skills/x/deep/"), skill_md("top", "top/")]
    about = {"author": {"name": "A"}, "extensions": {"org.example": {"k": [None]}}}
    plugin = package(servers, file("run"), NOTES, *misplaced, **about)
    claims = {
        "manifest": MANIFEST | {"name": "other"},
        "mcpServers": [{"name": "claimed", "url": URL}],
        "skills": [{"name": "claimed", "description": "x"}],
        "skipped": [{"path": "x", "reason": "x"}],
    }
    assert derived(wire, plugin | claims) == plugin | {
        "name": "kit",
        "enabled": True,
        "manifest": MANIFEST | about,
        "mcpServers": [
            remote | {"name": "a", "transport": "http", "enabled": True},
            remote | {"name": "b", "transport": "sse", "enabled": True},
            local | {"name": "c", "transport": "stdio", "enabled": True},
        ],
        "skills": [{"name": "notes", "description": "About notes"}],
        "skipped": [],
    }


def test_an_invalid_package_is_refused_with_its_place(wire):  # PLUG-3
    names = ("", "Kit", "-a", "a.", "a--b", "a..b", "a_b", "a" * 65, 1)
    broken = [package(name=name) for name in names] + [package(version=1)]
    broken += [{"files": [file("plugin.json", text)]} for text in ("{", "[]", "{}")]
    broken += [{"files": [file("kit/plugin.json", MANIFEST)]}, {}]
    cases = [(plugin, "plugin.json") for plugin in broken]
    for path in ("../x", "a/../../x", "/x", "a\\b", "a/", "a\0", "plugin.json"):
        cases.append((package(file(path)), path))
    cases += [
        (package(file("a"), file("a/b")), "a"),
        (package({"path": "a", "content_b64": "!"}), "a"),
        (package() | {"name": "other"}, "plugin.json#/name"),
        ({"blob": "never-issued"}, "blob"),
    ]
    for plugin, path in cases:
        found = detail(post(wire, plugin), 422, "plugin_invalid")
        assert found["path"] == path and found["reason"], plugin
    assert len(wire.ok("GET", "/v1/harnesses")["harnesses"]) == 1
    longest = "a.b-" * 15 + "cdef"
    assert derived(wire, package(name=longest) | {"name": longest})["name"] == longest


def test_an_oversize_package_is_refused(wire):  # PLUG-3
    large = package(file("a", "x" * 2**24))
    many = package(*(file(str(number)) for number in range(20_000)))
    for plugin in (large, many):
        assert detail(post(wire, plugin), 413, "file_too_large") == {"max_bytes": 2**24}


def test_lesser_faults_cost_only_their_own_part(wire):  # PLUG-5 PLUG-7 PLUG-14
    bad = {
        "absolute": LOCAL | {"command": "/bin/tool"},
        "data": LOCAL | {"cwd": "${PLUGIN_DATA}/.."},
        "escape": LOCAL | {"command": "./../tool"},
        "reserved": LOCAL | {"env": {"PLUGIN_ROOT": "x"}},
        "root": LOCAL | {"cwd": "./.."},
        "shell": LOCAL | {"command": "tool --flag"},
        "untyped": {"url": URL},
    }
    skills = [NOTES, file("skills/bare/SKILL.md", "x"), skill_md("a", "skills/b/")]
    plugin = package(mcp(good=LOCAL, **bad), *skills, extra=1, extensions=[])
    harness, _ = install(wire, plugin)
    [found] = harness["plugins"]
    assert each(found["skipped"], "path") == [
        *(f"mcp.json#/mcpServers/{name}" for name in bad),
        *("plugin.json#/extensions", "plugin.json#/extra", "skills/b", "skills/bare"),
    ]
    assert all(each(found["skipped"], "reason"))
    assert found["manifest"] == MANIFEST
    task = given_to(wire, harness)
    assert each(found["mcpServers"]) == each(task["mcp_servers"]) == ["good"]
    assert each(found["skills"]) == list(task["skills"]) == ["notes"]


def test_an_unusable_mcp_file_costs_all_its_servers(wire):  # PLUG-5
    for servers in (file("mcp.json", "{"), mcp("9.0.0", docs=REMOTE)):
        found = derived(wire, package(servers, NOTES))
        assert (found["mcpServers"], each(found["skills"])) == ([], ["notes"])
        assert each(found["skipped"], "path") == ["mcp.json"]


ODD = {
    "deep": "[" * 50 + "]" * 50,
    "deeper": "[" * 220 + "]" * 220,
    "infinite": "1e999",
    "long": "9" * 400,
    "surrogate": '"\\ud800"',
}


@pytest.mark.parametrize("value", ODD.values(), ids=ODD)
def test_odd_json_in_a_package_never_breaks_reads(wire, value):  # PLUG-3 PLUG-8
    for plugin in (
        package(extensions={"org.example": {"k": "ODD"}}),
        package(description="ODD"),
        package(ODD=1),
        package(mcp(a=LOCAL | {"args": ["ODD"]})),
        package(mcp(ODD=LOCAL)),
        package(file(NOTES["path"], NOTES["content"].replace("About notes", '"ODD"'))),
    ):
        for entry in plugin["files"]:
            entry["content"] = entry["content"].replace('"ODD"', value)
        if (answer := post(wire, plugin)).is_error:
            assert refusal(answer) == (422, "plugin_invalid"), plugin
        harness = wire.ok("GET", "/v1/harnesses")["harnesses"][-1]
        assert wire.ok("PUT", f"/v1/harnesses/{harness['id']}", json=harness) == harness


def test_a_refused_write_changes_nothing(wire):  # PLUG-8
    harness, path = install(wire, KIT)
    for last in ({"files": []}, package(name="new")):
        body = {"base": "agent", "name": "New", "plugins": [package(name="new"), last]}
        assert wire.put(path, json=body).status_code in (409, 422)
        assert wire.ok("GET", path) == harness


def test_writing_what_was_read_duplicates_nothing(wire):  # PLUG-8 PLUG-9 PLUG-10
    harness, path = install(wire, KIT, **OWN)
    assert each(harness["mcpServers"] + harness["skills"]) == ["own", "mine"]
    renamed = wire.ok("GET", path) | {"name": "Renamed"}
    assert wire.ok("PUT", path, json=renamed) == renamed
    assert wire.ok("GET", f"{path}/plugins/kit/files") == KIT
    assert wire.get(f"{path}/skills/notes/files").status_code == 404
    task = given_to(wire, harness)
    assert each(task["mcp_servers"]) == ["own", "docs"]
    assert task["skills"] == {
        "mine": {"SKILL.md": skill_md("mine")["content"]},
        "notes": {"SKILL.md": NOTES["content"], "é/raw.bin": "\x00\xff"},
    }
    assert task["workspace"] == {}
    assert wire.ok("PUT", path, json={"base": "agent"})["plugins"] == []
    assert refusal(wire.get(f"{path}/plugins/kit/files")) == (404, "plugin_not_found")


def test_a_disabled_plugin_is_kept_and_inert(wire, data_dir):  # PLUG-8
    harness, path = install(wire, KIT)
    first = wire.run("hi", metadata={"harness_id": harness["id"]})
    assert list(data_dir.rglob("raw.bin"))
    harness["plugins"][0]["enabled"] = False
    assert wire.ok("PUT", path, json=harness) == harness
    assert wire.ok("GET", f"{path}/plugins/kit/files") == KIT
    second = wire.run(script(["describe"]), previous_response_id=first["id"])
    for task in (json.loads(text_of(second)), given_to(wire, harness)):
        assert (task["skills"], task["mcp_servers"]) == ({}, [])
    assert not list(data_dir.rglob("raw.bin"))


def test_a_name_has_one_enabled_owner(wire):  # PLUG-11
    server, skill = {"name": "docs", "url": URL}, {"name": "notes", "content": "x"}
    for field, rival, component, name, owner in (
        ("mcp_servers", server, "mcp_server", "docs", "harness"),
        ("skills", skill, "skill", "notes", "harness"),
        ("plugins", package(mcp(docs=LOCAL), name="b"), "mcp_server", "docs", "b"),
        ("plugins", package(NOTES, name="b"), "skill", "notes", "b"),
    ):

        def write(ours, theirs, field=field):
            if field == "plugins":
                return post(wire, theirs, ours)
            return post(wire, ours, **{field: [theirs]})

        found = detail(write(KIT, rival), 409, "plugin_conflict")
        assert found == {
            "component": component,
            "name": name,
            "between": [owner, "kit"],
        }
        assert write(KIT, rival | {"enabled": False}).status_code == 200
        assert write(KIT | {"enabled": False}, rival).status_code == 200
    twice = post(wire, KIT, package() | {"enabled": False})
    assert detail(twice, 409, "plugin_conflict")["name"] == "kit"


def test_an_export_has_no_credentials_and_installs_again(wire):  # PLUG-12
    secret = {"auth": "s3cret", "headers": {"K": "s3cret"}}
    servers = [
        {"name": "a/b", "url": URL, **secret},
        {"name": "events", "url": URL, "transport": "sse"},
        {"name": "off", "url": URL, "enabled": False, **secret},
    ]
    skills = [
        {"name": "mine", "files": [skill_md("mine", "./"), BINARY | {"path": "raw"}]},
        {"name": "off", "enabled": False, "files": [skill_md("off")]},
    ]
    harness, path = install(
        wire, KIT, mcp_servers=servers, skills=skills, system_prompt="s3cret"
    )
    exported = wire.ok("GET", f"{path}/plugin")
    assert "s3cret" not in json.dumps(exported)
    paths = ["plugin.json", "mcp.json", "skills/mine/SKILL.md", "skills/mine/raw"]
    assert each(exported["files"], "path") == paths
    assert each(exported["skipped"], "path") == ["mcp.json#/mcpServers/a~1b"] * 2
    copy, _ = install(wire, exported)
    assert copy["plugins"] == [exported | {"skipped": []}]
    task = given_to(wire, copy)
    assert task["skills"] == {"mine": given_to(wire, harness)["skills"]["mine"]}
    assert [(s["transport"], s["url"], s["headers"]) for s in task["mcp_servers"]] == [
        ("http", URL, {}),
        ("sse", URL, {}),
    ]


def test_an_export_notes_what_no_plugin_can_hold(wire):  # PLUG-12
    servers = [{"name": "plain", "url": "http://tools.invalid"}]
    _, path = install(wire, mcp_servers=servers, skills=[{"name": "s", "content": "x"}])
    exported = wire.ok("GET", f"{path}/plugin")
    paths = ["mcp.json#/mcpServers/plain", "skills/s"]
    assert each(exported["skipped"], "path") == paths
    assert derived(wire, exported) == exported


def test_an_export_is_named_after_its_harness(wire):  # PLUG-13
    for name, expected in (
        (" My -- Kit_2! ", "my-kit-2"),
        (".v1...2.", "v1.2"),
        ("a" * 63 + " b", "a" * 63),
        ("日本語", None),
    ):
        harness, path = install(wire, name=name)
        exported = wire.ok("GET", f"{path}/plugin")
        assert exported["name"] == (expected or harness["id"].replace("_", "-"))
        assert derived(wire, exported) == exported


def test_only_two_placeholders_expand_in_three_fields(wire):  # PLUG-14 PLUG-15
    others = "${HOME} $PLUGIN_ROOT ${plugin_root} $(x); *"
    text = "${PLUGIN_ROOT}:${PLUGIN_DATA}:${PLUGIN_ROOT} " + others
    local = {"command": "./bin/run", "args": [text], "env": {"${PLUGIN_ROOT}": text}}
    remote = {"url": URL + "/${PLUGIN_ROOT}", "headers": {"K": text}}
    servers = mcp(a=LOCAL | local, b=LOCAL | {"cwd": "./bin"}, c=REMOTE | remote)
    harness, _ = install(wire, package(servers, file("bin/run", "program")))
    a, b, c = given_to(wire, harness)["mcp_servers"]
    root, data = b["env"]["PLUGIN_ROOT"], b["env"]["PLUGIN_DATA"]
    assert Path(root).is_absolute() and not Path(data).is_relative_to(root)
    expanded = f"{root}:{data}:{root} {others}"
    assert (a["command"], a["args"], a["cwd"]) == (f"{root}/bin/run", [expanded], root)
    assert a["env"] == b["env"] | {"${PLUGIN_ROOT}": expanded}
    assert (b["command"], b["cwd"]) == ("tool", f"{root}/bin")
    assert (c["url"], c["headers"], c["env"]) == (*remote.values(), {})
    program = Path(a["command"])
    assert program.read_text() == "program" and program.stat().st_mode & 0o100


@pytest.mark.parametrize("cwd", ["${PLUGIN_DATA}", "${PLUGIN_DATA}/a/b"])
def test_data_lasts_a_session_and_the_package_is_renewed(start, cwd):  # PLUG-15
    async def scribbler(task):
        [server] = task.mcp_servers
        for folder in (server.cwd, Path(server.env["PLUGIN_ROOT"])):
            with (folder / "log").open("a") as log:
                log.write("x")
            yield uhpkit.Text((folder / "log").read_text() + " ")

    wire = start(uhpkit.Base(scribbler, name="agent"))
    harness, _ = install(wire, package(mcp(a=LOCAL | {"cwd": cwd})))
    first = wire.run("1", metadata={"harness_id": harness["id"]})
    second = wire.run("2", previous_response_id=first["id"])
    other = wire.run("1", metadata={"harness_id": harness["id"]})
    assert list(map(text_of, (first, second, other))) == ["x x ", "xx x ", "x x "]


@pytest.mark.parametrize("name, left", [("sub", "0"), ("", "1")])
def test_a_link_in_the_data_is_not_followed(start, tmp_path, name, left):  # PLUG-14
    (outside := tmp_path / "outside").mkdir()

    async def linker(task):
        if not task.history:
            place = Path(task.mcp_servers[0].env["PLUGIN_DATA"], name)
            shutil.rmtree(place)
            place.symlink_to(outside)
        yield uhpkit.Text(str(len(task.mcp_servers)))

    wire = start(uhpkit.Base(linker, name="agent"))
    harness, _ = install(wire, package(mcp(a=LOCAL | {"cwd": "${PLUGIN_DATA}/sub/a"})))
    first = wire.run("1", metadata={"harness_id": harness["id"]})
    second = wire.run("2", previous_response_id=first["id"])
    assert (text_of(first), text_of(second)) == ("1", left)
    assert not list(outside.iterdir())


def test_a_transport_that_the_base_lacks_fails_the_write(start):  # PLUG-16
    wire = start(uhpkit.Base(agent, name="agent", transports=("http",)))
    for server in (LOCAL, REMOTE | {"type": "sse"}):
        plugin = package(mcp(a=server))
        found = detail(post(wire, plugin), 422, "unsupported_transport")
        assert found == {"transport": server["type"], "base": "agent"}
        assert post(wire, plugin | {"enabled": False}).status_code == 200
    assert post(wire, KIT).status_code == 200


def test_a_server_that_cannot_start_fails_no_task(wire):  # PLUG-16
    servers = mcp(
        a=LOCAL | {"command": "./absent"},
        b=LOCAL | {"command": "./" + "x" * 300},
        c=LOCAL | {"cwd": "${PLUGIN_DATA}/" + "x" * 300},
        d=LOCAL | {"cwd": "${PLUGIN_DATA}/\0"},
    )
    harness, _ = install(wire, package(servers))
    response = wire.run("hi", metadata={"harness_id": harness["id"]})
    assert (response["status"], text_of(response)) == ("completed", "hi")


def test_the_first_version_has_no_plugins(wire):  # VER-4 PLUG-1
    harness, path = install(wire, KIT)
    wire.headers["uhp-version"] = "2026-08-11"
    found = wire.ok("GET", "/v1/uhp")
    assert not found["capabilities"].get("plugins") and "plugin_schemas" not in found
    for tail in ("plugin", "plugins/kit/files"):
        assert wire.get(f"{path}/{tail}").status_code == 404
    read = wire.ok("GET", path)
    created, other = install(wire, KIT)
    assert wire.ok("PUT", path, json=read) == read
    listed = wire.ok("GET", "/v1/harnesses")["harnesses"]
    assert not [one for one in (read, created, *listed) if "plugins" in one]
    rival = read | {"skills": [{"name": "notes", "content": "x"}]}
    assert wire.put(path, json=rival).status_code == 409
    del wire.headers["uhp-version"]
    assert (wire.ok("GET", path), wire.ok("GET", other)["plugins"]) == (harness, [])
