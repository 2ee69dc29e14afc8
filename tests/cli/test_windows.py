"""The commands that need no server work on Windows, which these tests simulate."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from pyfakefs.fake_filesystem import OSType

from tests.support import ROOT, SPEC, like_windows
from tests.support.clients import scripted_server
from tests.support.generating import openapi, uhpkit
from tests.support.packages import manifest, mcp, package, skill, write
from tests.support.processes import KEY
from tests.support.scripted import script
from uhpkit_cli.commands import plugin

NOT_IN_CP1252 = "Žluťoučký 世界"


@pytest.fixture
def windows(tmp_path):
    """Runs a command with no POSIX, and a pipe's code page. Gives all of its output."""

    def run(*arguments, status=0):
        flags = ("-P", "-X", "warn_default_encoding")
        done = subprocess.run(
            [sys.executable, *flags, like_windows.__file__, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": "cp1252", "no_proxy": "*"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
            check=False,
        )
        said = done.stdout.decode()
        assert done.returncode == status and "Traceback" not in said, said
        return said

    return run


def test_help_imports_every_command(windows):
    listing = windows("--help").partition("Commands:")[2]
    names = [line.split()[0] for line in listing.strip().splitlines()]
    assert {"generate", "plugin", "run", "serve"} <= set(names)
    assert "Unavailable" not in listing


@pytest.mark.parametrize(
    "command", ["serve --port=0 --command=cat", "worker", "token create a"]
)
def test_a_server_command_says_where_it_runs(windows, command, tmp_path):
    assert "on Windows, run it in WSL" in windows(*command.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_a_document_from_notepad_generates_the_same_package(windows, tmp_path):
    schema = {"type": "object", "description": NOT_IN_CP1252}
    text = json.dumps(openapi({"Horse": schema}), indent=2, ensure_ascii=False)
    (file := tmp_path / "api.json").write_text(text, encoding="utf-8")
    assert uhpkit("generate", "--spec", file, "--out", tmp_path / "a").exit_code == 0
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    windows("generate", "--spec", file, "--out", "b")
    models = (tmp_path / "b" / "models.py").read_bytes()
    assert models == (tmp_path / "a" / "models.py").read_bytes()
    assert NOT_IN_CP1252.encode() in models

    # As git checks it out with `autocrlf`.
    (tmp_path / "b" / "models.py").write_bytes(models.replace(b"\n", b"\r\n"))
    windows("generate", "--spec", file, "--out", "b", "--check")


def test_spec_and_new(windows, tmp_path):
    assert "2026-08-11" in windows("spec", "list")
    assert "Plugin" in windows("spec", "diff", "2026-08-11", "2026-09-12")
    windows("spec", "check", SPEC / "uhp" / "2026-09-12" / "openapi.json")
    assert NOT_IN_CP1252 in windows("new", NOT_IN_CP1252, "--uhpkit-source", ROOT)
    assert (tmp_path / NOT_IN_CP1252 / "pyproject.toml").exists()


def test_plugin_commands(windows):
    windows("plugin", "init", NOT_IN_CP1252, "--name", "horse")
    assert f"{NOT_IN_CP1252}: conforms" in windows("plugin", "validate", ".")
    assert "horse.zip" in windows("plugin", "pack", NOT_IN_CP1252)


def test_client_commands(windows, tmp_path):
    with scripted_server(tmp_path / "data") as url:
        server = ("--base-url", url, "--api-key", KEY)
        prompt = script(["text", NOT_IN_CP1252])
        assert NOT_IN_CP1252 in windows("run", prompt, "--save", "out", *server)
        [session] = json.loads(windows("sessions", "list", "--json", *server))[
            "sessions"
        ]
        assert NOT_IN_CP1252 in windows("sessions", "show", session["id"], *server)
        assert "chrn_" in windows("harnesses", *server)


def test_a_script_with_crlf_is_packed_with_a_warning(tmp_path):
    root = write(tmp_path, package({"run.sh": "#!/bin/sh\r\necho hello\r\n"}))
    result = uhpkit("plugin", "pack", root, "--out", tmp_path / "out.zip")
    assert result.exit_code == 0 and "run.sh has CRLF line ends" in result.stderr


@pytest.fixture
def tides(fs):
    """A package on a drive of a file system that behaves as Windows's does."""
    fs.os = OSType.WINDOWS
    files = {
        "plugin.json": manifest(),
        "mcp.json": mcp({"a": {"type": "stdio", "command": "./bin/server"}}),
        "skills/knots/SKILL.md": skill().replace("\n", "\r\n"),
        "bin/server": "#!/bin/sh\n",
        "bin/server.bat": "@echo off\r\n",
    }
    for name, text in files.items():
        fs.create_file(f"C:/My Work/tides/{name}", contents=text.encode())
    return Path(r"C:\My Work\tides")


def test_a_packages_own_paths_stay_inside_it(tides):
    result = uhpkit("plugin", "validate", tides)
    assert result.stdout == f"{tides}: conforms (skills: knots; MCP servers: a)\n"


@pytest.mark.parametrize("command", ["./../server", r"./..\server", "./../tides2/a"])
def test_a_path_that_leads_out_is_reported_with_forward_slashes(tides, command):
    servers = mcp({"a": {"type": "stdio", "command": command}})
    (tides / "mcp.json").write_text(servers)
    os.chdir(tides.anchor)
    result = uhpkit("plugin", "validate", r"My Work\tides", "--format", "sarif")
    results = json.loads(result.stdout)["runs"][0]["results"]
    [found] = [each for each in results if each["ruleId"] == "server-path-escapes"]
    location = found["locations"][0]["physicalLocation"]["artifactLocation"]
    assert location["uri"] == "My%20Work/tides/mcp.json"


def test_pack_makes_scripts_executable_and_leaves_its_output_out(tides):
    out = tides / "bin" / "tides.zip"
    out.write_bytes(b"from an earlier run")
    # click would make a real Path of `--out`.
    plugin.pack.callback(str(tides), out, gitignore=False)
    with zipfile.ZipFile(out) as archive:
        modes = {i.filename: i.external_attr >> 16 & 0o777 for i in archive.infolist()}
    assert modes == {
        "bin/server": 0o755,
        "bin/server.bat": 0o644,
        "mcp.json": 0o644,
        "plugin.json": 0o644,
        "skills/knots/SKILL.md": 0o644,
    }
