"""What is packed, installed or pushed leaves private files out, and says so."""

import zipfile

import pytest

import uhpkit
from tests.support.generating import uhpkit as cli
from tests.support.packages import (
    LOCAL,
    REMOTE,
    link,
    mcp,
    package,
    under,
    write,
    write_zip,
)
from tests.support.processes import KEY
from uhpkit._util.likely_secrets import first_line_with_one

PRIVATE = {
    ".env": "A=1",
    "server/.env.local": "A=1",
    "settings": link(".env"),
    "tools/pyvenv.cfg": "",
    "tools/bin/python": link("/usr/bin/python3"),
    "web/.env": "A=1",
    "with-conda/conda-meta/history": "",
    "with-conda/bin/python": link("/usr/bin/python3"),
}
KEPT = {
    ".env.example": "A=",
    ".gitignore": "\ufeffdist/\r\n*.log\r\n!keep.log\r\n",
    "keep.log": "",
}
IGNORED = {"dist/a/server.js": "", "skills/tides/a.log": ""}
TOKEN = "ghp_" + "a1B2" * 9


def pack(path, tmp_path, *options):
    result = cli("plugin", "pack", path, "--out", tmp_path / "out.zip", *options)
    assert result.exit_code == 0, result.output
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        return set(archive.namelist()) - package().keys(), result.stderr


@pytest.mark.parametrize("save", [write, write_zip])
def test_pack_leaves_private_files_out_and_warns_of_ignored_ones(tmp_path, save):
    path = save(tmp_path, package(PRIVATE | KEPT | IGNORED))
    names, said = pack(path, tmp_path)
    assert names == KEPT.keys() | IGNORED.keys()
    assert ".env, server/.env.local, settings, tools/, web/.env, with-conda/" in said
    assert "included, though git ignores them: dist/, skills/tides/a.log;" in said
    names, said = pack(path, tmp_path, "--gitignore")
    assert names == KEPT.keys() and "left out, as git ignores them: dist/," in said


@pytest.mark.parametrize(
    ("folder", "names"), [("plugins/a", set()), ("built/a", {"a.log"})]
)
def test_the_repositorys_rules_count_unless_they_ignore_the_whole(
    tmp_path, folder, names
):
    files = {".git/HEAD": "", ".gitignore": "*.log\nbuilt\n"}
    root = write(tmp_path, files | under(folder, package({"a.log": ""})))
    assert pack(root / folder, tmp_path, "--gitignore")[0] == names


def test_leaving_out_a_file_that_a_server_needs_is_a_warning(tmp_path):
    server = LOCAL | {"args": ["${PLUGIN_ROOT}/dist/a/server.js"]}
    root = write(tmp_path, package(KEPT | IGNORED | {"mcp.json": mcp({"a": server})}))
    assert "server-argument-file" not in pack(root, tmp_path)[1]
    said = pack(root, tmp_path, "--gitignore")[1]
    assert (
        "'dist/a/server.js', which is not in the package [server-argument-file]" in said
    )


def test_pack_says_that_the_settings_of_validate_leave_nothing_out(tmp_path):
    files = {"uhpkit-plugins.toml": 'exclude = ["a.txt"]', "a.txt": ""}
    names, said = pack(write(tmp_path, package(files)), tmp_path)
    assert names == files.keys() and "uhpkit-plugins.toml is only for validate" in said


@pytest.mark.parametrize(
    "file",
    [".claude-plugin/plugin.json", "gemini-extension.json", ".mcp.json", "plugin.json"],
)
def test_install_points_from_a_vendors_format_to_convert(wire, tmp_path, file):
    root = write(tmp_path, {file: '{"name": "a"}'})
    with uhpkit.Client(str(wire.base_url), KEY) as client:
        harness_id = client.list_harnesses().harnesses[0].id
        with pytest.raises(uhpkit.UHPError, match="uhpkit plugin convert"):
            client.install_plugin(harness_id, root)


def test_a_likely_secret_is_named_and_not_shown(tmp_path):
    _, said = pack(write(tmp_path, package({"a.py": f"\nKEY = '{TOKEN}'"})), tmp_path)
    assert "a.py:2 looks like a secret" in said and TOKEN not in said


@pytest.mark.parametrize(
    ("path", "text", "is_secret"),
    [
        ("a.md", f"Use {TOKEN}.", True),
        ("a.json", '{"apiKey": "made-up-value-0123456789"}', True),
        (".npmrc", "//example.com/:_authToken=4f9a-77c1-b2e0-13d8\n", True),
        ("a.yaml", "url: postgres://app:9f27c41be08d@db/app", True),
        ("id", "-----BEGIN RSA PRIVATE KEY-----\r\n" + "Ab1" * 20, True),
        ("a.md", "API_KEY=actual_secret_key_12345", False),
        ("a.py", "token = read_token_from_environment()", False),
        (
            "a.sh",
            "TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxx KEY=sk-your-key-goes-here-1234",
            False,
        ),
        ("a.css", ".sk-folding-cube-inner-wrapper {}", False),
        ("a.py", 'HEADER = "-----BEGIN PRIVATE KEY-----"', False),
    ],
)
def test_secrets_are_told_from_examples(path, text, is_secret):
    assert bool(first_line_with_one(path, text.encode())) == is_secret


def test_install_leaves_out_the_same_and_the_server_keeps_what_it_gets(
    wire, tmp_path, caplog
):
    root = write(tmp_path, package(PRIVATE | KEPT | IGNORED | {"mcp.json": None}))
    with uhpkit.Client(str(wire.base_url), KEY) as client:
        harness_id, said = client.list_harnesses().harnesses[0].id, []
        whole = client.install_plugin(harness_id, root)
        less = client.install_plugin(
            harness_id, root, gitignore=True, on_warning=said.append
        )
    whole_names, fewer = ({each.path for each in p.files} for p in (whole, less))
    assert whole_names - fewer == IGNORED.keys() and not whole_names & PRIVATE.keys()
    assert (
        caplog.text.count("server/.env.local") == 1 and "server/.env.local" in said[0]
    )
    harness = wire.ok("GET", f"/v1/harnesses/{harness_id}")
    harness["plugins"][0]["files"].append({"path": ".env", "content": "A=1"})
    stored = wire.ok("PUT", f"/v1/harnesses/{harness_id}", json=harness)
    assert ".env" in {each["path"] for each in stored["plugins"][0]["files"]}


def test_a_refused_address_names_the_server_and_the_setting(wire, tmp_path):
    servers = mcp({"buoy": REMOTE | {"url": "http://127.0.0.1:9/mcp"}})
    root = write(tmp_path, package({"mcp.json": servers}))
    with uhpkit.Client(str(wire.base_url), KEY) as client:
        harness_id = client.list_harnesses().harnesses[0].id
        with pytest.raises(uhpkit.APIError, match="MCP server 'buoy'.*allow_hosts"):
            client.install_plugin(harness_id, root)
