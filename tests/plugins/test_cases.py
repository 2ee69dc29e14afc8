"""The sample packages, and the rulings where the specifications are unclear."""

import pytest

from tests.support.packages import fixtures, report, under, write, write_tar, write_zip

CASES = fixtures("cases")
AMBIGUOUS = fixtures("ambiguous")
# The severity, the rules that are reported, and the components that load.
RULINGS = {
    "skill-unknown-key": ("warning", "skill-unknown-field", "knots tides buoy"),
    "skill-bom": ("warning", "skill-bom", "knots tides buoy"),
    "json-bom": ("error", "json-bom", "tides buoy"),
    "json-duplicate-key": ("warning", "json-repeated-key", "tides buoy"),
    "extension-value-not-object": ("error", "extensions-type", "tides buoy"),
    "extension-key-not-domain": ("warning", "extensions-namespace", "tides buoy"),
    "skill-unicode-name": ("warning", "skill-name-ascii", "marée tides buoy"),
    "skill-numeric-name": ("warning", "skill-unquoted", "2048 tides buoy"),
    "metadata-number": ("warning", "skill-unquoted", "knots tides buoy"),
    "skill-empty-body": ("warning", "skill-empty", "knots tides buoy"),
    "description-blank": ("error", "skill-description", "tides buoy"),
    "command-space-in-file": (None, "", "tides odd"),
    "command-missing": ("warning", "server-command-file", "tides odd"),
    "env-reserved-lowercase": ("warning", "server-env-portable", "tides odd"),
    "header-placeholder": ("warning", "server-placeholder", "tides odd"),
    "loopback-short-form": ("warning", "server-url-loopback", "tides odd"),
    "cwd-backslash": ("warning", "server-backslash", "tides odd"),
    "vendor-files-beside": (None, "", "tides buoy"),
    "dangling-location": ("error", "location-kind", "tides"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_sample_has_its_verdict_and_components(tmp_path, name):
    found = report(write(tmp_path, CASES[name]["files"]), "--no-recursive")
    assert {key: found[key] for key in CASES[name]["expect"]} == CASES[name]["expect"]


@pytest.mark.parametrize("archive", [write_zip, write_tar])
def test_a_sample_reads_the_same_from_an_archive(tmp_path, archive):
    # An archive's wrapping folder is stepped into, where a real folder's is not.
    for name in CASES.keys() - {"fatal-wrapping-folder"}:
        files = CASES[name]["files"]
        inside = {path: files[path] for path in files if not path.startswith("../")}
        found = report(archive(tmp_path, under("wrap", inside)), "--no-recursive")
        expected = CASES[name]["expect"]
        assert {key: found[key] for key in expected} == expected, name


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_an_unclear_case_follows_its_ruling_and_strict_raises_warnings(tmp_path, name):
    severity, rule, loaded = RULINGS[name]
    root = write(tmp_path, AMBIGUOUS[name]["files"])
    raised = "error" if severity == "warning" else severity
    for options, expected in (((), severity), (("--strict",), raised)):
        found = report(root, "--no-recursive", *options)
        faults = {(each["severity"], each["rule"]) for each in found["diagnostics"]}
        assert faults == ({(expected, rule)} if rule else set())
        assert found["skills"] + found["mcp_servers"] == loaded.split()
        assert found["conforms"] == (expected != "error")
