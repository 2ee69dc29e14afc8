"""Unusable input gets one message with its place, exit 2, and changes nothing."""

import json
import socket

import pytest

from tests.support.generating import generate, json_content, openapi, ref, save, uhpkit

HEAD = "openapi: 3.1.0\ninfo: {title: T, version: '1'}\n"
SCHEMAS = HEAD + "components:\n  schemas:\n"
GET = HEAD + "paths:\n  /a:\n    get:\n"
OK = "      responses: {'200': {description: x}}\n"
BOMB = "".join(f"x-{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))

REFUSED = {
    "syntax": (HEAD + "paths: [a\nb: }", 4, "not valid YAML"),
    "control character": (HEAD + "x-a: \x01", 3, "not valid YAML"),
    "empty": ("", None, "neither OpenAPI"),
    "a list": ("- 1", 1, "neither OpenAPI"),
    "swagger": ("info: {}\nswagger: '2.0'", 2, "Swagger 2"),
    "openapi 3.0": ("openapi: 3.0.3", 1, "convert it to OpenAPI 3.1"),
    "draft 4": ("$schema: http://json-schema.org/draft-04/schema#", 1, "2020-12"),
    "no info": ("openapi: 3.1.0\npaths: {}", 1, "info"),
    "dangling": (SCHEMAS + "    A:\n      $ref: '#/components/schemas/B'", 6, "nowhere"),
    "other file": (SCHEMAS + "    A: {$ref: 'b.yaml#/B'}", 5, "there is no file"),
    "self-defined": (SCHEMAS + "    A: {allOf: [{$ref: '#/components/schemas/A'}]}", 5, "itself"),
    "bad type": (SCHEMAS + "    A:\n      properties:\n        b: {type: text}", 7, "JSON Schema"),
    "bad pattern": (SCHEMAS + "    A: {pattern: '('}", 5, "pattern"),
    "unicode script": (SCHEMAS + "    A: {pattern: '\\p{Script=Han}'}", 5, "Unicode prop"),
    "dynamic": (SCHEMAS + "    A: {$dynamicRef: '#a'}", 5, "use $ref"),
    "python tag": (HEAD + "x-a: !!python/object/apply:os.getcwd []", 3, "no JSON form"),
    "half a character": (SCHEMAS + '    A: {description: "\\ud83d"}', 5, "Unicode character escape"),
    "extension": (GET + "      x-uhp-capability: [1]", 6, "x-uhp-capability must"),
    "infinity": (SCHEMAS + "    A: {maximum: .inf}", 5, "no JSON form"),
    "same id": (GET + "      operationId: a\n    put:\n      operationId: a", 8, "rename"),
    "xml parameter": (GET + "      parameters:\n        - {name: c, in: query, content: {text/xml: {schema: {type: object}}}}", 7, "text/xml"),
    "placeholder": (HEAD + "paths:\n  /{a}:\n    get: {}", 5, "placeholders"),
    "xml": (GET + "      requestBody:\n        content:\n          text/xml: {schema: {type: object}}", 8, "text/xml"),
    "depth": (HEAD + "x-a: " + "[" * 500 + "]" * 500, 3, "limit of 64"),
    "recursive alias": (HEAD + "x-a: &a [*a]", 3, "limit of 64"),
    "alias expansion": (HEAD + "x-0: &a0 1\n" + BOMB, 3, "limit of 100000"),
    "size": (HEAD + "#" * 9_000_000, None, "larger than the limit"),
}  # fmt: skip


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.py")}


@pytest.fixture(scope="module")
def existing(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("existing"), openapi()).folder


def refusal(file, out):
    before = snapshot(out)
    result = uhpkit("generate", "--spec", file, "--out", out)
    assert (result.exit_code, result.stdout) == (2, "")
    assert snapshot(out) == before
    (message,) = result.stderr.splitlines()
    return message


@pytest.mark.parametrize("case", REFUSED)
def test_refusal_names_the_place_and_the_cause(case, tmp_path, existing):
    text, line, cause = REFUSED[case]
    file = tmp_path / "api.yaml"
    file.write_text(text)
    message = refusal(file, existing)
    assert message.startswith(f"error: {file}:{line}: " if line else f"error: {file}: ")
    assert cause in message.removeprefix(f"error: {file}")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{\n"openapi": }', ":2: is not valid JSON"),
        (b"[" * 100_000, "limit of 64"),
        ('{"title": "é"}'.encode("utf-16"), ":1: is not UTF-8"),
        (b'{\n\t"$defs": {\n\t\t"A": {"$ref": "#/B"}}}', ":3: $ref"),
    ],
    ids=["syntax", "depth", "utf-16", "tabs"],
)
def test_json_is_refused_with_a_line_too(content, expected, tmp_path, existing):
    (tmp_path / "api.json").write_bytes(content)
    assert expected in refusal(tmp_path / "api.json", existing)


def test_a_missing_file_is_named(tmp_path, existing):
    assert "cannot be read" in refusal(tmp_path / "absent.yaml", existing)


def test_a_remote_reference_is_never_fetched(tmp_path, existing):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.json"
        for document in (
            openapi({"A": {"$ref": url}}),
            openapi(paths={"/a": {"$ref": url}}),
        ):
            assert "never read" in refusal(save(tmp_path, document), existing)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_repeated_key_is_a_warning_and_the_last_wins(tmp_path):
    file = tmp_path / "api.yaml"
    file.write_text(SCHEMAS + "    A:\n      type: string\n      type: integer\n")
    package = generate(tmp_path, file)
    assert f"warning: {file}:7: the key 'type' is repeated" in package.warnings
    assert package.models.A.model_validate(3).root == 3


def test_a_file_saved_on_windows_gives_the_same_package(tmp_path):
    text = SCHEMAS + "    Cafe:\n      description: |\n        Où\n        ça\n"
    outputs = []
    for content in (text.encode(), text.replace("\n", "\r\n").encode("utf-8-sig")):
        (tmp_path / "api.yaml").write_bytes(content)
        package = generate(tmp_path, tmp_path / "api.yaml")
        outputs.append((package.folder / "models.py").read_bytes())
        assert package.models.Cafe.__doc__ == "Où ça"
    assert outputs[0] == outputs[1]


def test_text_never_becomes_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "open('ran', 'w')"
    text = f'"""\n{code}\n"""\'\'\'\r{code}#\\\x00\x1b\u2028{{{{ 7 * 7 }}}}\\N"'
    field = {
        "description": text,
        "enum": [text],
        "default": text,
        "x-python-type": code,
    }
    schema = {
        "type": "object",
        "description": text,
        "customBasePath": "os.system",
        "properties": {text: field, "b": {"not": {"const": text}}},
        "patternProperties": {"'\"": {"type": "string", "pattern": "'\"\n"}},
    }
    operation = {
        "operationId": text,
        "summary": text,
        "tags": [text],
        "parameters": [{"name": text, "in": "query", "schema": field}],
        "responses": {"200": {"description": text, **json_content(ref("A"))}},
    }
    document = openapi({"A": schema}, {"/'\"": {"get": operation}})
    document["info"]["title"] = text
    package = generate(tmp_path, document)
    assert package.models.A.model_validate({text: text}).model_dump() == {text: text}
    assert package.server.OPERATIONS[0].id == text
    assert "7 * 7" in package.models.A.__doc__
    assert not (tmp_path / "ran").exists()


def test_messages_hold_no_terminal_escapes(tmp_path, existing):
    file = save(tmp_path, {"$defs": {"\x1b[2J": {"type": json.dumps("x")}}})
    assert "\\x1b[2J" in refusal(file, existing)
