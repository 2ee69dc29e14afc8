import asyncio
import os

import pytest

import uhpkit
from tests.support.generating import uhpkit as command
from tests.support.processes import KEY
from tests.support.projects import ROOT


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "Café Studio").mkdir()
    for name in ("src/a", "src/node_modules/x", ".git/config", ".env"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("one")
    os.link(folder / "src/a", folder / "src/b")
    return folder


def push(wire, folder, *options):
    return command(
        "env", "push", folder, "--base-url", wire.base_url, "--api-key", KEY, *options
    )


def test_a_push_makes_an_environment_and_the_next_replaces_its_source(wire, folder):
    first = push(wire, folder, "--entry", "make")
    server = ("--base-url", wire.base_url, "--api-key", KEY)
    listing = ("run", "cd /env/cafe-studio; find -type f | sort", *server)
    listing += ("--environment", first.stdout.strip())
    assert command(*listing).stdout.split() == ["./src/a", "./src/b"]
    (folder / "src/b").unlink()
    (folder / "link").symlink_to("src")
    second = push(wire, folder)
    assert (second.exit_code, second.stdout) == (0, first.stdout)
    assert "links" in second.stderr and "Version 2" in second.stderr
    assert command(*listing).stdout.split() == ["./src/a"]
    assert wire.ok("GET", ROOT)["environments"][0]["entry"] == "make"


def test_a_failed_build_shows_its_log_as_text(wire, folder):
    (folder / "setup.sh").write_text(r"printf '\033[2Jbroken'; exit 1")
    result = push(wire, folder)
    assert (result.exit_code, result.stdout) == (1, "")
    assert r"\x1b[2Jbroken" in result.stderr and "status 1" in result.stderr


def test_a_server_without_environments_is_named_as_the_cause(serve, folder):
    result = push(serve(environments=False), folder)
    assert result.exit_code == 2 and "does not offer environments" in result.stderr


def test_the_log_arrives_while_the_build_runs(wire, folder, data_dir):
    (folder / "setup.sh").write_text(
        "echo one; until [ -e go ]; do sleep 0.1; done; echo two"
    )
    parts = []

    def on_log(part):
        parts.append(part)
        if "one" in part:
            next(data_dir.glob("environments/*/1")).joinpath("go").touch()

    async def main():
        async with uhpkit.AsyncClient(str(wire.base_url), KEY) as client:
            return await client.push_environment(folder, name="x", on_log=on_log)

    build = asyncio.run(main())
    assert (build.status, build.log) == ("ready", "".join(parts))


def test_it_says_what_it_leaves_out_and_what_it_doubts(wire, folder):
    (folder / ".gitignore").write_text("*.log\n")
    (folder / "a.log").write_text("TOKEN=made-up-value-0123456789\n")
    said = push(wire, folder).stderr
    assert (
        "virtual environments: .env" in said and "a.log:1 looks like a secret" in said
    )
    said = push(wire, folder, "--gitignore").stderr
    assert "left out, as git ignores them: a.log" in said and "secret" not in said


def test_secrets_and_virtual_environments_stay_behind(wire, folder):
    (folder / "src/venv").mkdir()
    (folder / "conda/conda-meta").mkdir(parents=True)
    for name in (".env.local", "src/.envrc", ".env.example", "src/venv/pyvenv.cfg"):
        (folder / name).touch()
    pushed = push(wire, folder).stdout.strip()
    entries = wire.ok("GET", f"{ROOT}/{pushed}/files")["entries"]
    assert {each["path"] for each in entries} == {
        ".env.example",
        "src",
        "src/a",
        "src/b",
    }


def test_a_folder_that_cannot_be_read_is_named_and_nothing_is_made(
    wire, folder, monkeypatch
):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", refuse)  # File modes do not stop root.
        with (
            uhpkit.Client(str(wire.base_url), KEY) as client,
            pytest.raises(uhpkit.UHPError, match="Permission denied.*Café"),
        ):
            client.push_environment(folder)
    assert wire.ok("GET", ROOT)["environments"] == []
