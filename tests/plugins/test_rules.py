"""Each rule: what breaks it, what does not, and how much of the package it costs."""

import os
import re

import pytest

from tests.support.generating import uhpkit
from tests.support.packages import (
    FOLDER,
    KNOTS,
    LOCAL,
    REMOTE,
    SCHEMAS,
    components,
    link,
    manifest,
    mcp,
    package,
    rules,
    skill,
    write,
)
from uhpkit import plugins

NEXT = SCHEMAS.replace("1.0.0", "9.0.0")
NO_SKILL = {"skills/tides/SKILL.md": None}


def top(**fields):
    return {"plugin.json": manifest(**fields)}


def raw(member):
    return {"plugin.json": manifest().replace("{", "{" + member + ",", 1)}


def knots(*arguments, **options):
    return {KNOTS: skill(*arguments, **options)}


def more(lines):
    return knots(more=lines + "\n")


def named(name):
    return {f"skills/{name}/SKILL.md": skill(f'"{name}"')}


def odd(entry):
    return {"mcp.json": mcp({"buoy": REMOTE, "odd": entry})}


def local(**fields):
    return odd(LOCAL | fields)


def remote(**fields):
    return odd(REMOTE | fields)


def each(make, field, *values):
    return [make(**{field: value}) for value in values]


def nested(levels):
    return "[" * levels + "]" * levels


# What an error costs, and what is left of the usual package without it.
PLUGIN = (".", [])
SKILLS = ("skills", ["buoy"])
SERVERS = ("mcp.json", ["tides"])
SKILL = ("skills/[^/]+", ["buoy", "tides"])
SERVER = ("mcp.json#/mcpServers/odd", ["buoy", "tides"])
FIELD = ("plugin.json#/.+", ["buoy", "tides"])
NOTHING = (None, ["buoy", "tides"])
SKILL_KEPT = (None, ["buoy", "knots", "tides"])
SERVER_KEPT = (None, ["buoy", "odd", "tides"])

