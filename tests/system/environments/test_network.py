"""Builds, checks and git imports in a sandbox with its own network."""

import os
import subprocess

import pytest

from tests.support.hosts import Host
from tests.support.projects import ROOT, Project
from tests.support.registries import registry, wheel

OWN_NETWORK = {"sandbox_network": "allowlist"}


def test_a_build_reaches_its_index_and_no_other_host(serve, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    with (
        registry(tmp_path / "pip", wheel("private", "1")) as index,
        Host("127.0.0.2") as other,
    ):
        monkeypatch.setenv("PIP_INDEX_URL", index)
        wire = serve(**OWN_NETWORK)
        fetch = "python -c 'import urllib.request as r; r.urlopen(\"{}\")'".format
        files = {"setup.sh": f"{fetch(other.url)}; true"}
        project = Project(wire, files=files, packages={"pip": ["private"]})
        assert f"{other.authority} is not in" in project.build()["log"]
        params = {"manager": "pip", "spec": "private"}
        assert wire.ok("GET", f"{ROOT}/packages/check", params=params)["exists"]
        # A task gets the packages, but not their registry.
        look = f"python -m private; {fetch(index)} 2>/dev/null || echo unreachable"
        assert project.says(look).split() == ["private", "unreachable"]
        assert other.requests == []


@pytest.mark.parametrize(
    ("manager", "spec", "name"),
    [
        ("pip", "six==1.16.0", "six"),
        ("npm", "is-number@6.0.0", "is-number"),
        ("apt", "hello", "hello"),
    ],
)
def test_each_manager_reaches_the_machines_registry(serve, manager, spec, name):
    assert name in Project(serve(**OWN_NETWORK), packages={manager: [spec]}).versions()


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2"])
def test_a_repository_is_imported(serve, tmp_path, address):
    (folder := tmp_path / "served").mkdir()
    (folder / "a.txt").write_text("a")
    commit = "git -c user.name=A -c user.email=a@a.invalid commit -qm a"
    script = f"git init -q && git add . && {commit} && git update-server-info"
    subprocess.run(["sh", "-c", script], cwd=folder, check=True)
    with registry(folder, {}, address=address) as url:
        project = Project(serve(allow_hosts=[address], **OWN_NETWORK))
        assert project.clone(f"{url}/.git").status_code == 200
    assert project.tree() == {"a.txt": b"a"}
