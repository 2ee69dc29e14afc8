"""Files go into a task's workspace, and come out as artifacts."""

import base64
import io
import json
import os
import zipfile

import pytest

import uhpkit
from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.wire import cited, refusal, text_of

pytestmark = [on_each_deployment, under_each_version]


BYTES = bytes(range(256))
ENCODED = base64.b64encode(BYTES).decode()


def inline(name, data="data:,hello"):
    return {"type": "input_file", "filename": name, "file_data": data}


def message(*parts):
    text = {"type": "input_text", "text": script(["describe"])}
    return [{"role": "user", "content": [text, *parts]}]


def workspace_with(wire, *parts):
    seen = json.loads(text_of(wire.run(message(*parts))))
    assert sorted(seen["files"]) == sorted(seen["workspace"])
    return {name: text.encode("latin-1") for name, text in seen["workspace"].items()}


def write(wire, files, **fields):
    return wire.run(script(*(["write", *each] for each in files.items())), **fields)


def files_path(response):
    return f"/v1/sessions/{response['metadata']['session_id']}/files"


def listed(wire, response):
    files = wire.ok("GET", files_path(response))["files"]
    return sorted((file["filename"], file["bytes"]) for file in files)


def archived(wire, response):
    answer = wire.get(f"{files_path(response)}/archive")
    assert answer.headers["content-type"] == "application/zip"
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpacked(wire, response, folder):
    content = wire.get(f"{files_path(response)}/archive").content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
    return sorted(each.read_text() for each in folder.rglob("*") if each.is_file())


def test_inline_files_and_images_arrive_byte_for_byte(wire):  # FILE-1
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{ENCODED}"}
    parts = [inline("a", f"data:;base64,{ENCODED}"), inline("b", "data:,x%20y"), image]
    assert workspace_with(wire, *parts) == {"a": BYTES, "b": b"x y", "image.png": BYTES}


def test_an_upload_is_described_and_can_be_used_twice(wire):  # FILE-1 FILE-2
    file = wire.ok("POST", "/v1/files", files={"file": ("données.bin", BYTES)})
    assert (file["filename"], file["bytes"]) == ("données.bin", 256)
    for kind in ("input_file", "input_image"):
        part = {"type": kind, "file_id": file["id"]}
        assert workspace_with(wire, part) == {"données.bin": BYTES}


def test_unusable_file_parts_start_no_session(wire):  # FILE-1
    unknown = {"type": "input_file", "file_id": "file_unknown"}
    assert refusal(wire.submit(message(unknown))) == (404, "file_not_found")
    for part in (
        inline("a", "data:;base64,!!"),
        inline("a", f"{wire.base_url}/v1/uhp"),
        inline("a") | unknown,
        {"type": "input_file"},
    ):
        assert refusal(wire.submit(message(part))) == (400, "invalid_input")
    assert wire.ok("GET", "/v1/sessions")["sessions"] == []


def test_odd_and_repeated_names_become_plain_distinct_files(wire):  # FILE-8
    names = ["../a.txt", "..\\a.txt", "x/a.txt", "..", "n\0l\n", "é" * 300 + ".csv"]
    found = workspace_with(wire, *map(inline, names))
    assert list(found.values()) == [b"hello"] * len(names)
    assert found.keys() > {"a.txt", "a-2.txt", "a-3.txt", "file", "n_l_"}


def test_an_untouched_input_is_no_artifact(wire):  # FILE-3
    response = wire.run(message(inline("a.txt")))
    assert (cited(response), listed(wire, response)) == ({}, [])
    assert archived(wire, response) == {}


def test_a_written_file_is_cited_and_downloads(wire):  # FILE-3 FILE-5
    response = wire.run(script(["text", "Done"], ["write", "out/a.html", "<p>"]))
    citation = cited(response)["out/a.html"]
    assert citation["type"] == "container_file_citation"
    assert 0 <= citation["start_index"] <= citation["end_index"] <= len("Done")
    [file] = wire.ok("GET", files_path(response))["files"]
    assert file["id"] == citation["file_id"]
    assert file["container_id"] == citation["container_id"]
    download = wire.get(citation["download_url"])
    assert download.content == b"<p>"
    assert download.headers["content-type"].startswith("text/html")
    assert download.headers["x-content-type-options"] == "nosniff"
    assert download.headers["content-disposition"].startswith("attachment")
    preview = wire.get(citation["download_url"].removesuffix("content") + "pdf")
    assert refusal(preview) == (501, "preview_unavailable")  # FILE-6


def test_oddly_named_artifacts_download_and_unpack_safely(wire):  # FILE-5 FILE-8
    names = ['q"; x.txt', "line\r\nx-extra: 1", "日本語.txt", "..\\up", "C:drive"]
    response = write(wire, dict.fromkeys(names, "x"))
    for name in names:
        download = wire.get(cited(response)[name]["download_url"])
        assert download.content == b"x"
        assert "x-extra" not in download.headers
    members = archived(wire, response)
    assert len(members) == len(names)
    assert not {"\\", ":"} & set("".join(members))


