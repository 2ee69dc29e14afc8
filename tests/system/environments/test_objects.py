import pytest

from tests.support.projects import ROOT, Project
from tests.support.wire import refusal
from uhpkit_api.server import OPERATIONS

CHAPTER = [each for each in OPERATIONS if each.capability == "environments"]
INVALID = (422, "environment_invalid")


def call(wire, operation, environment_id):
    path = operation.path.format(environment_id=environment_id, path="a", version=1)
    return wire.request(operation.method, path, json={"name": "x", "path": "x"})


@pytest.mark.parametrize("off", [{"sandbox": False}, {"environments": False}])
def test_without_the_capability_nothing_is_served(serve, off):  # ENV-1
    wire = serve(**off)
    assert wire.ok("GET", "/v1/uhp")["capabilities"]["environments"] is False
    assert {call(wire, each, "henv_1").status_code for each in CHAPTER} == {404}
    task = wire.run("true", metadata={"environment": "henv_1"})
    assert "metadata.environment" in task["metadata"]["ignored_fields"]


def test_an_environment_is_made_changed_and_deleted(wire):  # ENV-2 ENV-3
    assert wire.ok("GET", "/v1/uhp")["capabilities"]["environments"] is True
    specs = {"pip": ["six==1.16.0"], "npm": ["@a/b@^1"]}
    project = Project(wire, "Content Studio", entry="make", packages=specs)
    made = project.read()
    assert (made["slug"], made["mount"]) == ("content-studio", "/env/content-studio")
    assert (made["status"], made["version"], made["build"]) == ("empty", None, None)
    assert made["declared"] == {
        "pip": [{"spec": "six==1.16.0", "name": "six", "version": "1.16.0"}],
        "npm": [{"spec": "@a/b@^1", "name": "@a/b", "version": ""}],
        "apt": [],
    }
    renamed = wire.ok("PUT", project.path, json={"name": "Other"})
    assert renamed == made | {"name": "Other", "updatedAt": renamed["updatedAt"]}
    body = {"name": "Other", "declared": {"pip": made["declared"]["pip"]}}  # GAP-9
    assert wire.ok("PUT", project.path, json=body)["declared"]["npm"] == []
    assert wire.ok("GET", ROOT)["environments"] == [project.read()]
    assert wire.ok("DELETE", project.path)["deleted"] is True
    assert refusal(wire.get(project.path)) == (404, "environment_not_found")
    assert Project(wire, "Content Studio").read()["slug"] == "content-studio"


def test_names(wire):  # ENV-4
    assert Project(wire, "Café ../Menü").read()["slug"] == "cafe-menu"
    taken = wire.post(ROOT, json={"name": "cafe menu"})
    assert refusal(taken) == (409, "environment_exists")
    assert Project(wire, "工作").read()["slug"] != Project(wire, "项目").read()["slug"]
    for name in ("", "../x", "-x", " x", "a\nb", "a" * 201):
        assert refusal(wire.post(ROOT, json={"name": name})) == INVALID


@pytest.mark.parametrize(
    "fields",
    [
        *(
            {"packages": {"pip": [s]}}
            for s in ("-e .", "a @ http://x.invalid/a", "a\nb")
        ),
        *({"packages": {"npm": [s]}} for s in ("--global", "a/b", "a@file:..", "a;b")),
        *({"packages": {"apt": [s]}} for s in ("-oX=1", "bash-", "?name(a)", "$(id)")),
        {"packages": {"cargo": ["serde"]}},
        {"declared": {"pip": [1]}},
        {"runtime": {"python": "2.7"}},
    ],
)
def test_what_cannot_be_installed_is_refused(wire, fields):
    assert refusal(wire.post(ROOT, json={"name": "x", **fields})) == INVALID


def test_principals_share_a_slug_and_nothing_else(wire, guest):  # AUTH-2
    ours = Project(wire, files={"a": "ours"})
    theirs = Project(guest, files={"a": "theirs"})
    ours.build(), theirs.build()
    for operation in (each for each in CHAPTER if "{" in each.path):
        hidden, absent = (call(guest, operation, each) for each in (ours.id, "henv_0"))
        assert (hidden.status_code, hidden.text) == (404, absent.text), operation
    for answer in (
        guest.submit("true", metadata={"environment": ours.id}),
        guest.post("/v1/harnesses", json={"base": "command", "environment": ours.id}),
    ):
        assert refusal(answer) == (404, "environment_not_found")
    assert [each["id"] for each in guest.ok("GET", ROOT)["environments"]] == [theirs.id]
    assert [p.says("cat /env/studio/a") for p in (ours, theirs)] == ["ours", "theirs"]


def test_files_are_kept_by_path(project):  # ENV-5
    wire, content = project.wire, bytes(range(256)) + b"\r\n"
    for path in ("a/b/é 100%.txt", "a/b/é 100%.txt", "ab"):
        written = project.put(path, content).json()
        assert written == {"path": path, "bytes": 258, "dir": False}
    project.put("empty", b"")
    wire.ok("POST", f"{project.path}/directories", json={"path": "a/c/"})
    assert project.tree() == {
        **dict.fromkeys(("a", "a/b", "a/c")),
        **dict.fromkeys(("a/b/é 100%.txt", "ab"), content),
        "empty": b"",
    }
    assert project.read()["files"] == {"count": 3, "bytes": 516}
    assert (
        wire.get(project.file("a/b/é 100%.txt")).headers["content-type"] == "text/plain"
    )
    for answer in (
        project.put("a", b""),
        project.put("ab/c", b""),
        wire.get(project.file("a")),
    ):
        assert refusal(answer) == INVALID
    wire.ok("DELETE", project.file("a"))
    assert project.tree() == {"ab": content, "empty": b""}
    assert refusal(wire.delete(project.file("a"))) == (404, "file_not_found")


@pytest.mark.parametrize(
    "path",
    ["..%2Fx", "a%2F..%2F..%2Fx", "%2Fetc%2Fx", "a%00", "a%5C..", "a/" * 70 + "b"],
)
def test_no_path_escapes(project, path):  # ENV-5
    for method in ("PUT", "GET", "DELETE"):
        assert (
            refusal(project.wire.request(method, f"{project.path}/files/{path}"))
            == INVALID
        )
    assert project.tree() == {}


def test_environments_use_the_allowance_and_deletion_frees_it(serve, data_dir):
    wire, content = serve(max_storage_bytes=100_000), b"x" * 40_000
    for _ in range(2):
        project = Project(wire, files={"a": content})
        for _ in range(3):
            assert project.put("a", content).status_code == 200
        project.build()
        for answer in (project.put("b", content), wire.post(f"{project.path}/build")):
            assert refusal(answer) == (429, "quota_exhausted")
        assert len(list(data_dir.glob("environments/*/blobs/*"))) == 1
        wire.ok("DELETE", project.path)
        assert not list((data_dir / "environments").iterdir())
