"""`plugin convert` ports vendors' formats, says what it cannot, and harms nothing."""

import json
import os
import re
import subprocess

import pytest

from tests.support.generating import uhpkit
from tests.support.packages import (
    KNOTS,
    link,
    manifest,
    read,
    skill,
    under,
    write,
    write_zip,
)
from uhpkit import plugins

CLAUDE, CODEX = ".claude-plugin/plugin.json", ".codex-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"


def as_files(files):
    return {
        path: (
            json.dumps(content)
            if path.endswith(".json") and not isinstance(content, str)
            else content
        )
        for path, content in files.items()
    }


@pytest.fixture
def convert(tmp_path):
    """Converts files into `out`, checks that they are unchanged, and returns what was said."""

    def run(files, *options, status=0):
        root = write(tmp_path, as_files(files))
        before = read(root)
        result = uhpkit("plugin", "convert", root, "--out", tmp_path / "out", *options)
        assert result.exit_code == status, result.output
        assert read(root) == before
        return result.output

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_claude_plugin_keeps_its_metadata_skills_and_servers(convert, out):
    fields = {"version": "2.3.0", "description": "Nœuds", "keywords": ["rope"]}
    author = "Oda <oda@example.com> (https://example.com)"
    said = convert(
        {
            CLAUDE: {"name": "Tide Kit", "author": author, "userConfig": {}, **fields},
            ".mcp.json": {"a": {"command": "${CLAUDE_PLUGIN_ROOT}/bin/run"}},
            "bin/run": "#!/bin/sh\n",
            KNOTS: skill(),
            "commands/tie.md": "Tie it.",
            ".env": "A=1",
        }
    )
    loaded = plugins.load(out)
    assert loaded.diagnostics == [] and fields.items() <= loaded.manifest.items()
    assert loaded.manifest["name"] == "tide-kit"
    assert loaded.manifest["author"]["email"] == "oda@example.com"
    assert loaded.mcp_servers == {"a": {"type": "stdio", "command": "./bin/run"}}
    assert os.access(out / "bin/run", os.X_OK)
    assert read(out).keys() == {
        "plugin.json",
        "mcp.json",
        "bin/run",
        KNOTS,
        "commands/tie.md",
    }
    assert all(each in said for each in ("userConfig", "slash commands", ".env"))


URL = "https://example.com/mcp"
HTTP, NODE = {"type": "streamable-http", "url": URL}, {
    "type": "stdio",
    "command": "node",
}


@pytest.mark.parametrize(
    ("given", "portable", "said"),
    [
        ({"type": "http", "url": URL}, HTTP, ""),
        ({"httpUrl": URL, "timeout": 5}, HTTP, "'timeout'"),
        ({"type": "sse", "url": URL}, HTTP | {"type": "sse"}, ""),
        ({"url": "${URL:-" + URL + "}"}, HTTP, "its default"),
        (
            {"url": URL, "headers": {"Authorization": "Bearer ${KEY}", "A": "b"}},
            HTTP | {"headers": {"A": "b"}},
            "headers.Authorization",
        ),
        (
            NODE | {"args": ["${extensionPath}${/}a", 1], "cwd": "."},
            NODE | {"args": ["${PLUGIN_ROOT}/a", "1"], "cwd": "./"},
            "",
        ),
        (
            NODE | {"env": {"A": "$A", "B": "${CLAUDE_PLUGIN_DATA}/b", "C": True}},
            NODE | {"env": {"B": "${PLUGIN_DATA}/b", "C": "true"}},
            "env.A",
        ),
        (NODE | {"cwd": "${workspacePath}"}, NODE, "workspacePath"),
        ({"type": "ws", "url": "wss://example.com"}, None, "is left out"),
        ({"command": "/usr/bin/node"}, None, "is left out"),
        ("text", None, "is left out"),
        (NODE | {"disabled": True}, None, "'a' is disabled"),
        (HTTP | {"enabled": False}, None, "'a' is disabled"),
        (NODE | {"disabled": False, "enabled": True}, NODE, ""),
        ({"url": URL}, HTTP, "'streamable-http' is a guess"),
        (
            {"url": f"{URL}/sse?a"},
            {"type": "sse", "url": f"{URL}/sse?a"},
            "'sse' is a guess",
        ),
        ({"type": "http", "url": f"{URL}/sse"}, HTTP | {"url": f"{URL}/sse"}, ""),
        (NODE | {"args": ["${A}"]}, NODE | {"args": ["${A}"]}, "server-placeholder"),
    ],
)
def test_a_server_is_ported_or_listed(convert, out, given, portable, said):
    extension = {"name": "a", "mcpServers": {"a": given}}
    assert said in convert({"gemini-extension.json": extension})
    assert plugins.load(out).mcp_servers.get("a") == portable