@pytest.mark.parametrize(
    "names",
    [
        ["a:b", "a_b"],
        ["d/a:b.txt", "d/a\\b.txt", "d/a_b-2.txt", "d/a_b.txt"],
        ["a:b", "a_b/c", "a_b-2/d/e"],
    ],
)
def test_names_that_collide_in_the_archive_all_unpack(wire, tmp_path, names):  # FILE-7
    response = write(wire, {name: name for name in names})
    assert unpacked(wire, response, tmp_path / "out") == sorted(names)


def test_a_file_that_became_a_folder_unpacks_beside_it(start, tmp_path):  # FILE-7
    async def replacer(task):
        file = task.workspace / "a"
        if task.history:
            file.unlink()
            file.mkdir()
            file /= "b"
        file.write_text(task.prompt)
        yield uhpkit.Text("done")

    wire = start(replacer)
    response = wire.run("new", previous_response_id=wire.run("old")["id"])
    assert unpacked(wire, response, tmp_path / "out") == ["new", "old"]
    assert archived(wire, response)["a/b"] == b"new"


def test_an_input_named_like_a_folder_goes_beside_it(wire):  # FILE-1
    kept = {"d/a": "1", "_d": "2"}
    parts = inline("d", "data:,3"), inline("__d", "data:,4")
    response = wire.run(message(*parts), previous_response_id=write(wire, kept)["id"])
    seen = json.loads(text_of(response))
    assert seen["files"] == ["___d", "__d"]
    assert seen["workspace"] == kept | {"___d": "3", "__d": "4"}
    assert cited(response) == {}


def test_a_session_has_the_latest_files_of_all_turns(wire):  # FILE-4 FILE-7
    first = write(wire, {"a": "old", "d/b": "kept"})
    second = write(wire, {"a": "new", "c": ""}, previous_response_id=first["id"])
    assert cited(second).keys() == {"a", "c"}
    assert listed(wire, second) == [("a", 3), ("c", 0), ("d/b", 4)]
    assert archived(wire, second) == {"a": b"new", "c": b"", "d/b": b"kept"}
    assert wire.get(cited(first)["a"]["download_url"]).content == b"old"


def test_a_file_is_found_only_in_its_own_container(wire):  # FILE-8
    one, other = (cited(write(wire, {"a": "x"}))["a"] for _ in range(2))
    for file_id in (other["file_id"], "..%2f..%2fstore.sqlite3", "%00"):
        path = f"/v1/containers/{one['container_id']}/files/{file_id}/content"
        assert wire.get(path).status_code == 404


def test_links_and_pipes_are_never_followed(start, tmp_path):  # FILE-8
    (outside := tmp_path / "outside").mkdir()
    (private := outside / "private").write_text("private")

    async def linker(task):
        if not task.history:
            (task.workspace / "soft").symlink_to(private)
            (task.workspace / "folder").symlink_to(outside)
            (task.workspace / "hard").hardlink_to(private)
            os.mkfifo(task.workspace / "pipe")
            (task.workspace / "plain").write_text("x")
        yield uhpkit.Text(" ".join(file.read_text() for file in task.files))

    wire = start(linker)
    first = wire.run("link")
    assert archived(wire, first) == {"plain": b"x"}
    parts = map(inline, ("soft", "folder", "hard", "pipe"))
    second = wire.run(message(*parts), previous_response_id=first["id"])
    assert text_of(second) == "hello hello hello hello"
    assert [file.read_text() for file in outside.iterdir()] == ["private"]


def test_a_workspace_replaced_by_a_link_gives_nothing(start, tmp_path):  # FILE-8
    (outside := tmp_path / "outside").mkdir()
    (outside / "private").write_text("private")

    async def swapper(task):
        task.workspace.rmdir()
        task.workspace.symlink_to(outside)
        yield uhpkit.Text("swapped")

    wire = start(swapper)
    response = wire.run("swap")
    assert (response["status"], listed(wire, response)) == ("completed", [])
    wire.ok("DELETE", files_path(response).removesuffix("/files"))
    assert (outside / "private").exists()


@pytest.mark.parametrize("limit", [{"max_artifacts": 1}, {"max_artifact_bytes": 4}])
def test_a_file_over_a_limit_is_left_out_with_a_notice(start, limit):  # FILE-9
    wire = start(**limit)
    steps = script(["write", "a", "1234"], ["write", "b", "12345"])
    with wire.streamed(steps) as stream:
        events = list(stream)
    assert "uhpkit_artifacts_skipped" in json.dumps(events)
    assert events[-1]["type"] == "response.completed"
    assert listed(wire, events[-1]["response"]) == [("a", 4)]
