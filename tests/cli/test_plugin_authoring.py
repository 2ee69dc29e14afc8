"""`validate --fix`, `init` and `pack`."""

import json
import os
import zipfile

import pytest

from tests.support.generating import uhpkit
from tests.support.packages import (
    KNOTS,
    components,
    link,
    manifest,
    mcp,
    package,
    read,
    report,
    skill,
    validate,
    write,
    write_tar,
    write_zip,
)
from uhpkit import plugins

BODY = "Note: a: b \t\n\ufeff潮\n\nno last newline"
FILES = package({"bin/run": "#!/bin/sh\r\n", "assets/é.bin": b"\xff\0", ".keep": ""})


def described(text, more=""):
    return skill(description=text, more=more, body=BODY)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("plugin.json", "\ufeff" + manifest() + "\t ", manifest() + "\t "),
        ("mcp.json", "\ufeff" + mcp({}), mcp({})),
        (KNOTS, "\ufeff" + described("a"), described("a")),
        (KNOTS, described("  Use: 潮🌊  "), described('  "Use: 潮🌊"  ')),
        (KNOTS, described('Use: "a" \\n'), described('"Use: \\"a\\" \\\\n"')),
        (KNOTS, described("Use when:"), described('"Use when:"')),
        ("skills/007/SKILL.md", skill("007 # bond"), skill('"007" # bond')),
        (
            KNOTS,
            "\ufeff" + described("a: b", "# c\nmetadata:\n  d: 1.10\n  2: e: f\n"),
            described('"a: b"', '# c\nmetadata:\n  d: "1.10"\n  "2": "e: f"\n'),
        ),
    ],
    ids=lambda text: "",
)
def test_fix_changes_only_the_fault(tmp_path, ending, file, before, after):
    root = write(tmp_path, package({file: before.replace("\n", ending)}))
    (root / file).chmod(0o640)
    expected = read(root) | {file: after.replace("\n", ending).encode()}
    assert report(root)["diagnostics"]
    assert report(root, "--fix")["diagnostics"] == []
    assert read(root) == expected
    assert (root / file).stat().st_mode & 0o777 == 0o640
    assert validate(root, "--fix").stderr == ""


@pytest.mark.parametrize(
    "text",
    [
        described("Use: a\n  and b"),
        described("Use a\n  when: b"),
        described("Use: a # or a comment"),
        described('"Use": a'),
        described("a", "name: knots\n"),
        skill("Knots"),
        b"\xef\xbb\xbf" + skill(body="é").encode("cp1252"),
    ],
    ids=lambda text: "",
)
def test_fix_leaves_what_needs_a_decision(tmp_path, text):
    before = read(root := write(tmp_path, package({KNOTS: text})))
    assert not report(root, "--fix")["conforms"]
    assert read(root) == before


def test_fix_keeps_links_and_writes_nothing_outside(tmp_path):
    files = {"plugin.json": link("real"), "real": "\ufeff" + manifest()}
    files |= {"mcp.json": link("../other"), "../other": "\ufeff" + mcp({})}
    root = write(tmp_path, files)
    assert "plugin.json:1: json-bom" in validate(root, "--fix").stderr
    assert (root / "plugin.json").is_symlink()
    assert (root / "real").read_bytes() == manifest().encode()
    assert (tmp_path / "other").read_bytes() == files["../other"].encode()


def test_fix_refuses_an_archive(tmp_path):
    result = validate(write_zip(tmp_path, package()), "--fix")
    assert result.exit_code == 2
    assert "unpack" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["new/My Tools_2"], "my-tools-2"),
        (["a" * 63 + " b"], "a" * 63),
        (["潮", "--name", "tide.tools"], "tide.tools"),
        ([], "here"),
    ],
)
def test_init_starts_a_faultless_package(tmp_path, monkeypatch, arguments, name):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert uhpkit("plugin", "init", *arguments).exit_code == 0
    [loaded] = plugins.find(tmp_path)
    assert (loaded.manifest["name"], components(loaded)) == (name, ["example"])
    assert loaded.diagnostics == []


@pytest.mark.parametrize("arguments", [["潮"], ["a", "--name", "Bad Name"]])
def test_init_refuses_a_bad_name_and_writes_nothing(tmp_path, arguments):
    result = uhpkit("plugin", "init", tmp_path / arguments[0], *arguments[1:])
    assert (result.exit_code, os.listdir(tmp_path)) == (2, [])
    assert "--name" in result.stderr


