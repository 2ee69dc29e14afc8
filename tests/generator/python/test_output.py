"""What `generate` does to the folder that it writes."""

import os
import shutil
import subprocess
import sys

from tests.support import ROOT
from tests.support.generating import generate, openapi, save, uhpkit


def test_check_shows_drift_and_writes_nothing(tmp_path):
    out = generate(tmp_path, openapi({"A": {"type": "object"}})).folder
    check = ("generate", "--spec", tmp_path / "api.json", "--out", out, "--check")
    assert uhpkit(*check).exit_code == 0
    save(tmp_path, openapi({"B": {"type": "object"}}))
    result = uhpkit(*check)
    assert result.exit_code == 1
    assert "-class A(WireModel):\n+class B(WireModel):" in result.stdout
    assert "class A(" in (out / "models.py").read_text()


def test_stale_files_go_and_other_peoples_stay(tmp_path):
    out = generate(tmp_path, openapi()).folder
    (out / "mine.py").write_text("mine = 1\n")
    shutil.copy(out / "server.py", out / "server_copy.py")
    schema = save(tmp_path, {"$defs": {"A": {"type": "string"}}})
    assert uhpkit("generate", "--spec", schema, "--out", out).exit_code == 0
    assert {file.name for file in out.glob("[a-z]*.py")} == {
        "mine.py",
        "models.py",
        "server_copy.py",
        "typed_dicts.py",
    }


def test_a_file_that_we_did_not_write_stops_everything(tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "client.py").write_text("mine = 1\n")
    result = uhpkit("generate", "--spec", save(tmp_path, openapi()), "--out", out)
    assert result.exit_code == 2 and "client.py: was not written by" in result.stderr
    assert [file.read_text() for file in out.iterdir()] == ["mine = 1\n"]


def test_a_fresh_process_with_no_generated_code_writes_what_is_committed(tmp_path):
    shutil.copytree(ROOT / "spec", tmp_path / "spec")
    broken = tmp_path / "broken" / "uhpkit_api"
    broken.mkdir(parents=True)
    (broken / "__init__.py").write_text("raise SystemExit('imported the output')")
    subprocess.run(
        [sys.executable, "-c", "from uhpkit_cli.main import main; main()", "generate"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(broken.parent), "PYTHONHASHSEED": "7"},
        check=True,
    )

    def contents(root):
        files = (root / "generated").rglob("*.py")
        return {file.relative_to(root): file.read_bytes() for file in files}

    assert contents(tmp_path) == contents(ROOT) != {}


def test_output_stands_alone(tmp_path):
    shutil.copytree(ROOT / "generated" / "uhpkit_api", tmp_path / "moved")
    program = """
import sys
from moved import plugins
assert plugins.validate_manifest({}) and "pydantic" not in sys.modules
from moved import client, errors, models, server
assert not [name for name in sys.modules if name.startswith(("uhpkit", "jsonschema"))]
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