def test_a_codex_plugins_own_fields_and_paths_are_followed(convert, out):
    fields = {
        "skills": "./more/",
        "mcpServers": "./servers.json",
        "interface": {"a": 1},
    }
    convert(
        {
            CODEX: "\ufeff" + json.dumps({"name": "a", **fields}),
            "servers.json": {"mcpServers": {"a": {"command": "node"}}},
            "more/Tide_Tables/SKILL.md": skill("Tide Tables"),
            "skills/rope/knots/SKILL.md": skill(),
        }
    )
    loaded = plugins.load(out)
    assert [each.name for each in loaded.skills] == ["knots", "tide-tables"]
    assert (loaded.diagnostics, loaded.mcp_servers) == ([], {"a": NODE})
    assert loaded.manifest["extensions"] == {"com.openai": {"interface": {"a": 1}}}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_skill_is_mended_and_keeps_its_vendors_fields(convert, out, line_end):
    written = (
        "---\ndescription: Use when: asked\nallowed-tools: [Read]\nmodel: big\n"
        "metadata:\n  tags:\n    - é\n  a: b\n---\n"
        "See [a](${CLAUDE_PLUGIN_ROOT}/tie.py), [b](${CLAUDE_SKILL_DIR}/a.py) and ${CLAUDE_PLUGIN_ROOT}/no.\n"
    )
    mended = (
        '---\nname: knots\ndescription: "Use when: asked"\nallowed-tools: "Read"\nmodel: big\n'
        'metadata:\n  tags: "[\\"é\\"]"\n  a: b\n---\n'
        "See [a](../../tie.py), [b](a.py) and ${CLAUDE_PLUGIN_ROOT}/no.\n"
    )
    files = {
        KNOTS: written.replace("\n", line_end),
        "tie.py": "",
        "skills/knots/a.py": "",
    }
    assert "CLAUDE_PLUGIN_ROOT has no portable form" in convert(files)
    assert read(out)[KNOTS] == mended.replace("\n", line_end).encode()


def test_a_plugin_that_is_one_skill_becomes_a_package_with_it(convert, out):
    convert(
        {CLAUDE: {"name": "knots", "skills": ["./"]}, "SKILL.md": skill(), "a.txt": ""}
    )
    assert read(out).keys() == {"plugin.json", KNOTS, "skills/knots/a.txt"}


def test_what_only_an_author_can_mend_is_written_and_reported(convert, out):
    said = convert(
        {CLAUDE: {"name": "a"}, KNOTS: skill(description="x" * 1025)}, status=1
    )
    assert "skill-description" in said and KNOTS in read(out)


