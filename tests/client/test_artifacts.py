import httpx2
import pytest

import uhpkit
from tests.support.clients import (
    Mock,
    both_clients,
    connected,
    message,
    scripted_server,
)
from tests.support.packages import read
from tests.support.scripted import script
from tests.support.stub import RESPONSE
from uhpkit_api import errors

pytestmark = both_clients


def content_path(number):
    return f"/v1/containers/cntr_1/files/file_{number}/content"


def citing(*names):
    """A server whose task cites these files. Each holds its place in the list."""
    citations = [
        {
            "type": "container_file_citation",
            "container_id": "cntr_1",
            "file_id": f"file_{number}",
            "filename": name,
            "download_url": "http://127.0.0.1/elsewhere",
        }
        for number, name in enumerate(names)
    ]
    files = {content_path(number): number for number in range(len(names))}
    output = [message("", *citations), message("again", *citations)]
    return Mock(files | {"/v1/responses": RESPONSE | {"output": output}})


def save(kind, mock, folder):
    with connected(kind, mock) as client:
        paths = client.download_artifacts(client.run("hi"), folder)
    return [each.relative_to(folder).as_posix() for each in paths]


def test_a_response_gives_its_own_files_and_a_session_all(kind, tmp_path):
    with scripted_server(tmp_path / "data") as url, connected(kind, url) as client:
        chat = client.conversation()
        chat.run(script(["write", "été/à.txt", "one"]))
        last = chat.run(script(["text", "Done."], ["write", "b.txt", "two"]))
        [path] = client.download_artifacts(last, str(tmp_path / "new" / "turn"))
        assert (path.name, path.read_text()) == ("b.txt", "two")
        client.download_artifacts(last.id, tmp_path / "by-id")
        client.download_artifacts(last.metadata.session_id, tmp_path / "all")
        assert client.download_artifacts(chat.run("none"), tmp_path / "none") == []
    assert read(tmp_path / "by-id") == {"b.txt": b"two"}
    assert read(tmp_path / "all") == {"été/à.txt": b"one", "b.txt": b"two"}


def test_no_name_leaves_the_folder(kind, tmp_path):
    names = {
        "../up.txt": "up.txt",
        "a/../../b.txt": "a/b.txt",
        "/uhpkit-trial/root.txt": "uhpkit-trial/root.txt",
        "..\\..\\back.txt": "back.txt",
        "C:\\drive.txt": "C_/drive.txt",
        "bell\a\x1b[2J\n\0.txt": "bell__[2J__.txt",
        "photo\u202egnp.exe": "photo_gnp.exe",
        "..": "file",
        "NUL.txt": "_NUL.txt",
        ".git/config": "_.git/config",
        "dots. . .": "dots",
        "é" * 300 + ".pdf": "é" * 75 + ".pdf",
        "d/" * 3000 + "deep": "d/" * 15 + "deep",
    }
    saved = save(kind, mock := citing(*names), tmp_path / "x" / "out")
    assert saved == list(names.values())
    assert read(tmp_path) == {f"x/out/{p}": b"%d" % n for n, p in enumerate(saved)}
    assert not mock.sent_to("/elsewhere")


def test_nothing_is_replaced(kind, tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    saved = save(
        kind, citing("a.txt", "a.txt", "b", "b/c", "b/d", "e/f", "e"), tmp_path
    )
    assert saved == ["a-2.txt", "a-3.txt", "b", "b-2/c", "b-2/d", "e/f", "e-2"]
    assert (tmp_path / "a.txt").read_text() == "mine"


def test_links_in_the_folder_are_not_followed(kind, tmp_path):
    for name in ("out", "private"):
        (tmp_path / name).mkdir()
    (tmp_path / "private" / "key").write_text("mine")
    links = {
        "folder": "../private",
        "file": "../private/key",
        "loose": "../private/new",
    }
    for name, target in links.items():
        (tmp_path / "out" / name).symlink_to(target)
    saved = save(kind, citing("folder/x", "file", "loose"), tmp_path / "out")
    assert saved == ["folder-2/x", "file-2", "loose-2"]
    assert read(tmp_path / "private") == {"key": b"mine"}


class CutShort(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __iter__(self):
        yield b"a first try, which is longer"
        raise httpx2.ReadError("gone")

    async def __aiter__(self):
        for chunk in self:
            yield chunk


def test_a_cut_download_starts_again(kind, tmp_path):
    answers = iter([httpx2.Response(200, stream=CutShort()), 0])
    (mock := citing("a")).answers[content_path(0)] = lambda _: next(answers)
    save(kind, mock, tmp_path)
    assert read(tmp_path) == {"a": b"0"}


def test_a_failed_download_leaves_no_part(kind, tmp_path):
    mock = citing("a", "b")
    mock.answers[content_path(1)] = lambda _: httpx2.Response(200, stream=CutShort())
    with pytest.raises(errors.TransportError):
        save(kind, mock, tmp_path)
    assert read(tmp_path) == {"a": b"0"}


def test_a_folder_that_cannot_be_made_is_named(kind, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(uhpkit.UHPError, match="cannot save .*taken"):
        save(kind, citing("a"), tmp_path / "taken")