# fmt: off
BROKEN = [
    ("manifest-missing", PLUGIN, [
        {"plugin.json": None}, {"plugin.json": FOLDER}, {"plugin.json": link("gone")},
        {"plugin.json": None, "Plugin.json": manifest()}]),
    ("path-escapes", PLUGIN, [{"plugin.json": link("../p"), "../p": manifest()}]),
    ("path-escapes", SKILLS, [NO_SKILL | {"skills": link("..")}]),
    ("path-escapes", SERVERS, [
        {"mcp.json": link("../m"), "../m": mcp({})},
        {"mcp.json": link("../pkg2/m"), "../pkg2/m": mcp({})}]),
    ("path-escapes", SKILL, [
        {KNOTS: link("../../../s"), "../s": skill()},
        {"skills/knots": link("../../knots"), "../knots/SKILL.md": skill()}]),
    ("path-escapes", NOTHING, [{"skills/tides/assets/a": link("../../../..")}]),
    ("location-kind", SKILLS, [NO_SKILL | {"skills": v} for v in ("", link("skills"))]),
    ("location-kind", SERVERS, [{"mcp.json": FOLDER}, {"mcp.json": link("mcp.json")}]),
    ("file-unreadable", PLUGIN, [top(description="x" * 2**21)]),
    ("file-unreadable", SKILL, [knots(body="x" * 2**21)]),
    ("file-encoding", PLUGIN, [{"plugin.json": manifest().encode("utf-16")}]),
    ("file-encoding", SERVERS, [{"mcp.json": mcp({"é": LOCAL}).encode("cp1252")}]),
    ("file-encoding", SKILL, [{KNOTS: skill(body="é").encode("cp1252")}]),
    ("near-miss", NOTHING, [
        {"skills/knots/skill.md": skill()}, {"skills/SKILL.md": skill()}, {KNOTS: FOLDER}]),
    ("near-miss", (None, ["buoy"]), [NO_SKILL | {"Skills/knots/SKILL.md": skill()}]),
    ("near-miss", (None, ["tides"]), [{"mcp.json": None, "MCP.json": mcp({"a": LOCAL})}]),
    ("skill-misplaced", NOTHING, [
        {f"{folder}/SKILL.md": skill()}
        for folder in ("skills/rope/knots", "knots", ".claude-plugin/skills/knots")
    ] + [{"skills/knots.md": skill()}]),
    ("skill-misplaced", (None, ["buoy"]), [NO_SKILL | {"SKILL.md": skill()}]),
    ("vendor-layout", (None, ["tides"]), [{"mcp.json": None, ".mcp.json": mcp({"a": LOCAL})}]),
    ("skill-comment", SKILL_KEPT, each(
        knots, "description", "Sums up issue #12.", "Counts the # of knots.", "Ties.\n  See #4")),
    ("skill-link", SKILL_KEPT, each(
        knots, "body", "[a](a.md)", "![a](img/a.png 'A')", "[a](<a b.md>)", "[a](a%20b.md#c)",
        "[a][b]\n\n[b]: ../rope/SKILL.md", "[a](references/)  [b](references/)")),
    ("skill-script", SKILL_KEPT, [
        knots(body=body) | {"skills/knots/scripts/tie.py": ""}
        for body in ("Run `scripts/untie.py`.", "```\npython3 ./scripts/untie.py -v\n```",
                     "To create a report, run scripts/untie.py.",
                     "Additional tools: `scripts/untie.py <rope>`. Run scripts/untie.py.")]),
    ("skill-script", SKILL_KEPT, each(
        knots, "body", "Run `${CLAUDE_SKILL_DIR}/scripts/gone.py`.", 'sh "$SKILL_DIR"/gone.sh',
        "In the user's repository, run ${CLAUDE_SKILL_DIR}/scripts/gone.py.")),
    ("server-command-start", SERVER_KEPT, [
        local(command="./run") | {"run": content}
        for content in ("exit 0\n", "#!/bin/sh\r\n", "\ufeff#!/bin/sh\n", b"\x7fELF\0")]),
    ("server-argument-file", SERVER_KEPT, each(
        local, "args", ["--quiet", "${PLUGIN_ROOT}/dist/a.js"], ["./a.mjs"])),
    ("json-syntax", PLUGIN, [
        {"plugin.json": ""}, {"plugin.json": manifest() * 2}, raw("// note\n"), raw("'a': 1"),
        *(raw(f'"a": {value}') for value in (
            "NaN", "-Infinity", "[1,]", '"\\ud800"', '"\t"', nested(64), nested(50_000)))]),
    ("json-syntax", SERVERS, [{"mcp.json": "{"}]),
    ("json-bom", NOTHING, [{"mcp.json": "\ufeff" + mcp({"buoy": REMOTE})}]),
    ("json-repeated-key", NOTHING, [
        raw('"name": "Bad Name"'), raw('"n\\u0061me": "a"'),
        raw('"author": {"name": "a"}, "author": {"name": "b"}')]),
    ("manifest-version", PLUGIN, each(
        top, "$schema", f"{NEXT}/plugin.schema.json", f"{SCHEMAS}/mcp.schema.json", "")),
    ("manifest-name", PLUGIN, each(
        top, "name", "", "a" * 65, "A", "a_b", "a b", "é", "-a", "a-", ".a", "a.", "a--b",
        "a..b", "a\n")),
    ("manifest-field", PLUGIN, [
        {"plugin.json": "[]"}, {"plugin.json": "null"}, top(name=...), top(name=7),
        top(**{"$schema": ...}), *each(top, "keywords", "a", [1]),
        *each(top, "author", "Oda", {"name": 1}, {"email": 1}, {"url": 1}, {"phone": "1"}),
        *(top(**{field: value}) for value in (1, None)
          for field in ("version", "description", "homepage", "repository", "license"))]),
    ("manifest-unknown-field", FIELD, [
        top(colour="red"), top(mcpServers={"odd": LOCAL}),
        top(skills="./more") | {"more/knots/SKILL.md": skill()}]),
    ("manifest-semver", NOTHING, each(top, "version", "1", "v1.0.0", "01.0.0")),
    ("extensions-type", FIELD, each(top, "extensions", [], None, "a", {"com.example": 1})),
    ("extensions-namespace", NOTHING, each(top, "extensions", {"skiff": {}}, {"": {}})),
    ("skill-frontmatter", SKILL, [{KNOTS: text} for text in (
        "", "Tie it.", "\n" + skill(), "---\nname: knots\n", "---\n---\nTie it.",
        "---\n- knots\n---\nTie it.")]),
    ("skill-yaml", SKILL, [
        knots(description="Use when: tying"), knots(description='"\\ud800"'),
        *map(more, (
            "name: knots", "metadata: {a: b, a: c}", "license: *gone", "license: 'open",
            "license:\n%YAML 1.3",
            "metadata:\n\ta: b", "license: \x1b", "license: !!python/name:os.sep a",
            f"license: {nested(17)}", f"license: {nested(5000)}", "license: " + "x" * 2**16,
            "license: &a b\nmetadata:" + "".join(f"\n  k{n}: *a" for n in range(101))))]),
    ("skill-bom", SKILL_KEPT, [{KNOTS: "\ufeff" + skill()}]),
    ("skill-name", SKILL, [
        {KNOTS: "---\ndescription: Ties.\n---\nTie it."}, knots(""), knots("[knots]"),
        *map(named, ("a" * 65, "Knots", "-a", "a-", "a--b", "a_b", "a.b", "a b", "É"))]),
    ("skill-name-folder", SKILL, [knots("ropes"), {"skills/Knots/SKILL.md": skill()}]),
    ("skill-name-ascii", (None, ["buoy", "tides", "été"]), [
        named("été"), {"skills/e\u0301te\u0301/SKILL.md": skill("été")}]),
    ("skill-description", SKILL, [
        {KNOTS: "---\nname: knots\n---\nTie it."},
        *each(knots, "description", "", '""', '" "', "x" * 1025, "[a]", "{a: b}")]),
    ("skill-field", SKILL, map(more, (
        "license: [MIT]", "allowed-tools: [Read]", 'compatibility: ""', "compatibility: [a]",
        "compatibility: " + "x" * 501, "metadata: a", "metadata: [a]", "metadata: {a: [b]}"))),
    ("skill-unquoted", SKILL_KEPT, map(more, ("metadata: {a: true}", "metadata: {1: a}"))),
    ("skill-unknown-field", SKILL_KEPT, map(more, ("model: big", "Name: a"))),
    ("skill-empty", SKILL_KEPT, each(knots, "body", "", " \n\n")),
    ("skill-long", SKILL_KEPT, [knots(body="Tie it.\n" * 500)]),
    ("mcp-version", SERVERS, [
        {"mcp.json": mcp({"buoy": REMOTE}, **{"$schema": schema})}
        for schema in (..., f"{NEXT}/mcp.schema.json", f"{SCHEMAS}/plugin.schema.json")]),
    ("mcp-document", SERVERS, [{"mcp.json": text} for text in (
        "[]", mcp(...), mcp([]), mcp(None), mcp({"buoy": REMOTE}, inputs=[]))]),
    ("server-field", SERVER, [
        *map(odd, (None, [], {"command": "node"}, {"type": "stdio"}, {"type": "sse"})),
        *each(remote, "type", "http", "SSE", None, []), remote(command="node"),
        remote(env={}), remote(oauth={}), local(url=REMOTE["url"]), local(headers={}),
        *each(local, "command", "", ["node"]), *each(local, "args", "a", [1]),
        *each(local, "env", [], {"A": 1}), local(cwd=1), *each(remote, "url", "", 1),
        *each(remote, "headers", [], {"A": 1})]),
    ("server-command", SERVER, each(
        local, "command", "node a.js", "./run --fast", "a|b", "bin/run", "../run", "/bin/sh",
        "C:\\run.exe", "~/run", "${PLUGIN_ROOT}/run", "${TOOL}", ".", "node\n", "./a\0")),
    ("server-command-file", SERVER_KEPT, [
        *each(local, "command", "./gone", "./skills"), local(command="run") | {"run": "#!"}]),
    ("server-cwd", SERVER, each(
        local, "cwd", "", ".", "data", "../a", "/srv", "~", "${PLUGIN_ROOT}a",
        "${PLUGIN_DATA}\n", "a/${PLUGIN_DATA}")),
    ("server-path-escapes", SERVER, [
        *each(local, "command", "./../run", "./a/../../run"),
        *each(local, "cwd", "./..", "${PLUGIN_ROOT}/..", "${PLUGIN_DATA}/a/../../b")]),
    ("server-backslash", SERVER_KEPT, each(local, "cwd", "./a\\b", "${PLUGIN_DATA}/a\\b")),
    ("server-env-reserved", SERVER, each(
        local, "env", {"PLUGIN_ROOT": "a"}, {"PLUGIN_DATA": "a"})),
    ("server-env-portable", SERVER_KEPT, [
        local(env={name: "a"}) for name in ("Plugin_Data", "", "A=B", "PATH")]),
    ("server-url", SERVER, each(
        remote, "url", "/mcp", "example.com", "ws://example.com", "https://", "https:a",
        "https://oda@example.com", "https://@example.com", "https://example.com/#",
        "https://example.com/#a", "https://example.com:port", "https://[::1",
        " https://example.com", "https://example.com/a b", "${URL}")),
    ("server-url-insecure", SERVER, [
        remote(type=kind, url=f"http://{host}/") for kind in ("sse", "streamable-http")
        for host in ("example.com", "localhost.example.com", "a.localhost", "0.0.0.0",
                     "127.0.0.1.example.com", "192.0.2.1", "[::]")]),
    ("server-url-loopback", SERVER_KEPT, each(
        remote, "url", "http://127.1", "http://2130706433", "http://0x7f.0.0.1")),
    ("server-header", SERVER, each(
        remote, "headers", {"": "a"}, {"A B": "a"}, {"A:": "a"}, {"É": "a"}, {"A\n": "a"},
        {"A": "a\r\nB: b"}, {"A": "\0"}, {"A": " a"}, {"X-A": "a", "x-a": "a"})),
    ("server-placeholder", SERVER_KEPT, [
        local(args=["${HOME}"]), local(env={"A": "${plugin_root}"}), local(cwd="./${A}"),
        remote(url="https://example.com/${PLUGIN_ROOT}"),
        remote(headers={"A": "${PLUGIN_DATA}"})]),
    ("server-secret", SERVER_KEPT, [
        local(env={"DB_PASSWORD": "made-up"}), local(env={"A": "ghp_" + "0" * 36}),
        remote(headers={"Authorization": "Bearer made-up"}),
        remote(headers={"X-Api-Key": "made-up"})]),
]
VALID = [
    *each(top, "name", "a", "7", "a" * 64, "a.b-c", "a-.b"),
    top(version="1.0.0-rc.1+5", author={}, keywords=[], homepage="?", license="?"),
    top(description="NaN \\ud800 " + "[" * 100), raw('"description": "\\ud83c\\udf0a"'),
    raw(f'"extensions": {{"com.example": {{"name": {nested(61)}}}}}'),
    {"com.example.client/plugin.json": "{", "hooks/hooks.json": "{", "commands/a.md": ""},
    {"skills/README.md": "", "skills/empty": FOLDER, "skills/_old/b/SKILL.md": "---"},
    {".mcp.json": "{", ".claude-plugin/plugin.json": "{", "gemini-extension.json": "{"},
    {f"{folder}/SKILL.md": "" for folder in (
        "skills/tides/part", ".claude/skills/a", "template", "src/a", "tides", "com.example/a")},
    {"env/pyvenv.cfg": "", "env/bin/python": link("/usr/bin/python3")},
    *each(knots, "body", "`[a](a.md)`", "```\n[a](a.md)\n```", "    [a](a.md)",
          "<!-- [a](a.md) -->", "[a](https://example.com/a.md) [b](#b) [c](/c.md) [d](url)",
          "[a]({name}.md) [b](path/to/b.md) [c](../../../c.md) [d](mailto:a@example.com)",
          "[a](../tides/SKILL.md#top) [b](./) [c](../tides/)", "Run scripts/deploy.sh."),
    *(knots(body=body) | {"skills/knots/scripts/tie.py": ""} for body in (
        "In the user's repository run ./scripts/test.sh if it exists.",
        "Run scripts/test.sh if\npresent.", "If there is one, run scripts/test.sh.",
        "From the project root:\n\n```\nbash scripts/test.sh\n```",
        "Create scripts/seed.py, then run scripts/seed.py.",
        "Save this as `scripts/seed.py`.\n\n## Use\n\nRun scripts/seed.py.",
        "```\ncat > scripts/seed.py\npython scripts/seed.py\n```",
        "Create and run scripts/seed.py.", "`scripts/seed.py` is generated. Run scripts/seed.py.",
        "Write a small script, and run scripts/seed.py.", "Run other/scripts/seed.py.",
        "Run ${CLAUDE_SKILL_DIR}/scripts/tie.py.", "For example, ${CLAUDE_SKILL_DIR}/a.py.")),
    local(args=["a.js"], cwd="${PLUGIN_DATA}"), local(command="npx", args=["three.js"]),
    local(command="./run.cmd") | {"run.cmd": "@echo off\r\n"},
    {"plugin.json": link("real/p"), "real/p": manifest()},
    {"skills/knots": link("../shared"), "shared/SKILL.md": skill()},
    *map(named, ("a", "a" * 64, "2048", "a-1-b")),
    *each(knots, "description", "潮" * 1024, "🌊" * 1024, ">\n  a\n  b", "|\n  a\n  ---",
          "a --- b", '"a: b"', "Ties. # note", "a  # note", "C# and F#", '"a #1"', "yes"),
    *map(more, ("compatibility: " + "x" * 500, "license: MIT", "metadata: {}",
                "allowed-tools: Bash(git:*) Read", "license: &a b\nmetadata: {c: *a}")),
    knots(body="---\nname: other\n---\n"),
    {"mcp.json": mcp({})}, {"mcp.json": mcp({"a/b ~ é": LOCAL})},
    *each(local, "cwd", "./", "./a/../b", "./..a", "${PLUGIN_ROOT}", "${PLUGIN_ROOT}/a",
          "${PLUGIN_DATA}", "${PLUGIN_DATA}/a/.."),
    local(args=["../../a", "/b", "$HOME", "${PLUGIN_DATA}/.."], env={"A": "../.."}),
    local(command="./run", env={"PATH": "a"}) | {"run": "#!"},
    local(env={"TOKEN_FILE": "a/b", "MAX_TOKENS": "100000", "AUTHOR": "Oda", "API_KEY": ""}),
    *each(remote, "url", "http://localhost:80/a?b", "http://127.9.9.9", "http://[::1]:1",
          "https://example.com/@a?b=%23", "https://192.0.2.1"),
    remote(type="sse", headers={"X-A": "", "X-B": "a\tb"}),
]
# fmt: on
EXAMPLES = [
    pytest.param(rule, *cost, changes, id=rule)
    for rule, cost, examples in BROKEN
    for changes in examples
]


