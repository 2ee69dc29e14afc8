"""`uhpkit new`. tests/system/test_scaffolds.py installs and runs what it writes."""

import errno
import json
import os
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML

from tests.support import ROOT
from tests.support.generating import uhpkit

VARIANTS = {
    "python": [],
    "command": ["--harness", "command"],
    "acp": ["--harness", "acp"],
    "bare": ["--bare"],
}
REMOTE = "git+https://example.invalid/uhpkit.git@abc123"
GIT = {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}


def new(folder, *options):
    result = uhpkit("new", folder, *options)
    assert result.exit_code == 0, result.output
    return result


def refusal(*arguments):
    result = uhpkit("new", *arguments)
    assert result.exit_code == 2, result.output
    return result.stderr


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_text() for each in files}


def project_table(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def uhpkit_url(folder):
    requirements = map(Requirement, project_table(folder)["dependencies"])
    [url] = [each.url for each in requirements if each.name == "uhpkit"]
    return url


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("projects")
    for variant, options in VARIANTS.items():
        new(folder / f"my_{variant}", *options, "--uhpkit-source", REMOTE)
    return {variant: folder / f"my_{variant}" for variant in VARIANTS}


@pytest.fixture
def record(monkeypatch):
    """Sets what the installer wrote in direct_url.json."""

    def install(value):
        text = json.dumps(value) if isinstance(value, dict) else value
        found = SimpleNamespace(read_text={"direct_url.json": text}.get)
        monkeypatch.setattr(metadata, "distribution", lambda name: found)

    return install


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_project_is_small_and_whole(projects, variant):
    files = contents(projects[variant])
    generated = {name for name in files if "uhpkit generated this" in files[name]}
    assert bool(generated) == (variant == "bare")
    own = [name for name in files.keys() - generated if name.startswith("src/")]
    assert 0 < sum(len(files[name].splitlines()) for name in own) <= 60
    assert {"README.md", ".gitignore", ".dockerignore"} <= files.keys()
    assert ("uhpkit.toml" in files) == (variant != "bare")
    assert "check.run(" in files["tests/test_server.py"]
    assert "\nUSER 10001\n" in files["Dockerfile"]
    assert 'ENTRYPOINT ["tini"' in files["Dockerfile"]
    workflow = YAML(typ="safe").load(files[".github/workflows/ci.yml"])
    assert workflow["jobs"]["test"]["steps"][-1] == {"run": "pytest"}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_project_is_clean(projects, variant, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "mypy"  # Shared, as a cold run is slow.
    for tool in (
        ["ruff", "check", "--no-cache"],
        ["ruff", "format", "--diff", "--no-cache", "--exclude", "api"],
        ["mypy", "--strict", "--cache-dir", cache],
    ):
        command = [sys.executable, "-m", *tool]
        subprocess.run(command, cwd=projects[variant], check=True)


def test_a_bare_project_runs_without_uhpkit_on_the_same_libraries(projects):
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    theirs = project_table(projects["bare"])
    assert set(theirs["dependencies"]) < set(ours["dependencies"])
    assert f"uhpkit @ {REMOTE}" in theirs["optional-dependencies"]["dev"]


@pytest.mark.parametrize("options", [[], ["--protocol-version", "2026-08-11"]])
def test_the_readme_has_the_command_that_regenerates(options, tmp_path, monkeypatch):
    new(tmp_path / "shop", "--bare", *options)
    monkeypatch.chdir(tmp_path / "shop")
    arguments = ["generate", *options, "--out", "src/shop/api"]
    assert f"\nuhpkit {' '.join(arguments)}\n" in Path("README.md").read_text()
    assert uhpkit(*arguments, "--check").exit_code == 0


@pytest.mark.parametrize(
    ("folder", "package"),
    [
        ("My Agent", "my_agent"),
        ("2fast", "server_2fast"),
        ("Café-Straße", "cafe_strasse"),
        ("cafe\u0301", "cafe"),
        ("сервер", "uhp_server"),
        ("代理 bot", "bot"),
        ("...", "uhp_server"),
        ("__init__", "init"),
        ("class", "class_server"),
        ("uhpkit", "uhpkit_server"),
        ("uhpkit-api", "uhpkit_api_server"),
        ("tests", "tests_server"),
        ("JSON", "json_server"),
        ("starlette", "starlette_server"),
        ("python-multipart", "python_multipart_server"),
        ('it\'s "{{ 7*7 }}" $(x)\n\x1b[1m', "it_s_7_7_x_1m"),
        ("a" * 39 + " " + "b" * 200, "a" * 39),
    ],
)
def test_any_folder_name_gives_a_package(folder, package, tmp_path):
    result = new(tmp_path / folder)
    assert os.listdir(tmp_path / folder / "src") == [package]
    assert project_table(tmp_path / folder)["name"] == package.replace("_", "-")
    assert "\x1b" not in result.output


def test_the_current_folder_may_hold_a_repository(tmp_path, monkeypatch):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    new(".")
    assert Path("src/shop/harness.py").is_file()


@pytest.mark.parametrize("work", ["shop", "shop/notes.txt", "shop/.gitignore"])
def test_existing_work_is_left_alone(work, tmp_path):
    (tmp_path / work).parent.mkdir(exist_ok=True)
    (tmp_path / work).write_text("mine")
    assert Path(work).name in refusal(tmp_path / "shop")
    assert contents(tmp_path) == {work: "mine"}


@pytest.mark.parametrize("folder", [".", "a/b"])
def test_a_full_disk_leaves_nothing(folder, tmp_path, monkeypatch):
    real_open = Path.open

    def open_until_full(path, *arguments, **options):
        if path.name == "uhpkit.toml":
            assert contents(tmp_path)
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    assert "No space left" in refusal(tmp_path / folder)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([""], "DIR is empty"),
        (["x" * 300], "too long"),
        (["shop", "--bare", "--harness", "python"], "not both"),
        (["shop", "--protocol-version", "2026-08-11"], "goes with --bare"),
        (["shop", "--bare", "--protocol-version", "2020-01-01"], "2026-08-11"),
        (["shop", "--bare", "--protocol-version", ""], "2026-08-11"),
    ],
)
def test_a_wrong_call_writes_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(*arguments)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("url", "details", "expected"),
    [
        ("https://example.invalid/uhpkit.git", {"vcs_info": GIT}, REMOTE),
        ("https://SECRET@example.invalid/uhpkit.git", {"vcs_info": GIT}, REMOTE),
        ("https://a:SECRET@example.invalid/uhpkit.git", {"vcs_info": GIT}, REMOTE),
        ("https://example.invalid/uhpkit.git?k=SECRET", {"vcs_info": GIT}, REMOTE),
        (
            "ssh://git:SECRET@example.invalid:22/all.git",
            {"vcs_info": GIT, "subdirectory": "kit"},
            "git+ssh://git@example.invalid:22/all.git@abc123#subdirectory=kit",
        ),
        (
            "https://example.invalid/u.whl?signature=SECRET",
            {"archive_info": {"hashes": {"sha256": "ff"}}},
            "https://example.invalid/u.whl#sha256=ff",
        ),
    ],
)
def test_a_remote_source_is_pinned_and_has_no_secret(
    url, details, expected, record, tmp_path
):
    record({"url": url, **details})
    result = new(tmp_path)
    assert uhpkit_url(tmp_path) == expected
    everything = result.output + "".join(contents(tmp_path).values())
    assert "SECRET" not in everything and "one machine" not in everything
    assert ("credentials were left out" in result.stderr) == ("SECRET" in url)


