"""What a path may be: a tree to search, an archive, or UHP's list of files."""

import gzip
import json
import tarfile
import tracemalloc
import zipfile
from functools import partial
from pathlib import Path

import pytest

from tests.support.packages import (
    FOLDER,
    KNOTS,
    components,
    link,
    manifest,
    package,
    report,
    rules,
    skill,
    under,
    validate,
    write,
    write_tar,
    write_wire,
    write_zip,
)
from uhpkit import plugins

PACKED = [write_zip, write_tar, write_wire]
TARS = [partial(write_tar, compression=each) for each in ("", "bz2", "xz")]
MINIMAL = {"plugin.json": manifest()}
MIB = 2**20


def refusal(path):
    with pytest.raises(plugins.PluginError) as raised:
        plugins.load(path)
    return str(raised.value)


@pytest.mark.parametrize("writer", [write, *PACKED, *TARS])
def test_every_form_gives_the_same_report(tmp_path, writer):
    files = package({KNOTS: skill("ropes"), "skills/潮/SKILL.md": skill("潮")})
    expected = report(write(tmp_path / "plain", files))
    assert expected["skills"] == ["tides", "潮"]
    (folder := tmp_path / "marée 潮").mkdir()
    windows = {path: text.replace("\n", "\r\n") for path, text in files.items()}
    assert report(writer(folder, windows)) | {"path": expected["path"]} == expected


@pytest.mark.parametrize("writer", [write_zip, write_tar])
@pytest.mark.parametrize(
    "files",
    [
        under(".", package()) | {".": FOLDER},
        under("a/b", package()) | {"a": FOLDER},
        under("a", package())
        | {"__MACOSX/a/plugin.json": "\0", ".DS_Store": "", "._a": ""},
        {path.replace("/", "\\"): text for path, text in under("a", package()).items()},
    ],
)
def test_an_archives_wrapping_is_understood(tmp_path, writer, files):
    file = writer(tmp_path, files)
    for loaded in (plugins.load(file), *plugins.find(file)):
        assert (rules(loaded), components(loaded)) == ([], ["buoy", "tides"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zip_need_not_say_how_its_names_are_encoded(tmp_path, encoding):
    name = "marée".encode(encoding)
    blank = "Z" * len(name)
    file = write_zip(tmp_path, MINIMAL | {f"skills/{blank}/SKILL.md": skill("marée")})
    file.write_bytes(file.read_bytes().replace(blank.encode(), name))
    assert components(plugins.load(file)) == ["marée"]


@pytest.mark.parametrize("writer", PACKED)
@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "{}/out"])
def test_a_member_outside_the_root_is_refused(tmp_path, writer, name):
    (inner := tmp_path / "inner").mkdir()
    file = writer(inner, package({name.format(tmp_path): "text"}))
    assert "out'" in refusal(file)
    assert set(tmp_path.rglob("*")) == {inner, file}


@pytest.mark.parametrize("writer", [write_zip, write_tar])
@pytest.mark.parametrize("target", ["../other.json", "{}/other.json"])
def test_a_link_cannot_leave_a_wrapped_package(tmp_path, writer, target):
    (tmp_path / "other.json").write_text(manifest())
    files = {"a/plugin.json": link(target.format(tmp_path)), "other.json": manifest()}
    [loaded] = plugins.find(writer(tmp_path, files))
    assert (rules(loaded), loaded.loads) == (["path-escapes"], False)


def test_a_tars_hard_links_are_files(tmp_path):
    root = write(tmp_path, package({"a.md": skill(), "skills/knots": FOLDER}))
    (root / KNOTS).hardlink_to(root / "a.md")
    with tarfile.open(file := tmp_path / "pkg.tar", "w") as archive:
        archive.add(root, "pkg")
    assert components(plugins.load(file)) == ["buoy", "knots", "tides"]


@pytest.mark.parametrize("writer", [write_zip, write_tar])
@pytest.mark.parametrize(
    ("extra", "problem"),
    [
        ({"./plugin.json": "{}"}, "twice"),
        ({"plugin.json/a": ""}, "both a file and a folder"),
        ({"a": link("skills"), "a/b": ""}, "both a file and a folder"),
        ({"a/" * 65 + "b": ""}, "limit of 64 folders"),
    ],
)
def test_an_unclear_or_deep_archive_is_refused(tmp_path, writer, extra, problem):
    assert problem in refusal(writer(tmp_path, package(extra)))


@pytest.mark.parametrize("writer", [write_zip, write_wire])
def test_too_many_members_are_refused(tmp_path, writer):
    file = writer(tmp_path, dict.fromkeys(map(str, range(20_001)), ""))
    assert "limit of 20000 members" in refusal(file)


