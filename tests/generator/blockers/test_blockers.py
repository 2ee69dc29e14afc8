"""One run names every blocker, and `--skip-unsupported` leaves out no more than it must."""

import inspect
import re

import httpx2
import pytest
from pydantic import ValidationError

from tests.support.generating import generate, json_content, openapi, ref, save, uhpkit
from tests.support.serving import serving

FLAWED = """\
openapi: 3.1.0
info: {title: Harbour, version: "1"}
paths:
  /berths:
    get:
      operationId: listBerths
      parameters:
        - {name: a b, in: header, schema: {type: string}}  # blocker
        - {name: near, in: query, schema: {$ref: "#/components/schemas/Code"}}
        - {name: c d, in: header, schema: {type: string}}  # blocker
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200":
          description: ""
          content:
            application/json: {schema: {$ref: "#/components/schemas/Berth"}}
        "404": {$ref: "#/components/responses/Missing"}  # blocker
  /radio:
    get:
      operationId: openRadio
      parameters:
        - {name: e f, in: header, required: true, schema: {type: string}}  # blocker
      responses: {"101": {description: ""}}  # blocker
  /ships:
    post:
      operationId: addShip
      parameters:
        - {name: g h, in: header, schema: {type: string}}  # blocker
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Ship"}}
      responses: {"204": {description: ""}}
components:
  schemas:
    Berth: {type: object, required: [id], properties: {id: {type: integer}}}
    Code: {type: string, pattern: "("}  # blocker
    Ship:
      type: object
      properties:
        code: {$ref: "#/components/schemas/Code"}
    Tide:
      type: object
      properties:
        height: {type: real}  # blocker
        moon: {$ref: "#/components/schemas/Moon"}  # blocker
"""
BLOCKED_LINES = [
    number
    for number, line in enumerate(FLAWED.splitlines(), 1)
    if line.endswith("# blocker")
]
UPGRADE = {"operationId": "openRadio", "responses": {"101": {"description": ""}}}


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    file = tmp_path_factory.mktemp("flawed") / "harbour.yaml"
    file.write_text(FLAWED)
    return file


@pytest.fixture(scope="module")
def skipped(flawed):
    return generate(flawed.parent, ["--spec", flawed, "--skip-unsupported"])


def lines_named(output):
    return [int(each) for each in re.findall(r"harbour\.yaml:(\d+):", output)]


def left_out(warnings):
    return set(re.findall(r"left out (.*?): ", warnings))


def test_one_run_lists_every_blocker_and_writes_nothing(flawed, tmp_path):
    result = uhpkit("generate", "--spec", flawed, "--out", tmp_path / "api")
    assert result.exit_code == 2
    assert lines_named(result.stderr) == BLOCKED_LINES
    assert all(line.startswith("error: ") for line in result.stderr.splitlines())
    assert "--skip-unsupported leaves out the operation GET /radio" in result.stderr
    assert not (tmp_path / "api").exists()


def test_spec_check_names_the_same_lines(flawed):
    result = uhpkit("spec", "check", flawed)
    assert result.exit_code == 1
    assert sorted(lines_named(result.stdout)) == BLOCKED_LINES


def test_spec_check_passes_a_valid_file_but_says_what_would_be_refused(tmp_path):
    file = save(tmp_path, openapi(paths={"/radio": {"get": UPGRADE}}))
    refusal = uhpkit("generate", "--spec", file, "--out", tmp_path / "api").stderr
    result = uhpkit("spec", "check", file)
    assert result.exit_code == 0
    assert refusal.removeprefix("error: ") in result.stdout
    assert "generate would refuse it" in result.stdout.splitlines()[-1]


def test_each_part_that_is_left_out_has_a_warning(skipped):
    berths = "of the operation GET /berths"
    assert left_out(skipped.warnings) == {
        f"the optional parameter a b {berths}",
        f"the optional parameter near {berths}",
        f"the optional parameter c d {berths}",
        f"the response 404 {berths}",
        "the operation GET /radio",
        "the operation POST /ships",
        "the schema Code",
        "the schema Ship",
        "the schema Tide",
    }
    assert "harbour.yaml:10: left out the optional parameter c d" in skipped.warnings
    assert "the schema Ship: it needs the schema Code" in skipped.warnings


def test_what_remains_is_exact_and_works(skipped):
    models, server, client = skipped.models, skipped.server, skipped.client.Client
    assert not {"Code", "Ship", "Tide"} & vars(models).keys()
    assert not {"open_radio", "add_ship"} & set(dir(client))
    assert [*inspect.signature(client.list_berths).parameters] == ["self", "limit"]
    with pytest.raises(ValidationError):
        models.Berth(id="one")

    class Harbour(server.DefaultApi):
        async def list_berths(self, call, *, limit=None):
            return models.Berth(id=limit)

    with serving(server.create_app(server.Services(default=Harbour()))) as url:
        with client(url) as connected:
            assert connected.list_berths(limit=3) == models.Berth(id=3)
        assert httpx2.get(f"{url}/radio").status_code == 404


def test_a_body_goes_with_its_last_media_type(tmp_path):
    broken = {"schema": {"pattern": "("}}
    plain = {"application/json": {"schema": {"type": "integer"}}}
    bodies = {
        "/both": {"text/a": broken, "text/b": {"schema": {"pattern": "["}}},
        "/one": {"text/a": broken, **plain},
    }
    paths = {
        path: {"post": {"requestBody": {"content": content}}}
        for path, content in bodies.items()
    }
    file = save(tmp_path, openapi(paths=paths))
    package = generate(tmp_path, ["--spec", file, "--skip-unsupported"])
    assert "the operation POST /both" in left_out(package.warnings)
    assert "the media type text/a of the operation POST /one" in package.warnings
    assert [n for n in dir(package.client.Client) if "post" in n] == ["post_one"]


def test_what_cannot_be_left_out_is_still_refused(tmp_path):
    schema = {"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"type": 1}}}
    options = ["--spec", save(tmp_path, schema), "--out", tmp_path / "api"]
    result = uhpkit("generate", *options, "--skip-unsupported")
    assert result.exit_code == 2
    assert "it needs the schema A" in result.stderr
    assert "is not valid JSON Schema" in result.stderr


def test_only_models_needs_no_operation_to_be_possible(tmp_path):
    inline = {"type": "object", "properties": {"berth": ref("Berth")}}
    dock = {"operationId": "dock", "requestBody": json_content(inline)}
    paths = {"/radio": {"get": UPGRADE}, "/dock": {"post": dock}}
    berth = {"type": "object", "properties": {"id": {"type": "integer"}}}
    file = save(tmp_path, openapi({"Berth": berth}, paths))
    package = generate(tmp_path, ["--spec", file, "--only", "models"])
    written = {each.stem for each in package.folder.glob("[a-z]*.py")}
    assert written == {"models", "typed_dicts"}
    assert package.models.DockRequest(berth={"id": 1}).berth.id == 1
    assert left_out(package.warnings) == {"the operation GET /radio"}


def test_only_models_refuses_a_schema_that_it_cannot_write(flawed, tmp_path):
    options = ["--spec", flawed, "--out", tmp_path / "api", "--only", "models"]
    result = uhpkit("generate", *options)
    errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
    assert result.exit_code == 2
    assert lines_named("".join(errors)) == BLOCKED_LINES[-3:]
