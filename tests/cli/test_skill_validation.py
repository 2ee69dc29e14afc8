"""`skill validate`, and what both commands do to fit a real repository."""

import json

import pytest

from tests.support.generating import uhpkit
from tests.support.packages import (
    KNOTS,
    manifest,
    package,
    read,
    skill,
    under,
    validate,
    write,
    write_zip,
)

REPOSITORY = {
    KNOTS: skill(body="See [tides](../tides/SKILL.md)."),
    "skills/knots/examples/SKILL.md": "An example.",
    "skills/tides/SKILL.md": skill("other"),
    ".claude/skills/rope/SKILL.md": skill("rope", body="[Gone](gone.md)"),
    "node_modules/a/SKILL.md": "",
}
NAME_FAULT, LINK_FAULT = ("skills/tides", "skill-name-folder"), ("rope", "skill-link")


def faults(*arguments, command="skill"):
    """The last folders of each package or skill with a diagnostic, and its rule."""
    result = uhpkit(command, "validate", *arguments, "--format=json")
    listed = json.loads(result.stdout)["packages"]
    assert result.exit_code == (not all(each["conforms"] for each in listed))
    return {
        (each["path"].rpartition("pkg/")[2].removeprefix(".claude/skills/"), d["rule"])
        for each in listed
        for d in each["diagnostics"]
    }


def test_a_repository_has_each_of_its_skills_checked(tmp_path):
    root = write(tmp_path, REPOSITORY)
    assert faults(root) == {NAME_FAULT, LINK_FAULT}
    assert faults(write_zip(tmp_path, under("pkg", REPOSITORY))) == faults(root)
    said = uhpkit("skill", "validate", root).stdout
    assert (
        "skills/tides/SKILL.md:2:7: error" in said and "2 of 3 skills conform" in said
    )
    refused = validate(root)
    assert refused.exit_code == 2 and "uhpkit skill validate" in refused.stderr


@pytest.mark.parametrize("path", [".", "SKILL.md", "../knots", "../knots/SKILL.md"])
def test_one_skill_is_named_by_its_folder_or_its_file(tmp_path, monkeypatch, path):
    monkeypatch.chdir(write(tmp_path, REPOSITORY) / "skills/knots")
    assert faults(path, "--no-recursive") == set()


def test_a_skill_at_the_top_of_an_archive_has_no_folder_to_match(tmp_path):
    assert faults(write_zip(tmp_path, {"SKILL.md": skill()})) == set()


def test_a_misnamed_file_fails_only_when_strict(tmp_path):
    root = write(tmp_path, {"knots/skill.md": skill()})
    assert faults(root) == {("knots", "near-miss")}
    assert uhpkit("skill", "validate", root, "--strict").exit_code == 1