@pytest.mark.parametrize(
    ("details", "form"),
    [
        ({"dir_info": {"editable": True}}, "file://{}"),
        ({"archive_info": {"hashes": {"sha256": "ff"}}}, "file://{}"),
        ({"vcs_info": GIT}, "git+file://localhost{}@abc123"),
    ],
)
def test_a_local_source_comes_with_a_warning(details, form, record, tmp_path):
    source = tmp_path / "é @{x}"
    record({"url": source.as_uri(), **details})
    assert "is not there; give --uhpkit-source" in refusal(tmp_path / "shop")

    source.mkdir()
    assert "cannot reach that path" in new(tmp_path / "shop").stderr
    path = source.as_uri().removeprefix("file://")
    assert uhpkit_url(tmp_path / "shop") == form.format(path)
    files = contents(tmp_path / "shop")
    for name in ("README.md", "Dockerfile", ".github/workflows/ci.yml"):
        assert " fail" in files[name] and "machine" in files[name]


@pytest.mark.parametrize("text", [None, "{", "[]", "{}"])
def test_an_unknown_source_has_a_way_out(text, record, tmp_path):
    record(text)
    assert "--uhpkit-source" in refusal(tmp_path)
    new(tmp_path, "--uhpkit-source", ROOT)
    assert uhpkit_url(tmp_path) == ROOT.as_uri()


def test_a_named_source_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wheel = tmp_path / 'a "b" {c}; #d.whl'
    wheel.touch()
    new("local", "--uhpkit-source", wheel.name)
    assert uhpkit_url(tmp_path / "local") == wheel.as_uri()
    new("remote", "--uhpkit-source", 'git+https://example.invalid/"{x}"; \\')
    assert uhpkit_url(tmp_path / "remote").endswith("/%22%7Bx%7D%22%3B%20%5C")


@pytest.mark.parametrize(
    "source",
    [
        *("", ".", "uhpkit", "absent.whl", "git+https://[", "git@example.invalid:u"),
        "https://SECRET@example.invalid/uhpkit",
        "git+https://a:SECRET/x@example.invalid/uhpkit",
    ],
)
def test_a_source_that_pip_cannot_use_is_refused(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = refusal("shop", "--uhpkit-source", source)
    assert "git+ URL" in message and "SECRET" not in message
    assert os.listdir() == []
