"""A flaw that cannot change the output is a warning. Any other is an error at its line."""

import pytest

from tests.support import FIXTURES
from tests.support.documents import HEAD, accepts, messages, refusals, write_files
from tests.support.generating import generate, uhpkit

SAMPLES = FIXTURES / "operations"
# Each line that ends in a comment has a flaw. Without the flaws, it is CLEAN.
FLAWED = """\
openapi: 3.1  #
info:
  title: Kiln
  version: 1  #
  contact: someone  #
  license: {url: x}  #
  owner: me  #
host: kiln.example  #
externalDocs: {description: x}  #
servers:
  - {description: no address}  #
  - {url: '/{v}', variables: {v: {default: 1}}}  #
tags:
  - kilns  #
  - {name: pots, description: 5}  #
paths:
  /pots/{id}:
    parameters:  #
    get:
      operationId: getPot
      summary: [x]  #
      produces: [application/json]  #
      parameters:
        - name: id  #
          in: path
          type: string  #
          allowEmptyValue: true  #
          schema: {type: string}
          examples: [a]  #
      responses:
        '200':  #
          headers:
            Age: {type: integer}  #
            Lost: {$ref: '#/nowhere'}  #
          links:
            next: {description: no operation}  #
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Pot«1»'}
              example: 1  #
              examples:
                a: 5  #
                b: {$ref: absent.json}  #
  /pots:
    delete:
      responses: {}  #
components:
  schemas:
    Pot«1»:  #
      type: object
      title: 5  #
      examples: {a: {}}  #
      required: [size, size]  #
      properties:
        size:
          type: integer
          nullable: true  #
          deprecated: 'yes'  #
          required: false  #
          minimum: 0
          exclusiveMinimum: true  #
        note:
          type: [string, null]  #
          discriminator: kind  #
  parameters:
    Unused: {name: a, in: body, schema: {}}  #
  responses:
    Unused: {description: x, content: {a/b: {schema: {type: text}}}}  #
  securitySchemes:
    Unused: {type: basic}  #
"""
CLEAN = """\
openapi: 3.1.0
info: {title: Kiln, version: '1'}
servers: [{url: '/{v}', variables: {v: {default: '1'}}}]
paths:
  /pots/{id}:
    get:
      operationId: getPot
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        '200':
          description: ''
          content: {application/json: {schema: {$ref: '#/components/schemas/Pot1'}}}
  /pots: {delete: {}}
components:
  schemas:
    Pot1:
      type: object
      required: [size]
      properties:
        size: {type: integer, minimum: 0, exclusiveMinimum: 0}
        note: {type: [string, 'null']}
"""
BLOCKED = HEAD + """\
paths:
  pots: {}  #
  /a:
    GET: {}  #
    query: {}  #
    get:
      requestbody: {content: {}}  #
      parameters:
        - name: a
          in: body  #
          schema: {}
        - {name: b, in: query}  #
        - name: c
          in: query
          requird: true  #
          style: simple  #
          schema: {}
      responses:
        2xx: {description: x}  #
        '200':
          description: x
          schema: {type: string}  #
components:
  schemas:
    A:
      minLength: -1  #
      items: [{}]  #
      properties:
        '200':
          type: text  #
          required: true  #
          readOnly: 'no'  #
        b: 5  #
        c: {$ref: '#/nowhere'}  #
"""


def marked_lines(text):
    return {n for n, line in enumerate(text.splitlines(), 1) if line.endswith(" #")}


def lines_of(problems):
    return {int(each.split(":")[1]) for each in problems}


def test_harmless_flaws_are_warnings_and_change_nothing(tmp_path):
    flawed = generate(tmp_path, write_files(tmp_path, {"flawed.yaml": FLAWED}))
    clean = generate(tmp_path, write_files(tmp_path, {"clean.yaml": CLEAN}))
    warnings = messages(flawed.warnings, "warning", tmp_path)
    assert lines_of(warnings) == marked_lines(FLAWED)
    for file in clean.folder.glob("*.py"):
        assert (flawed.folder / file.name).read_text() == file.read_text()
    assert not accepts(flawed.models.Pot1, {"size": 0})


def test_other_commands_get_past_harmless_flaws(tmp_path):
    file = write_files(tmp_path, {"flawed.yaml": FLAWED})
    assert uhpkit("spec", "diff", file, file, "--fail-on", "editorial").exit_code == 0
    checked = uhpkit("spec", "check", file)
    assert checked.exit_code == 1 and "would refuse" not in checked.stdout


def test_every_error_is_found_at_once_at_its_own_line(tmp_path):
    file = write_files(tmp_path, {"api.yaml": BLOCKED})
    errors = messages(uhpkit("spec", "check", file).stdout, "error", tmp_path)
    assert lines_of(errors) == marked_lines(BLOCKED)
    assert len(errors) == len(marked_lines(BLOCKED))
    assert any("'requird' here; write 'required'" in each for each in errors)
    assert any("needs either 'schema' or 'content'" in each for each in errors)


def test_a_flawed_component_is_an_error_once_it_is_used(tmp_path):
    text = HEAD + (
        "paths: {/a: {get: {parameters: [{$ref: '#/components/parameters/A'}]}}}\n"
        "components: {parameters: {A: {name: a, in: body, schema: {}}}}\n"
    )
    assert lines_of(refusals(write_files(tmp_path, {"api.yaml": text}))) == {4}


def test_one_route_may_be_spelt_twice_for_different_methods(tmp_path):
    parameter = "{{name: {}, in: path, required: true, schema: {{type: string}}}}"
    text = HEAD + (
        f"paths:\n  /{{a}}: {{get: {{parameters: [{parameter.format('a')}]}}}}\n"
        f"  /{{b}}: {{put: {{parameters: [{parameter.format('b')}]}}}}\n"
    )
    package = generate(tmp_path, write_files(tmp_path, {"api.yaml": text}))
    assert "api.yaml:5: this is the same route" in package.warnings
    assert len(package.server.OPERATIONS) == 2
    (message,) = refusals(write_files(tmp_path, {"a.yaml": text.replace("put", "get")}))
    assert "the same route" in message


@pytest.mark.parametrize(
    ("sample", "status", "output"),
    [
        ("repeated-tag", 0, "warning: repeated-tag.yaml:10: the tag 'kilns' is repeated"),
        ("ref-with-sibling", 0, "ref-with-sibling.yaml is valid"),
        ("link-body", 1, "error: link-body.yaml:10: OpenAPI 3.1 has no 'body' here"),
        ("tab-indent", 2, "error: tab-indent.yaml:3: is not valid YAML: this line is indented with a tab"),
    ],
)  # fmt: skip
def test_what_spec_check_says_of_each_sample(sample, status, output):
    result = uhpkit("spec", "check", SAMPLES / f"{sample}.yaml")
    assert result.exit_code == status
    assert result.output.replace(f"{SAMPLES}/", "").startswith(output)


def test_a_link_may_have_a_server(tmp_path):
    text = (SAMPLES / "link-body.yaml").read_text().replace("body:", "server:")
    assert (
        uhpkit("spec", "check", write_files(tmp_path, {"a.yaml": text})).exit_code == 0
    )