def test_a_marketplace_gives_a_package_for_each_plugin(convert, out):
    entries = [
        {
            "name": "own",
            "source": "./plugins/a",
            "description": "Listed",
            "version": "9.0.0",
        },
        {"name": "bare", "source": {"source": "local", "path": "./plugins/b"}},
        {"name": "some", "source": "./shared", "skills": ["./skills/knots"]},
        {"name": "portable", "source": "./plugins/c"},
        {"name": "broken", "source": "./plugins/d"},
        {"name": "remote", "source": {"source": "github", "repo": "a/b"}},
        {"name": "outside", "source": "../"},
    ]
    files = {
        MARKETPLACE: {"plugins": entries},
        f"plugins/a/{CLAUDE}": {"name": "own", "version": "1.0.0"},
        "plugins/b/README.md": "",
        "plugins/c/plugin.json": manifest(),
        f"plugins/d/{CLAUDE}": "{,}",
        f"plugins/unlisted/{CLAUDE}": {"name": "unlisted"},
        f"shared/{KNOTS}": skill(),
        "shared/skills/tides/SKILL.md": skill("tides"),
    }
    said = convert(files, status=1)
    assert sorted(os.listdir(out)) == ["bare", "own", "portable", "some"]
    own = plugins.load(out / "own").manifest
    assert (own["description"], own["version"]) == ("Listed", "1.0.0")
    assert [each.name for each in plugins.load(out / "some").skills] == ["knots"]
    for each in ("remote", "outside", "unlisted", "not valid JSON", "4 of 6 plugins"):
        assert each in said


def test_a_plugin_that_is_its_own_marketplace_goes_in_the_folder_itself(tmp_path, out):
    files = {
        CLAUDE: {"name": "a"},
        MARKETPLACE: {"plugins": [{"name": "a", "source": "./"}]},
    }
    archive = write_zip(tmp_path, under("a-main", as_files(files)))
    assert uhpkit("plugin", "convert", archive, "--out", out).exit_code == 0
    assert list(read(out)) == ["plugin.json"]


@pytest.mark.parametrize(
    ("given", "name"),
    [("Marée Basse", "maree-basse"), ("Mare\u0301e", "maree"), ("潮", "pkg")],
)
def test_a_name_becomes_the_nearest_portable_one(convert, out, given, name):
    convert({CLAUDE: {"name": given}})
    assert plugins.load(out).manifest["name"] == name


def test_nothing_is_overwritten(convert, out):
    out.mkdir()
    (out / "mine").write_text("mine")
    assert "never overwritten" in convert({CLAUDE: {"name": "a"}}, status=2)
    assert read(out) == {"mine": b"mine"}


def test_the_source_is_no_place_to_write(tmp_path):
    root = write(tmp_path, as_files({CLAUDE: {"name": "a"}}))
    result = uhpkit("plugin", "convert", root, "--out", root / "out")
    assert result.exit_code == 2 and list(read(root)) == [CLAUDE]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"README.md": ""}, "holds no Claude or Codex plugin"),
        ({CLAUDE: "```json\n{}\n```"}, "code fence"),
        ({CLAUDE: "[]"}, "no JSON object"),
        ({CLAUDE: {"name": "a"}, "key": link("../key"), "../key": "mine"}, "'key'"),
    ],
)
def test_unusable_input_is_refused_and_nothing_is_written(convert, out, files, said):
    assert said in convert(files, status=2) and not out.exists()


@pytest.mark.parametrize("folder", ["skills/knots/", "skills/rope/knots/", ""])
def test_a_skills_commands_work_from_any_folder(convert, out, tmp_path, folder):
    commands = [
        'cd / && sh "${CLAUDE_PLUGIN_ROOT}/bin/tie.sh"',
        "sh $CLAUDE_SKILL_DIR/own.sh",
        f"sh ${{CLAUDE_PLUGIN_ROOT}}/{folder}own.sh",
        'cd "${CLAUDE_PLUGIN_ROOT}" && sh bin/tie.sh',
    ]
    said = convert(
        {
            CLAUDE: {"name": "knots"},
            f"{folder}SKILL.md": skill(body="\n".join(["```sh", *commands, "```\n"])),
            f"{folder}own.sh": "echo own",
            "bin/tie.sh": "echo tie",
        }
    )
    text = (out / KNOTS).read_text()
    assert "`${SKILL_DIR}` stands for" in text and "`${PLUGIN_ROOT}` stands for" in text
    listed = re.findall(rf"{KNOTS}:(\d+): \S+ is now", said)
    script = "\n".join(text.splitlines()[int(number) - 1] for number in listed)
    places = {"PLUGIN_ROOT": str(out), "SKILL_DIR": str(out / "skills/knots")}
    printed = subprocess.check_output(
        ["sh", "-ec", script], cwd=tmp_path, env=places | {"PATH": os.defpath}
    )
    assert printed.split() == [b"tie", b"own", b"own", b"tie"]