def load(tmp_path, changes):
    return plugins.load(write(tmp_path, package(changes)))


def test_every_rule_has_an_example():
    listed = re.findall(r"^\| `(.+?)`", uhpkit("plugin", "rules").stdout, re.MULTILINE)
    assert sorted(listed) == sorted({each.id for each in EXAMPLES})


@pytest.mark.parametrize(("rule", "skipped", "left", "changes"), EXAMPLES)
def test_a_fault_is_reported_once_and_costs_the_least_it_can(
    tmp_path, rule, skipped, left, changes
):
    loaded = load(tmp_path, changes)
    assert rules(loaded) == [rule]
    [fault] = loaded.diagnostics
    assert re.fullmatch(str(skipped), str(fault.skipped))
    assert components(loaded) == left
    assert loaded.loads == (skipped != ".")
    assert loaded.conforms == (fault.severity != "error")
    assert fault.hint and fault.section.startswith("Agent ")


@pytest.mark.parametrize("changes", VALID)
def test_what_is_allowed_draws_no_remark(tmp_path, changes):
    assert load(tmp_path, changes).diagnostics == []


def test_every_fault_is_reported_in_one_run_even_for_a_rejected_plugin(tmp_path):
    entry = REMOTE | {"url": "http://oda@example.com", "headers": {"A B": ""}}
    loaded = load(tmp_path, top(name="A", license=1) | odd(entry) | knots("a", "''"))
    assert rules(loaded) == [
        *("server-url", "server-url-insecure", "server-header"),
        *("manifest-name", "manifest-field", "skill-name-folder", "skill-description"),
    ]