def large_tar(kind):
    def build(folder):
        info = tarfile.TarInfo("a")
        info.type, info.size = kind, 65 * MIB
        content = gzip.compress(info.tobuf()) + gzip.compress(bytes(MIB)) * 66
        (file := folder / "pkg.tgz").write_bytes(content)
        return file

    return build


@pytest.mark.parametrize(
    ("build", "problem"),
    [
        (lambda at: write_zip(at, dict.fromkeys("abcde", bytes(13 * MIB))), "limit"),
        (large_tar(tarfile.REGTYPE), "limit"),
        (large_tar(tarfile.GNUTYPE_LONGNAME), "limit"),
        (large_tar(tarfile.XHDTYPE), "limit"),
        (lambda at: write_zip(at, MINIMAL, zipfile.ZIP_BZIP2), "deflate"),
    ],
)
def test_what_may_unpack_past_the_limit_is_refused_unread(tmp_path, build, problem):
    file = build(tmp_path)
    tracemalloc.start()
    try:
        message, peak = refusal(file), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert problem in message
    assert peak < 8 * MIB


@pytest.mark.parametrize("writer", PACKED)
def test_a_file_that_is_cut_short_is_refused(tmp_path, writer):
    file = writer(tmp_path, package())
    file.write_bytes(file.read_bytes()[:200])
    result = validate(file)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot be read" in result.stderr


@pytest.mark.parametrize("wrap", [list, lambda files: {"name": "a", "files": files}])
def test_uhp_files_may_be_text_in_a_list_or_an_object(tmp_path, wrap):
    entries = [{"path": path, "content": text} for path, text in package().items()]
    (file := tmp_path / "files.json").write_text("\ufeff" + json.dumps(wrap(entries)))
    assert components(plugins.load(file)) == ["buoy", "tides"]


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"files": {}},
        [1],
        [{"content": ""}],
        [{"path": "a", "content": 1}],
        [{"path": "a", "content": "\ud800"}],
        [{"path": "a", "content_b64": "?"}],
        [{"path": "a", "content": ""}] * 2,
    ],
)
def test_malformed_uhp_files_are_refused(tmp_path, document):
    (file := tmp_path / "files.json").write_text(json.dumps(document))
    assert "cannot be read" in refusal(file)


@pytest.mark.parametrize("writer", [write, write_zip, write_tar])
def test_packages_are_found_at_every_depth_and_only_where_they_belong(tmp_path, writer):
    wanted = [".hidden/a", "a", "a/examples/b", "c/d/e/f"]
    others = [".git/a", "c/node_modules/a", ".venv/a", "a/.claude-plugin"]
    others += ["a/com.example.client", ".github/plugin"]
    files = {f"{folder}/plugin.json": manifest() for folder in wanted + others}
    root = writer(tmp_path, files | {"c/again": link("..")})
    assert [Path(each.path) for each in plugins.find(root)] == [
        root / folder for folder in wanted
    ]


def test_one_bad_package_fails_a_run_over_several_paths(tmp_path):
    tree = write(tmp_path / "a", under("a", package()) | {"b/plugin.json": "{}"})
    result = validate(tree, write_zip(tmp_path, package()), tree)
    assert result.exit_code == 1
    assert result.stdout.endswith("2 of 3 packages conform\n")


@pytest.mark.parametrize("writer", [write, *PACKED])
def test_finding_no_package_is_an_error(tmp_path, writer):
    path = writer(tmp_path, {KNOTS: skill(), "node_modules/a/plugin.json": manifest()})
    result = validate(write(tmp_path / "good", package()), path)
    assert result.exit_code == 2
    assert "holds no package" in result.stderr
    with pytest.raises(plugins.PluginError):
        plugins.find(path)
    assert not report(path, "--no-recursive")["loads"]


def test_a_tree_with_only_a_vendors_layout_does_not_pass(tmp_path):
    found = report(write(tmp_path, {"a/.claude-plugin/plugin.json": "{}"}))
    assert not found["loads"]
    assert ".claude-plugin/plugin.json" in found["diagnostics"][-1]["hint"]


def test_a_package_may_be_named_by_its_manifest_or_through_a_link(tmp_path):
    root = write(tmp_path, package())
    (tmp_path / "alias").symlink_to(root)
    for path in (root / "plugin.json", tmp_path / "alias"):
        assert report(path)["skills"] == ["tides"]


@pytest.mark.parametrize("name", ["gone", "skills/tides/SKILL.md"])
def test_an_unusable_path_is_named(tmp_path, name):
    result = validate(write(tmp_path, package()) / name)
    assert result.exit_code == 2
    assert name in result.stderr
