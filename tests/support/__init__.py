"""What several test modules share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
SPEC = ROOT / "spec" / "uhpkit_spec"
BUNDLED = sorted(folder.name for folder in (SPEC / "uhp").iterdir())
UPSTREAM = ROOT.parent / "shared" / "upstream"

needs_upstream = pytest.mark.skipif(
    not UPSTREAM.is_dir(), reason="the official artifacts are not beside the checkout"
)


def official(version):
    return UPSTREAM / "uhp" / f"uhp-{version}.openapi.yaml"