def test_what_loads_is_as_written_without_the_ignored_fields(tmp_path):
    entry = LOCAL | {"args": ["${PLUGIN_ROOT}/a"]}
    extensions = {"com.example.a": {"b": [None]}}
    fields = top(colour="red", extensions=extensions | {"com.example.c": 1})
    loaded = load(tmp_path, fields | odd(entry) | knots(description=">-\n  A\n  b."))
    assert loaded.manifest == {
        "$schema": f"{SCHEMAS}/plugin.schema.json",
        "name": "quillmoor",
        "extensions": extensions,
    }
    assert loaded.mcp_servers == {"buoy": REMOTE, "odd": entry}
    assert loaded.skills[0] == plugins.Skill("knots", "A b.", "skills/knots")


def test_a_pipe_is_never_opened(tmp_path):
    root = write(tmp_path, package({"mcp.json": None}))
    os.mkfifo(root / "mcp.json")
    assert rules(plugins.load(root)) == ["location-kind"]


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        (top(descripton="a"), "'description'"),
        (top(name="My Plugin"), "'my-plugin'"),
        (top(mcpServers={}), "mcp.json"),
        (top(**{"$schema": ...}), f"{SCHEMAS}/plugin.schema.json"),
        (raw("/* a */"), "comments"),
        ({"plugin.json": None, ".claude-plugin/plugin.json": "{}"}, "plugin convert"),
        ({"plugin.json": None, "inner/plugin.json": manifest()}, "'inner'"),
        ({"mcp.json": None, ".mcp.json": "{}"}, "read mcp.json"),
        (remote(type="http"), "'streamable-http'"),
        (odd({"command": "node"}), '"type": "stdio"'),
        (local(arg=[]), "'args'"),
        (local(command="${CLAUDE_PLUGIN_ROOT}/bin/run"), "'./bin/run'"),
        (more("allowed_tools: Read"), "'allowed-tools'"),
        (more("disallowed-tools: Read"), "Keep it for the clients"),
        (more("disable-model-invocation: true"), "Keep it for the clients"),
        (more("version: one"), "under metadata"),
        ({"skills/rope/knots/SKILL.md": skill()}, "to skills/knots."),
        (named("Reef_Knots"), "'reef-knots'"),
    ],
)
def test_a_near_miss_says_what_was_meant(tmp_path, changes, hint):
    assert hint in load(tmp_path, changes).diagnostics[-1].hint


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("file", "text", "rule", "place"),
    [
        ("plugin.json", manifest(name="A"), "manifest-name", (3, 3)),
        ("plugin.json", manifest(keywords=["é", 1]), "manifest-field", (6, 5)),
        ("plugin.json", '{"é🌊": 1 2}', "json-syntax", (1, 10)),
        ("plugin.json", '{"a": "}\\"",\n "a": 2}', "json-repeated-key", (2, 2)),
        ("mcp.json", remote(url="a")["mcp.json"], "server-url", (10, 7)),
        ("mcp.json", odd({})["mcp.json"], "server-field", (8, 5)),
        (KNOTS, skill("ropes"), "skill-name-folder", (2, 7)),
        (KNOTS, skill(description="潮🌊: a"), "skill-yaml", (3, 16)),
        (KNOTS, skill(more="name: knots\n"), "skill-yaml", (4, 1)),
        (KNOTS, skill(more="license:\xa0MIT\n"), "skill-yaml", (4, 9)),
        (KNOTS, skill(more="metadata:\n  é: 1\n"), "skill-unquoted", (5, 6)),
    ],
)
def test_lines_and_columns_count_characters(
    tmp_path, mark, ending, file, text, rule, place
):
    loaded = load(tmp_path, {file: mark + text.replace("\n", ending)})
    found = [(d.file, d.line, d.column) for d in loaded.diagnostics if d.rule == rule]
    assert found == [(file, *place)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"plugin.json": f"```json\n{manifest()}\n```\n"}, "code fence"),
        ({"plugin.json": manifest().replace(": ", ":\xa0")}, "no-break space"),
        ({"plugin.json": manifest().replace('"name"', "“name”")}, "curly quote"),
        ({"plugin.json": "\ufeff\r\n"}, "is empty"),
        ({KNOTS: ""}, "is empty"),
        ({KNOTS: f"```\n{skill()}```"}, "code fence"),
        ({KNOTS: f"\n{skill()}"}, "blank space"),
        *(
            ({KNOTS: skill().replace(plain, odd, 1)}, "no-break space")
            for plain, odd in (
                ("name: ", "name:\xa0"),
                ("description: ", "description:\xa0"),
                ("---\n", "---\xa0\n"),
                (".\n---\n", ".\n---\xa0\n"),
            )
        ),
    ],
)
def test_a_message_names_the_cause(tmp_path, changes, cause):
    assert cause in load(tmp_path, changes).diagnostics[-1].message


def test_a_draft_version_is_one_error(tmp_path):
    draft = SCHEMAS.replace("1.0.0", "1.1.0")
    changes = top(**{"$schema": f"{draft}/plugin.schema.json", "displayName": "Tides"})
    changes["mcp.json"] = mcp({}, **{"$schema": f"{draft}/mcp.schema.json"})
    [fault] = load(tmp_path, changes).diagnostics
    assert "1.1.0, which is still a draft" in fault.message