def test_a_path_with_no_skill_is_unusable(tmp_path):
    result = uhpkit("skill", "validate", tmp_path)
    assert result.exit_code == 2 and "holds no skill" in result.stderr


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("written", "mended"),
    [
        ("compatibility: Needs issue #12  ", 'compatibility: "Needs issue #12"  '),
        ("compatibility: `git` only", 'compatibility: "`git` only"'),
        ("argument-hint: [file] [format]", 'argument-hint: "[file] [format]"'),
        ("argument-hint: [file]", 'argument-hint: "[file]"'),
        ("argument-hint: [a|b]: <c>", 'argument-hint: "[a|b]: <c>"'),
        (
            "allowed-tools: [Read, 'Bash(git add:*)']",
            'allowed-tools: "Read Bash(git add:*)"',
        ),
        ("allowed-tools:\n  - Read\n  - mcp__a__*", 'allowed-tools: "Read mcp__a__*"'),
        (
            "allowed-tools:\n- Read\n\n- Grep # kept",
            'allowed-tools: "Read Grep" # kept',
        ),
        ("allowed-tools:\n  - Read # lost\n  - Grep", None),
        ("allowed-tools: [Two words]", None),
    ],
)
def test_fix_changes_only_the_value(tmp_path, written, mended, line_end):
    def saved(lines):
        return skill(more=f"{lines}\nlicense: é\n").replace("\n", line_end).encode()

    root = write(tmp_path, {KNOTS: saved(written)})
    result = uhpkit("skill", "validate", root, "--fix")
    assert read(root) == {KNOTS: saved(mended or written)}
    assert result.exit_code == (mended is None)


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--exclude", "tides"], {LINK_FAULT}),
        (["--exclude", "pkg/skills/**"], {LINK_FAULT}),
        (["--exclude", "./.claude/", "--exclude", "**/tides/SKILL.md"], set()),
        (["--exclude", "*"], set()),
        (["--ignore", "skill-name-folder"], {LINK_FAULT}),
        (["--ignore", "skill-link,skill-name-folder"], set()),
    ],
)
def test_flags_leave_out_paths_and_rules(tmp_path, monkeypatch, options, left):
    write(tmp_path, REPOSITORY)
    monkeypatch.chdir(tmp_path)
    assert faults("pkg", *options) == left


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ('exclude = [".claude"]', {NAME_FAULT}),
        ('\ufeffignore = ["skill-link"]\r\n', {NAME_FAULT}),
        (
            '[ignore_for]\n"skills/tides" = ["skill-name-folder", "skill-link"]',
            {LINK_FAULT},
        ),
    ],
)
def test_the_nearest_settings_file_does_the_same(tmp_path, settings, left):
    root = write(tmp_path, REPOSITORY | {"uhpkit-plugins.toml": settings})
    assert faults(root / "skills") | faults(root / ".claude") == left


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('ignore = ["skill-lnk"]', "Did you mean 'skill-link'"),
        ('exclude = "a"', "list of text"),
        ("excluded = []", "no setting 'excluded'"),
        ("exclude = [", "other.toml"),
        ("ignore = []".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_setting_is_refused(tmp_path, settings, said):
    root = write(tmp_path, REPOSITORY | {"other.toml": settings})
    result = uhpkit("skill", "validate", root, "--config", root / "other.toml")
    assert result.exit_code == 2 and said in result.stderr


def test_what_is_left_out_is_counted_and_not_fixed(tmp_path):
    root = write(tmp_path, package({KNOTS: skill(description="a: b")}))
    before = read(root)
    result = validate(root, "--fix", "--exclude", "skills/knots")
    assert result.exit_code == 0 and "(skills: tides;" in result.stdout
    assert "with 1 ignored" in result.stdout and read(root) == before


def test_another_tools_manifest_is_no_package(tmp_path):
    files = {
        "panel/plugin.json": '{"type": "panel", "id": "clock", "name": "Clock"}',
        "list/plugin.json": '[{"a": 1}]',
        "forgetful/plugin.json": '{"name": "a"}',
        "with-skills/plugin.json": '{"name": "a", "id": "a"}',
        "with-skills/skills/knots/SKILL.md": skill(),
    }
    found = faults(write(tmp_path, files), command="plugin")
    assert {path for path, _ in found} == {"forgetful", "with-skills"}


@pytest.mark.parametrize("form", ["text", "json", "sarif", "github"])
def test_each_vendors_package_that_is_passed_over_is_named(tmp_path, form):
    vendors = ["a/.claude-plugin/plugin.json", "b/gemini-extension.json"]
    files = dict.fromkeys([*vendors, ".claude-plugin/marketplace.json"], "{}")
    files |= {"both/plugin.json": manifest(), "both/.codex-plugin/plugin.json": "{}"}
    result = validate(write(tmp_path, files), "--strict", "--format", form)
    assert result.exit_code == 0 and all(each in result.stdout for each in vendors)
    assert "codex" not in result.stdout and "marketplace" not in result.stdout


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        ("compatibility: Needs git # for now", "move it to a line of its own"),
        ("compatibility: See #12 # for now", "move it to a line of its own"),
        ("argument-hint: [a] [b] # for now", "move any comment"),
        ('compatibility: "git" only', "whole value in single quotes"),
        ('compatibility: "git": only', "whole value in single quotes"),
        ("compatibility: 'It's git'", "whole value in single quotes"),
    ],
)
def test_a_value_that_needs_a_decision_gets_a_hint_and_no_fix(tmp_path, written, hint):
    before = read(root := write(tmp_path, {KNOTS: skill(more=f"{written}\n")}))
    said = uhpkit("skill", "validate", root, "--fix").stdout
    assert hint in said and "--fix" not in said and read(root) == before
