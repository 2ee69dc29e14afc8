"""Builds with the machine's own registries, and with ones that a test serves."""

import http.server
import json
import os
import shutil
import socket
import threading
from functools import partial

import pytest

from tests.support.archives import zipped
from tests.support.processes import ServerProcess
from tests.support.projects import ROOT, Project
from tests.support.wire import refusal

PYPROJECT = """
[project]
name = "studio"
version = "1.2"
scripts = {studio = "studio:main"}
"""


def check(wire, manager, spec):
    params = {"manager": manager, "spec": spec}
    return wire.ok("GET", f"{ROOT}/packages/check", params=params, timeout=90)


def installed(record):
    return {
        (each["manager"], each["name"], each["version"]) for each in record["packages"]
    }


def test_a_task_uses_real_packages_and_cannot_change_them(wire):  # ENV-7 ENV-13
    files = {
        "requirements.txt": "\ufeffsix==1.16.0\r\n".encode(),
        "pyproject.toml": PYPROJECT,
        "studio.py": "def main(): import six; print(six.__version__)",
        "package.json": json.dumps({"dependencies": {"is-number": "7.0.0"}}),
        "setup.sh": "studio >seen && node -p 'require(`is-number`)(1)' >>seen",
    }
    declared = {"pip": ["idna==3.10"], "npm": ["semver@7.6.3"]}
    project = Project(wire, files=files, packages=declared)
    assert installed(project.build()) >= {
        *(("pip", "six", "1.16.0"), ("pip", "idna", "3.10"), ("pip", "studio", "1.2")),
        *(("npm", "is-number", "7.0.0"), ("npm", "semver", "7.6.3")),
    }
    script = """
        cat /env/studio/seen; studio; semver v1.2.3
        python -c 'import idna, sys; print(idna.__version__, sys.prefix)'
        node -p 'require("is-number")("x")'
        touch /env/studio/.venv/x 2>/dev/null || echo refused
    """
    assert project.says(script).splitlines() == [
        *("1.16.0", "true", "1.16.0", "1.2.3"),
        *("3.10 /env/studio/.venv", "false", "refused"),
    ]


def test_a_system_package_is_unpacked_into_the_version(wire):
    assert not shutil.which("hello")
    project = Project(wire, packages={"apt": ["hello"]})
    assert [each["name"] for each in project.build()["packages"]] == ["hello"]
    assert project.says("hello; command -v hello") == (
        "Hello, world!\n/env/studio/apt/usr/bin/hello\n"
    )
    assert not shutil.which("hello")


@pytest.mark.parametrize(
    ("manager", "spec", "pin"),
    [
        ("pip", "six==1.16.0", "1.16.0"),
        ("npm", "is-number@6.0.0", "6.0.0"),
        ("apt", "hello", ""),
    ],
)
def test_the_check_finds_a_real_package(wire, manager, spec, pin):  # ENV-11
    found = check(wire, manager, spec)
    assert (found["exists"], found["version"], found["error"]) == (True, pin, "")
    assert found["latest"] not in ("", pin)


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """The operator's settings name only this registry, which has one wheel."""
    wheel = {
        "private.py": b"print('private')",
        "private-1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: private\nVersion: 1.0\n",
        "private-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "private-1.0.dist-info/RECORD": b"",
    }
    (folder := tmp_path / "registry/private").mkdir(parents=True)
    (folder / "private-1.0-py3-none-any.whl").write_bytes(zipped(wheel))
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=folder.parent)

    def name(url):
        (tmp_path / "pip.conf").write_text(
            f"[global]\nindex-url = {url}\nextra-index-url ="
        )
        (tmp_path / "npmrc").write_text(f"registry={url}")

    for each in [
        each for each in os.environ if each.upper().startswith(("PIP_", "NPM_"))
    ]:
        monkeypatch.delenv(each)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        name(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield name
        server.shutdown()


def test_builds_use_the_operators_registry(wire, registry):
    project = Project(wire, packages={"pip": ["private"]})
    project.build()
    assert project.says("python -m private; env | grep PIP_; true") == "private\n"
    unpublished = check(wire, "pip", "private==2")
    assert (unpublished["exists"], unpublished["latest"]) == (True, "1.0")
    assert unpublished["error"] and not unpublished["version"]


@pytest.mark.parametrize("manager", ["pip", "npm"])
def test_the_check_tells_an_unknown_name_from_a_dead_registry(wire, registry, manager):
    assert check(wire, manager, "six")["exists"] is False
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        registry(f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert check(wire, manager, "six")["exists"] is None


def test_a_manager_that_the_host_lacks_is_absent_and_refused(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    (programs / "bwrap").symlink_to(shutil.which("bwrap"))
    monkeypatch.setenv("PATH", str(programs))
    with ServerProcess(tmp_path) as server:
        wire, runtimes = server.wire, server.wire.ok("GET", f"{ROOT}/runtimes")
        assert runtimes["python"] and (runtimes["node"], runtimes["apt"]) == ([], False)
        declared = wire.post(ROOT, json={"name": "x", "packages": {"npm": ["a"]}})
        assert refusal(declared) == (422, "environment_invalid")
        for manager in ("npm", "cargo"):  # GAP-8
            asked = wire.get(f"{ROOT}/packages/check?manager={manager}&spec=a")
            assert refusal(asked) == (400, "environment_invalid")
        project = Project(wire, files={"package.json": "{}"})
        assert "needs npm" in project.build("failed")["error"]


def test_system_packages_work_away_from_the_root_and_beside_a_package(wire):
    """figlet is an alternative, and pactl has a library in a private folder."""
    assert not shutil.which("figlet") and not shutil.which("pactl")
    files = {"pyproject.toml": PYPROJECT, "studio/__init__.py": "def main(): print(1)"}
    project = Project(
        wire, files=files, packages={"apt": ["figlet", "pulseaudio-utils"]}
    )
    project.build()
    said = project.says("figlet -I 5; pactl --version | cut -c1-5 | head -1; studio")
    assert said.split() == ["flf2", "tlf2", "pactl", "1"]
