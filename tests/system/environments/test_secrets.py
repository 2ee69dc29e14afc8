"""What a build gets of the operator's, and what its log shows."""

import json
import os
import subprocess

import pytest

from tests.support.archives import tar
from tests.support.processes import ServerProcess
from tests.support.projects import ROOT, Project
from tests.support.registries import registry, wheel

PASSWORD = "registry-password"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The operator's home, and none of this machine's registry settings."""
    for name in [n for n in os.environ if n.upper().startswith(("PIP_", "NPM_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("NETRC", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("npm_config_globalconfig", os.devnull)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_builds_and_agents_each_get_only_their_own_variables(
    tmp_path, monkeypatch
):  # AUTH-3
    monkeypatch.setenv("OWN_AGENT", "a")
    monkeypatch.setenv("OWN_BUILD", "b")
    monkeypatch.setenv("OWN_SERVER", "c")
    (files := tmp_path / "files").mkdir()
    (files / "listed").touch()
    (config := tmp_path / "uhpkit.toml").write_text('build_env = ["OWN_FILE=d"]')
    arguments = ["--command", "sh", "--config", config]
    arguments += ["--env", "OWN_AGENT", "--path", files / "listed"]
    arguments += ["--build-env", "OWN_BUILD"]
    look = f"env | grep ^OWN_ | sort; ls {files}"
    with ServerProcess(tmp_path, *arguments) as server:
        project = Project(server.wire, files={"setup.sh": f"({look}) >seen"})
        project.build()
        seen = project.says("cat $PROJECT_ROOT/seen")
        assert seen.split() == ["OWN_BUILD=b", "OWN_FILE=d", "listed"]
        assert project.says(look).split() == ["OWN_AGENT=a", "listed"]


def test_the_servers_own_variables_cannot_be_listed(tmp_path, monkeypatch):
    monkeypatch.setenv("UHPKIT_BUILD_ENV", "A=1, UHP_API_KEY")
    command = ServerProcess(tmp_path).command
    refused = subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False
    )
    assert refused.returncode == 2
    assert "UHP_API_KEY is the server's own" in refused.stderr


def test_a_log_and_an_error_hide_the_secrets_that_a_build_has(serve, home, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:secret%2Done@pip.invalid/simple")
    (home / ".npmrc").write_text("//npm.invalid/:_authToken=${NPM_TOKEN}\n")
    (home / ".netrc").write_text("machine pip.invalid login me password secret-two")
    script = """
        env; cat ~/.npmrc ~/.netrc
        printf %s "${LICENCE_KEY%four}"; sleep 0.2; echo four
        echo "error: $NPM_TOKEN was refused" >&2; exit 1
    """
    listed = ["NPM_TOKEN=secret-three", "LICENCE_KEY=secret-four", "MODE=production"]
    record = Project(serve(build_env=listed), files={"setup.sh": script}).build(
        "failed"
    )
    assert "secret" not in record["log"].replace(str(home.parent), "")
    assert "MODE=production" in record["log"] and "@pip.invalid" in record["log"]
    assert "_authToken=<hidden>" in record["log"]
    assert "status 1: <hidden> was refused" in record["error"]


@pytest.mark.parametrize("password", [PASSWORD, 'two "words"'])
def test_a_netrc_gives_the_registrys_login_and_no_other(
    wire, home, tmp_path, monkeypatch, password
):
    written = json.dumps(password) if " " in password else password
    (home / ".netrc").write_text(
        "machine forge.invalid login me password other-service\r\n"
        f"machine 127.0.0.1\r\n  login me\r\n  password {written}\r\n"
        "default login me password any-service\r\n"
    )
    with registry(tmp_path / "pip", wheel("private", "1"), f"me:{password}") as url:
        monkeypatch.setenv("PIP_INDEX_URL", url)
        files = {"setup.sh": "grep -c service ~/.netrc >others; true"}
        project = Project(wire, files=files, packages={"pip": ["private"]})
        project.build()
        params = {"manager": "pip", "spec": "private"}
        assert wire.ok("GET", f"{ROOT}/packages/check", params=params)["exists"]
    look = "python -m private; cat $PROJECT_ROOT/others ~/.netrc 2>/dev/null; true"
    assert project.says(look).split() == ["private", "0"]


def test_a_netrc_for_builds_serves_an_index_that_the_project_names(serve, tmp_path):
    (file := tmp_path / "netrc").write_text(
        f"machine 127.0.0.1 login me password {PASSWORD}"
    )
    with registry(tmp_path / "pip", wheel("private", "1"), f"me:{PASSWORD}") as url:
        files = {"requirements.txt": f"--index-url {url}\nprivate"}
        project = Project(serve(build_env=[f"NETRC={file}"]), files=files)
        assert project.versions()["private"] == "1"


def test_a_login_in_a_registrys_url_stays_out_of_the_version(wire, home, tmp_path):
    manifest = {"name": "private", "version": "1.0.0"}
    tarball = tar({"package/package.json": json.dumps(manifest).encode()})
    files = {"private.tgz": tarball}
    with registry(tmp_path / "npm", files) as url:
        release = manifest | {"dist": {"tarball": f"{url}/private.tgz"}}
        listing = {"name": "private", "versions": {"1.0.0": release}}
        (tmp_path / "npm/private").write_text(json.dumps(listing))
        with_login = url.replace("://", f"://me:{PASSWORD}@")
        (home / ".npmrc").write_text(f"registry={with_login}/")
        project = Project(wire, packages={"npm": ["private@1.0.0"]})
        assert project.versions() == {"private": "1.0.0"}
    assert project.says(f"grep -rl {PASSWORD} $PROJECT_ROOT; true") == ""
