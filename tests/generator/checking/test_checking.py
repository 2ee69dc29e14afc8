"""`uhpkit spec check` and `uhpkit spec validate`."""

import json

from tests.support.generating import openapi, ref, save, uhpkit
from tests.support.stub import RESPONSE


def test_validate_passes_a_good_payload_from_standard_input():
    result = uhpkit(
        "spec", "validate", "--as", "Response", "-", stdin=json.dumps(RESPONSE)
    )
    assert (result.exit_code, result.stdout) == (0, "- is a valid Response\n")


def test_validate_places_every_fault(tmp_path):
    payload = RESPONSE | {
        "status": "queued",
        "output": [{"type": "message", "content": 1}],
    }
    result = uhpkit("spec", "validate", "--as", "Response", save(tmp_path, payload))
    assert result.exit_code == 1
    status, content = result.stdout.splitlines()
    assert "api.json:5: #/status: 'queued' is not one of" in status
    assert "api.json:10: #/output/0/content: 1 is not of type 'array'" in content


def test_validate_reads_a_final_dollar_as_json_schema_does(tmp_path):
    file = save(tmp_path, {"name": "tool\n"})
    assert uhpkit("spec", "validate", "--as", "Plugin", file).exit_code == 1


def test_validate_suggests_a_schema(tmp_path):
    result = uhpkit("spec", "validate", "--as", "Respons", save(tmp_path, {}))
    assert result.exit_code == 2 and "'Response'" in result.stderr


def test_check_reports_where_twins_disagree(tmp_path):
    ours = {"A": {"required": ["x", "y"], "items": ref("B"), "maxItems": 1}, "B": {}}
    theirs = {
        "A": {"required": ["y", "x"], "items": {"$ref": "#/$defs/B"}, "maxItems": 1}
    }
    theirs["B"] = {"description": "Prose may differ."}
    file = save(tmp_path, openapi(ours), "a.openapi.json")
    save(tmp_path, {"$defs": theirs}, "a.schema.json")
    assert uhpkit("spec", "check", file).exit_code == 0

    theirs["A"]["maxItems"], theirs["C"] = 2, {}
    save(tmp_path, {"$defs": theirs}, "a.schema.json")
    result = uhpkit("spec", "check", file)
    assert result.exit_code == 1
    assert "A/maxItems is 1 here, but 2 in" in result.stdout
    assert "C is only in" in result.stdout
