"""Node.js projects, with real releases of npm on both sides of its change of defaults."""

import json
import os
import subprocess

import pytest

from tests.support import ROOT
from tests.support.archives import tar
from tests.support.processes import ServerProcess
from tests.support.projects import Project
from tests.support.registries import registry


@pytest.fixture(scope="module", params=[11, 12])
def npm(request):
    return request.param


@pytest.fixture(scope="module")
def wire(npm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    node = subprocess.check_output([ROOT / "scripts/install-node"], text=True).strip()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", node, prepend=os.pathsep)
        subprocess.run(
            ["npm", "install", f"--prefix={folder}", f"npm@{npm}"], check=True
        )
        patch.setenv("PATH", str(folder / "node_modules/.bin"), prepend=os.pathsep)
        server = ServerProcess(folder, "--command", "sh").start()
    yield server.wire
    server.kill()


def packed(name):
    """A package that works only once its install script has run."""
    script = "echo 'module.exports = 7' >index.js"
    manifest = {"name": name, "version": "1.0.0", "scripts": {"postinstall": script}}
    return tar({"package/package.json": json.dumps(manifest).encode()})


def with_scripts(wire, name, **manifest):
    manifest["dependencies"] = {"one": "file:one.tgz", "two": "file:two.tgz"}
    files = {f"{each}.tgz": packed(each) for each in ("one", "two")}
    files["package.json"] = f"\ufeff{json.dumps(manifest)}\r\n".encode()
    return Project(wire, name, files)


BUILT = "cd $PROJECT_ROOT/node_modules; ls */index.js"


def test_install_scripts_run_also_under_a_setup_script(wire, npm):
    project = with_scripts(wire, "Scripts")
    project.put("three.tgz", packed("three"))
    project.put("setup.sh", "npm --version; npm install ./three.tgz")
    assert f"\n{npm}." in project.build()["log"]
    script = "node -p 'require(`one`) + require(`two`) + require(`three`)'"
    assert project.says(script) == "21\n"


def test_a_project_that_lists_its_scripts_is_held_to_the_list(wire, npm):
    project = with_scripts(wire, "Partial", allowScripts={"file:one.tgz": True})
    if npm == 11:  # It only warns.
        project.build()
        assert project.says(BUILT).split() == ["one/index.js", "two/index.js"]
        return
    assert "allowScripts" in project.build("failed")["error"]
    listed = {"file:one.tgz": True, "file:two.tgz": False}
    project = with_scripts(wire, "Whole", allowScripts=listed)
    project.build()
    assert project.says(BUILT).split() == ["one/index.js"]


def test_a_shrinkwrap_with_a_url_is_installed(wire, tmp_path):
    with registry(tmp_path, {"far.tgz": packed("far")}) as url:
        manifest = {"dependencies": {"far": f"{url}/far.tgz"}}
        far = {
            "version": "1.0.0",
            "resolved": f"{url}/far.tgz",
            "hasInstallScript": True,
        }
        lock = {
            "lockfileVersion": 3,
            "packages": {"": manifest, "node_modules/far": far},
        }
        files = {"package.json": manifest, "npm-shrinkwrap.json": lock}
        project = Project(wire, "Far", {n: json.dumps(c) for n, c in files.items()})
        assert project.versions() == {"far": "1.0.0"}
    assert project.says("node -p 'require(`far`)'") == "7\n"


def test_a_failure_names_its_cause(wire):
    manifest = {"dependencies": {"part": "workspace:*"}}
    files = {"package.json": json.dumps(manifest), "pnpm-lock.yaml": ""}
    record = Project(wire, "Pnpm", files).build("failed")
    assert 'Unsupported URL Type "workspace:"' in record["error"]
    assert "pnpm-lock.yaml is not read" in record["log"]
