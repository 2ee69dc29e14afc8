"""A file's media type is the same on every machine."""

import subprocess
import sys

import pytest

from uhpkit._util import media_types

OFFICE = "application/vnd.openxmlformats-officedocument"
USUAL = {
    ".docx": f"{OFFICE}.wordprocessingml.document",
    ".xlsx": f"{OFFICE}.spreadsheetml.sheet",
    ".md": "text/markdown",
    ".webp": "image/webp",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".csv": "text/csv",
    ".js": "text/javascript",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
}


@pytest.mark.parametrize(("extension", "media_type"), USUAL.items())
def test_names_and_types_lead_to_each_other(extension, media_type):
    assert media_types.for_name(f"out/report{extension}") == media_type
    assert media_types.for_name(f"REPORT{extension.upper()}") == media_type
    assert media_types.extension(media_type) == extension


def test_only_the_last_extension_counts():
    assert media_types.for_name("table.csv.gz") == "application/gzip"
    assert media_types.for_name("data:text/html,x") is None
    assert media_types.for_name("a.png/Makefile") is None
    assert media_types.extension("application/unheard-of") == ""


def test_the_machines_table_is_ignored(tmp_path):
    table = tmp_path / "mime.types"
    table.write_text("application/vnd.ms-excel csv\ntext/html odd\n")
    program = """
import mimetypes, sys
mimetypes.knownfiles[:] = sys.argv[1:]
from uhpkit._util.media_types import for_name
print(mimetypes.guess_type("a.csv")[0], for_name("a.csv"), for_name("a.odd"))
"""
    said = subprocess.check_output([sys.executable, "-c", program, table], text=True)
    assert said.split() == ["application/vnd.ms-excel", "text/csv", "None"]
