"""The output formats, and what the command does and imports to make them."""

import json
import subprocess
import sys

import pytest

from tests.support.packages import (
    KNOTS,
    LOCAL,
    REMOTE,
    link,
    manifest,
    mcp,
    package,
    report,
    skill,
    validate,
    write,
    write_zip,
)

FORMATS = ["text", "json", "sarif", "github"]
# A note, a warning and an error.
MIXED = package(
    {
        "plugin.json": manifest(version="1"),
        KNOTS: skill(more="model: big\n"),
        "skills/ropes/SKILL.md": skill(),
    }
)
SECRET = "madeUpValue0123456789"


@pytest.fixture(autouse=True)
def _short_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output(tmp_path, files, form):
    return validate(write(tmp_path, files).name, "--format", form).stdout


def test_text_shows_the_place_the_line_and_the_way_to_mend_it(tmp_path):
    files = package({KNOTS: skill(description="潮: high")})
    first, *rest = output(tmp_path, files, "text").splitlines()
    assert first.startswith("pkg/skills/knots/SKILL.md:3:15: error: ")
    assert first.endswith(" [skill-yaml]")
    assert rest == [
        "  | description: 潮: high",
        "  |                ^",
        "  Quote the value, as it has a colon in it, or use --fix. (Agent Skills, frontmatter)",
        "pkg: loads, but does not conform (skills: tides; MCP servers: buoy)",
    ]


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        (package(), "conforms (skills: tides; MCP servers: buoy)"),
        ({"plugin.json": manifest()}, "conforms (skills: none; MCP servers: none)"),
        (package({"plugin.json": "{"}), "does not load"),
        (
            package({"mcp.json": mcp({"b": LOCAL, "a": LOCAL})}),
            "conforms (skills: tides; MCP servers: a, b)",
        ),
    ],
)
def test_text_ends_with_the_verdict(tmp_path, files, verdict):
    assert output(tmp_path, files, "text").splitlines()[-1] == f"pkg: {verdict}"


def test_a_long_line_is_cut_around_the_fault(tmp_path):
    text = manifest(description="x" * 9000, **{"y" * 9000: 1}).replace("\n", "")
    lines = output(tmp_path, {"plugin.json": text}, "text").splitlines()
    assert max(map(len, lines)) < 400
    assert lines[1][lines[2].index("^") :].startswith('"yyy')


def test_json_has_every_part_of_a_fault(tmp_path):
    fault = report(write(tmp_path, MIXED))["diagnostics"][-1]
    assert "'ropes'" in fault.pop("message")
    assert fault.pop("hint")
    assert fault == {
        "rule": "skill-name-folder",
        "severity": "error",
        "file": "skills/ropes/SKILL.md",
        "line": 2,
        "column": 7,
        "section": "Agent Skills, name",
        "skipped": "skills/ropes",
    }


def test_sarif_places_each_result_under_a_declared_rule(tmp_path):
    log = json.loads(output(tmp_path, MIXED | {"a b#é": link("..")}, "sarif"))
    [run] = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    declared = {each["id"] for each in run["tool"]["driver"]["rules"]}
    found = []
    for result in run["results"]:
        assert result["ruleId"] in declared and result["message"]["text"]
        place = result["locations"][0]["physicalLocation"]
        at = place["region"]["startLine"], place["region"]["startColumn"]
        found.append((result["level"], place["artifactLocation"]["uri"], *at))
    assert found == [
        ("error", "pkg/a%20b%23%C3%A9", 1, 1),
        ("note", "pkg/plugin.json", 4, 3),
        ("warning", "pkg/skills/knots/SKILL.md", 4, 1),
        ("error", "pkg/skills/ropes/SKILL.md", 2, 7),
    ]


def test_sarif_makes_no_link_or_placeholder_of_package_text(tmp_path):
    files = {"plugin.json": manifest(**{"[a](b){0}": 1})}
    [result] = json.loads(output(tmp_path, files, "sarif"))["runs"][0]["results"]
    assert r"\[a\](b){{0}}" in result["message"]["text"]


def test_github_has_one_escaped_annotation_for_each_fault(tmp_path):
    files = MIXED | {"a,b::%": link(".."), "mcp.json": mcp({}, **{"%0A": 1})}
    lines = [line.split("::") for line in output(tmp_path, files, "github").split("\n")]
    assert [command for _, command, _ in lines[:-1]] == [
        "error file=pkg/a%2Cb%3A%3A%25,line=1,col=1,title=path-escapes",
        "error file=pkg/mcp.json,line=4,col=3,title=mcp-document",
        "notice file=pkg/plugin.json,line=4,col=3,title=manifest-semver",
        "warning file=pkg/skills/knots/SKILL.md,line=4,col=1,title=skill-unknown-field",
        "error file=pkg/skills/ropes/SKILL.md,line=2,col=7,title=skill-name-folder",
    ]
    assert "%250A" in lines[1][2]