def test_paths_follow_the_skills_that_move(convert, out):
    written = (
        "[a](../Tide_Tables/SKILL.md#top) [b](<../../../docs/a b.md>) [c](own.md)\n"
        "[d](../../../docs/a%20b.md) `../shared/` [e](https://example.com/../a)\n"
    )
    mended = (
        "[a](../tide-tables/SKILL.md#top) [b](<../../docs/a b.md>) [c](own.md)\n"
        "[d](../../docs/a%20b.md) `../rope/shared/` [e](https://example.com/../a)\n"
    )
    said = convert(
        {
            CLAUDE: {"name": "a"},
            "skills/rope/knots/SKILL.md": skill(body=written),
            "skills/rope/knots/own.md": "[a](SKILL.md) [b](../shared/a.md)",
            "skills/rope/knots/bin/a.sh": ". ../../shared/lib\ncat ../own.md",
            "skills/rope/Tide_Tables/SKILL.md": skill("tide-tables"),
            "skills/rope/shared/a.md": "[a](../knots/own.md)",
            "docs/a b.md": "",
        }
    )
    files = read(out)
    assert files[KNOTS].decode() == skill(body=mended)
    assert files["skills/knots/own.md"] == b"[a](SKILL.md) [b](../rope/shared/a.md)"
    assert files["skills/rope/shared/a.md"] == b"[a](../../knots/own.md)"
    assert re.findall(r"check its path (\S+),", said) == ["../../shared/lib"]
    assert plugins.load(out).diagnostics == []


@pytest.mark.parametrize("source", ["./gone", "../", None])
def test_a_marketplaces_missing_plugin_is_a_failure(convert, out, source):
    files = {MARKETPLACE: {"plugins": [{"name": "a", "source": source}]}}
    said = convert(files | {KNOTS: skill()}, status=1)
    assert "a -> not converted" in said and not out.exists()


@pytest.mark.parametrize(
    ("source", "folder"),
    [
        ("./", ""),
        ("./", "plugins/"),
        ("./", "plugins/a/"),
        ("b", "plugins/b/"),
        ("./b", "plugins/b/"),
        ("./b", "b/"),
    ],
)
def test_a_source_is_found_with_a_plugin_root(convert, out, source, folder):
    listed = {"plugins": [{"name": "a", "source": source}]}
    listed["metadata"] = {"pluginRoot": "./plugins"}
    convert({MARKETPLACE: listed, "plugins/README.md": "", folder + KNOTS: skill()})
    assert [each.name for each in plugins.load(out / "a").skills] == ["knots"]


@pytest.mark.parametrize("options", [[], ["--no-recursive"]])
def test_validate_points_from_a_marketplace_to_convert(tmp_path, options):
    root = write(tmp_path, {MARKETPLACE: "{}", KNOTS: skill()})
    said = uhpkit("plugin", "validate", root, *options).output
    assert MARKETPLACE in said and "uhpkit plugin convert" in said


@pytest.mark.parametrize("options", [[], ["--gitignore"]])
def test_ignored_files_and_likely_secrets_are_named(convert, out, options):
    token = "ghp_" + "a1B2" * 9
    files = {CLAUDE: {"name": "a"}, ".gitignore": "*.log", "a.log": "", "a.py": token}
    said = convert(files, *options)
    assert "git ignores them: a.log" in said and (out / "a.log").exists() != bool(
        options
    )
    assert "a.py:1 looks like a secret" in said and token not in said


def test_a_link_to_a_folder_is_kept_fit_for_a_command(convert, out):
    body = "[SCRIPTS](${CLAUDE_PLUGIN_ROOT}/bin)"
    convert({CLAUDE: {"name": "a"}, KNOTS: skill(body=body), "bin/a.sh": ""})
    assert (out / KNOTS).read_text().endswith("[SCRIPTS](${PLUGIN_ROOT}/bin)")