def test_init_overwrites_nothing(tmp_path):
    root = write(tmp_path, {KNOTS: skill()})
    assert uhpkit("plugin", "init", root).exit_code == 0
    before = read(root)
    assert before.keys() == {"plugin.json", KNOTS}
    assert uhpkit("plugin", "init", root, "--name", "other").exit_code == 2
    assert read(root) == before


def pack(source, out):
    result = uhpkit("plugin", "pack", source, "--out", out)
    assert result.exit_code == 0, result.output
    return out.read_bytes()


@pytest.mark.parametrize("suffix", [".zip", ".json"])
def test_pack_depends_only_on_paths_and_content(tmp_path, suffix):
    litter = {".git/HEAD": "", "bin/__pycache__/a.pyc": "", ".DS_Store": ""}
    other = write(tmp_path / "b", dict(reversed((FILES | litter).items())))
    os.utime(other / "mcp.json", (0, 0))
    (other / "plugin.json").chmod(0o600)
    packed = pack(write(tmp_path / "a", FILES), first := tmp_path / f"first{suffix}")
    for source in (other, write_tar(tmp_path, FILES), first):
        assert pack(source, tmp_path / f"next{suffix}") == packed
    assert components(plugins.load(first)) == ["buoy", "tides"]


def test_a_zip_has_exact_copies_fixed_times_and_executable_bits(tmp_path):
    root = write(tmp_path, FILES | {"tools": link("bin")})
    pack(root, out := tmp_path / "a.zip")
    with zipfile.ZipFile(out) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        members = archive.infolist()
    assert files == read(root) | {"tools/run": FILES["bin/run"].encode()}
    assert list(files) == sorted(files)
    assert {each.date_time for each in members} == {(1980, 1, 1, 0, 0, 0)}
    programs = [each.filename for each in members if each.external_attr >> 16 & 0o111]
    assert programs == ["bin/run", "tools/run"]


def test_the_wire_form_has_text_as_text_and_the_rest_as_base64(tmp_path):
    entries = json.loads(pack(write(tmp_path, FILES), tmp_path / "a.json"))["files"]
    assert [each["path"] for each in entries] == sorted(FILES)
    assert {"path": "plugin.json", "content": manifest()} in entries
    assert {"path": "assets/é.bin", "content_b64": "/wA="} in entries


def test_pack_names_the_zip_after_the_plugin_and_leaves_it_out(tmp_path, monkeypatch):
    monkeypatch.chdir(root := write(tmp_path, FILES))
    for _ in range(2):
        assert uhpkit("plugin", "pack").stdout == "quillmoor.zip\n"
        with zipfile.ZipFile(root / "quillmoor.zip") as archive:
            assert archive.namelist() == sorted(FILES)


@pytest.mark.parametrize(
    ("changes", "out", "status", "problem"),
    [
        ({KNOTS: skill("ropes")}, "a.zip", 1, "skill-name-folder"),
        ({"a": link("..")}, "a.zip", 1, "path-escapes"),
        ({"node_modules/a": link("../..")}, "a.zip", 2, "node_modules/a"),
        ({"a/b": link("..")}, "a.zip", 2, "a/b"),
        ({"a": link("gone")}, "a.zip", 2, "'a'"),
        ({"odd\\name": ""}, "a.zip", 2, "odd"),
        ({"odd\udcff": ""}, "a.json", 2, "odd"),
        ({}, "a.tar", 2, ".zip or .json"),
        ({}, "gone/a.zip", 2, "gone"),
        ({}, "pkg/plugin.json", 2, "overwrite"),
    ],
)
def test_pack_refuses_and_writes_nothing(tmp_path, changes, out, status, problem):
    root = write(tmp_path, package(changes))
    before = read(tmp_path)
    result = uhpkit("plugin", "pack", root, "--out", tmp_path / out)
    assert (result.exit_code, read(tmp_path)) == (status, before)
    assert problem in result.stderr


def test_pack_refuses_what_could_not_be_read_back(tmp_path):
    root = write(tmp_path, package({"large": ""}))
    os.truncate(root / "large", 65 * 2**20)
    result = uhpkit("plugin", "pack", root, "--out", tmp_path / "a.zip")
    assert result.exit_code == 2
    assert "limit" in result.stderr