@pytest.mark.parametrize("form", FORMATS)
def test_the_exit_status_is_the_same_in_every_format(tmp_path, form):
    root = write(tmp_path, package({KNOTS: skill(body="")}))
    assert validate(root, "--format", form).exit_code == 0
    assert validate(root, "--format", form, "--strict").exit_code == 1


@pytest.mark.parametrize("form", FORMATS)
def test_package_text_cannot_drive_a_terminal_or_start_a_line(tmp_path, form):
    odd = "\x1b]0;a\x07\x9b2J\u202e\u2028\r\n::planted"
    files = {
        f"{odd}/plugin.json": manifest(**{odd: 1}),
        f"{odd}/mcp.json": mcp({odd: LOCAL, "b": LOCAL | {"type": odd}}),
        f"{odd}/skills/{odd}/SKILL.md": "\ufeff" + skill(description=odd),
        f"{odd}/\udcff": link(".."),
    }
    printed = validate(write(tmp_path, files), "--format", form, "--fix").output
    printed += validate(write_zip(tmp_path, {f"../{odd}": ""})).output
    assert "planted" in printed
    assert printed.replace("\n", "").isprintable()
    assert "\n::planted" not in printed


def servers(entry):
    return mcp({"odd": entry | {"typo": 1}})


IN_ENV = servers(LOCAL | {"env": {"API_KEY": SECRET}})


@pytest.mark.parametrize(
    "text",
    [
        IN_ENV,
        IN_ENV.replace(f'"{SECRET}"', SECRET),
        IN_ENV.replace(f'"{SECRET}"', f'["{SECRET}"]'),
        IN_ENV.replace(f'"{SECRET}"', "123456789"),
        IN_ENV.replace(f'"{SECRET}"', f'"{SECRET}'),
        IN_ENV.replace('"API_KEY":', '"API_KEY"'),
        IN_ENV.replace('"API_KEY"', "API_KEY"),
        IN_ENV.replace(f'"API_KEY": "{SECRET}"', f"'API_KEY': '{SECRET}'"),
        servers(LOCAL | {"env": {"TOKEN": SECRET * 20}}),
        servers(LOCAL | {"env": {"A": f"ghp_{SECRET}"}}),
        servers(LOCAL | {"env": {"DB": f"postgres://oda:{SECRET}@example.com"}}),
        servers(LOCAL | {"env": [f"API_KEY={SECRET}"]}),
        servers(LOCAL | {"args": [f"--token={SECRET}"]}),
        servers(LOCAL | {"args": ["--api-key", SECRET]}),
        servers(LOCAL | {"command": f"run --password {SECRET}"}),
        servers(REMOTE | {"headers": {"Authorization": f"Bearer {SECRET}\n"}}),
        servers(REMOTE | {"headers": {"Cookie": f'a="b"; c={SECRET}'}}),
        servers(REMOTE | {"url": f"https://oda:{SECRET}@example.com"}),
        servers(REMOTE | {"url": f"https://{SECRET}@example.com"}),
        servers(REMOTE | {"url": f"http://example.com/?api_key={SECRET}"}),
    ],
    ids=lambda text: "",
)
def test_a_secret_is_never_printed(tmp_path, text):
    for name, content in (("lines", text), ("line", " ".join(text.split()))):
        root = write(tmp_path / name, package({"mcp.json": content}))
        for form in FORMATS:
            printed = validate(root, "--format", form).output
            assert "mcp.json" in printed
            assert "madeUp" not in printed and "123456789" not in printed


def test_a_line_without_secrets_is_shown_whole(tmp_path):
    line = '{"author": "Oda", "description": "An auth helper", "TOKEN": "${A}"}'
    assert f"  | {line}\n" in output(tmp_path, {"plugin.json": line}, "text")


WATCHED = """
import json, sys
events = []
sys.addaudithook(lambda name, details: events.append([name, str(details[:1])]))
from uhpkit_cli.main import main
try:
    main(["plugin", "validate", "pkg"])
except SystemExit:
    print(json.dumps([list(sys.modules), events[:]]))
"""


def test_the_command_imports_little_runs_nothing_and_stays_inside(tmp_path):
    files = {
        "mcp.json": mcp({"a": REMOTE, "b": LOCAL | {"command": "./run"}}),
        "run": "#!/bin/sh\n",
        KNOTS: link("../../../outside.md"),
        "../outside.md": skill(),
    }
    write(tmp_path, package(files))
    printed = subprocess.check_output([sys.executable, "-c", WATCHED], text=True)
    *_, verdict, last = printed.splitlines()
    assert verdict.endswith("(skills: tides; MCP servers: a, b)")
    modules, events = json.loads(last)
    assert not {"pydantic", "starlette", "uvicorn", "uhpkit_gen"} & set(modules)
    starting = ("socket.", "subprocess.", "os.exec", "os.system", "os.posix_spawn")
    assert [name for name, _ in events if name.startswith(starting)] == []
    opened = " ".join(path for name, path in events if name == "open")
    assert "tides/SKILL.md" in opened
    assert "outside.md" not in opened and KNOTS not in opened
