"""How overlays apply, and what happens when one matches nothing."""

import shutil

from tests.support import ROOT
from tests.support.generating import generate, openapi, save, uhpkit


def test_an_overlay_of_ones_own_applies_last(tmp_path):
    overlay = tmp_path / "mine.yaml"
    overlay.write_text(
        "overlay: 1.0.0\nactions:\n"
        "  - {target: $.components.schemas.A.properties.old, remove: true}\n"
        "  - {target: $.components.schemas.A.properties, update: {new: {}}}\n"
        "  - {target: $.absent, update: {}}\n"
    )
    file = save(tmp_path, openapi({"A": {"type": "object", "properties": {"old": {}}}}))
    package = generate(tmp_path, ["--spec", file, "--overlay", overlay])
    assert list(package.models.A.model_fields) == ["new"]
    assert f"warning: {overlay}:5: the target $.absent matches" in package.warnings

    options = ["--spec", file, "--overlay", overlay, "--out", package.folder]
    checked = uhpkit("generate", *options, "--check")
    assert (checked.exit_code, checked.stdout) == (1, "")
    assert f"{overlay}:5: the target $.absent matches" in checked.stderr
    overlay.write_text(overlay.read_text().replace("$.absent", "$.info"))
    assert uhpkit("generate", *options, "--check").exit_code == 0


def test_a_quoted_false_removes_nothing(tmp_path):
    action = {"target": "$.components.schemas.A", "remove": "false"}
    overlay = save(tmp_path, {"overlay": "1.0.0", "actions": [action]}, "mine.json")
    options = ["--spec", save(tmp_path, openapi({"A": {}})), "--overlay", overlay]
    result = uhpkit("generate", *options, "--out", tmp_path / "api")
    assert result.exit_code == 2 and "must be true or false" in result.stderr


def test_a_bundled_overlay_that_matches_nothing_is_an_error(tmp_path, monkeypatch):
    spec = shutil.copytree(ROOT / "spec", tmp_path / "spec")
    stale = spec / "uhpkit_spec/overlays/2026-09-28/stale.yaml"
    stale.write_text("overlay: 1.0.0\nactions:\n  - {target: $.absent, update: {}}\n")
    monkeypatch.chdir(tmp_path)
    result = uhpkit("generate")
    assert result.exit_code == 2 and f"{stale}:3: the target" in result.stderr
