"""`uhpkit sessions`, background runs, and names for sessions."""

import os
import re
import subprocess

import httpx2
import pytest

from tests.support.commands import ESCAPE, as_json, complaint, mocked, printed
from tests.support.generating import uhpkit
from tests.support.packages import read
from tests.support.scripted import script
from tests.support.terminals import on_terminal

pytestmark = pytest.mark.usefixtures("client")


def test_a_background_task_is_watched_and_picked_up(client, tmp_path):
    gate = tmp_path / "gate"
    steps = (["call", "ls", "c"], ["text", "half"], ["await_file", str(gate)])
    prompt = script(*steps, ["write", "a", "A"], ["text", " done"])
    response_id = printed("run", prompt, "--background").strip()
    with on_terminal("sessions", "follow", response_id) as terminal:
        terminal.type_after("half", "\x03")
        assert terminal.exit_status() == 1 and "not cancelled" in terminal.shown
    shown = printed("sessions", "show", response_id)
    assert "    half\n  ! running for 0:" in shown
    assert "1 tool call so far\n  ! > ls {" in shown
    gate.touch()
    session = client.get_response(response_id).metadata.session_id
    out = tmp_path / "out"
    assert printed("sessions", "follow", session, "--save", out) == "half done\n"
    assert read(out) == {"a": b"A"}
    assert as_json("sessions", "follow", response_id)["status"] == "completed"


def test_a_background_task_is_cancelled_by_its_response():
    started = as_json("run", script(["sleep", 600]), "--background")
    assert as_json("sessions", "cancel", started["id"])["id"] == started["id"]
    result = uhpkit("sessions", "follow", started["id"])
    assert result.exit_code == 1 and "cancelled" in result.stderr


def test_a_background_task_cannot_save(tmp_path):
    result = uhpkit("run", "hi", "--background", "--save", tmp_path)
    assert result.exit_code == 2 and "sessions follow" in result.stderr


def test_a_failed_tasks_reason_is_shown(client):
    failed = client.run(script(["fail", f"No luck.{ESCAPE}"]))
    shown = printed("sessions", "show", failed.id)
    assert "  ! No luck." in shown and shown.replace("\n", "").isprintable()
    [turn] = as_json("sessions", "show", failed.id)["turns"]
    assert turn["response"]["error"]["message"] == failed.error.message


def test_a_title_names_a_session(client):
    titles = ("Tide tables", "Tide tables for May", "Tidy up")
    ids = [client.run(each).metadata.session_id for each in titles]
    assert all(each in printed("sessions") for each in ids)
    for name, session in (("Tide tables", ids[0]), ("tidy", ids[2])):
        continued = as_json("run", "more", "--continue", name)
        assert continued["metadata"]["session_id"] == session
    branch = as_json("run", "aside", "--branch", ids[2])
    assert branch["metadata"]["branched_from"] == continued["id"]
    line = complaint("sessions", "show", "Tide")
    assert f"{ids[1]} (Tide tables for May)" in line and ids[0] in line
    for action in ("delete", "share"):
        assert "no session" in complaint("sessions", action, "Tide tables for")
    assert "no session" in complaint("sessions", "show", "")
    assert "no session" in complaint("run", "hi", "--continue", "Ebb")
    assert printed("sessions", "delete", "Tide tables") == f"{ids[0]}: deleted\n"


def test_files_are_listed_and_saved_beside_those_that_exist(client, tmp_path):
    made = client.run(script(["write", "a.txt", "new"], ["write", "d/b", "B" * 1500]))
    assert re.search(r"1\.5 kB +d/b\n", printed("sessions", "files", made.id))
    assert len(as_json("sessions", "files", made.id)["files"]) == 2
    (tmp_path / "a.txt").write_text("mine")
    saved = printed("sessions", "files", made.id, "--save", tmp_path).splitlines()
    assert sorted(saved) == [f"{tmp_path}/a-2.txt", f"{tmp_path}/d/b"]
    assert read(tmp_path) == {"a.txt": b"mine", "a-2.txt": b"new", "d/b": b"B" * 1500}


def test_hostile_file_names_stay_in_the_folder(monkeypatch, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    for folder in (out, outside):
        folder.mkdir()
    (out / "link").symlink_to(outside)
    names = ["../up", f"{outside}/root", "link/in", ".git/config", ESCAPE, ".."]
    files = [{"id": "f", "container_id": "c", "filename": each} for each in names]
    with mocked(monkeypatch, files_output=True) as mock:
        mock.answers["/v1/sessions/hsess1/files"] = {"files": files}
        mock.answers["/v1/containers/c/files/f/content"] = lambda _: httpx2.Response(
            200, content=b"x"
        )
        assert printed("sessions", "files", "hsess1").replace("\n", "").isprintable()
        saved = as_json("sessions", "files", "hsess1", "--save", out)["saved"]
    assert len(saved) == len(names) and all(each.isprintable() for each in saved)
    assert all(os.path.realpath(each).startswith(f"{out}/") for each in saved)
    assert not (out / ".git").exists()


def test_a_link_works_until_it_is_unshared(client):
    client.run("For all to see")
    link = printed("sessions", "share", "For all to see").strip()
    assert httpx2.get(link, trust_env=False).json()["title"] == "For all to see"
    assert printed("sessions", "unshare", "For all").endswith(": not shared\n")
    assert httpx2.get(link, trust_env=False).status_code == 404


@pytest.mark.parametrize(
    ("given", "link"),
    [
        ("/v1/shares/s", "http://127.0.0.1/uhp/v1/shares/s"),
        ("/uhp/v1/shares/s", "http://127.0.0.1/uhp/v1/shares/s"),
        ("https://links.invalid/s", "https://links.invalid/s"),
    ],
)
def test_a_link_has_the_prefix_and_no_password(monkeypatch, given, link):
    monkeypatch.setenv("UHP_BASE_URL", "http://ada:pw@127.0.0.1/uhp/")
    with mocked(monkeypatch, session_sharing=True) as mock:
        mock.answers["/v1/sessions/hsess1/share"] = {"id": "s", "url": given}
        assert printed("sessions", "share", "hsess1") == f"{link}\n"


def test_only_a_terminal_sees_the_progress_of_large_transfers(tmp_path):
    content = "x" * 5_000_000
    (file := tmp_path / "large.txt").write_text(content)
    prompt = script(["run", "cp large.txt copy.txt"])
    arguments = ("run", prompt, "--file", file, "--save", tmp_path / "out")
    with on_terminal(*arguments, stdout=subprocess.DEVNULL) as terminal:
        assert terminal.exit_status() == 0
    for label in ("Uploading", "Downloading"):
        shares = re.findall(rf"{label} +\[.*?\] +(\d+)%", terminal.shown)
        assert len(set(shares)) > 3 and shares[-1] == "100"
    assert (tmp_path / "out" / "copy.txt").read_text() == content
    assert "loading" not in uhpkit(*arguments).output
    with on_terminal(
        "run", script(["write", "a", "A"]), "--save", tmp_path
    ) as terminal:
        assert terminal.exit_status() == 0 and "loading" not in terminal.shown
