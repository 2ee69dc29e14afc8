"""What OpenAPI 3.2 adds is generated, or else is refused at its line."""

from tests.support.documents import messages, refusals, write_files
from tests.support.generating import generate
from tests.support.serving import serving

HEAD = "openapi: 3.2.0\ninfo: {title: T, version: '1'}\n"
SUPPORTED = HEAD + """\
$self: https://kiln.example/api
tags: [{name: Default, kind: nav}]
paths:
  /pots:
    query:
      operationId: findPot
      requestBody:
        content: {application/json: {$ref: '#/components/mediaTypes/Pot'}}
      responses:
        '200':
          summary: Found
          content: {application/json: {$ref: '#/components/mediaTypes/Pot'}}
    additionalOperations:
      COPY: {operationId: copyPots}
components:
  mediaTypes:
    Pot: {schema: {$ref: 'https://kiln.example/api#/components/schemas/Pot'}}
  schemas:
    Pot: {type: object, properties: {size: {type: integer}}}
"""
UNSUPPORTED = HEAD + """\
paths:
  /pots:
    additionalOperations:
      lock: {}
    get:
      parameters: [{name: q, in: querystring, content: {text/plain: {}}}]
    put:
      requestBody: {content: {application/jsonl: {itemSchema: {type: object}}}}
    post:
      requestBody: {content: {multipart/mixed: {prefixEncoding: [{}]}}}
    patch:
      requestBody: {content: {multipart/form-data: {schema: {properties: {a: {}}}, encoding: {a: {encoding: {}}}}}}
"""


def test_new_methods_and_shared_media_types_work(tmp_path):
    package = generate(tmp_path, write_files(tmp_path, {"api.yaml": SUPPORTED}))
    assert not messages(package.warnings, "warning", tmp_path)
    calls = []

    class Kiln(package.server.DefaultApi):
        async def find_pot(self, call, *, body):
            return body

        async def copy_pots(self, call):
            calls.append("copy")

    app = package.server.create_app(package.server.Services(default=Kiln()))
    with serving(app) as url, package.client.Client(url) as client:
        pot = package.models.Pot(size=3)
        assert client.find_pot(body=pot) == pot
        client.copy_pots()
    assert calls == ["copy"]


def test_the_rest_is_refused(tmp_path):
    errors = refusals(write_files(tmp_path, {"api.yaml": UNSUPPORTED}))
    assert [int(each.split(":")[1]) for each in errors] == [6, 8, 10, 12, 14]
    assert errors[0].endswith("leaves out the operation lock /pots")
